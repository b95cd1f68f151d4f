"""What automatic renewal buys, and when a payment sets it going."""

import pytest

from activations import tasks
from activations.models import Activation
from books.reconciliation import reconcile
from tenants.models import AuditEntry
from tests.activations.support import DAY, HOUR, MINUTE, START, Customer, work
from tests.payments.support import pay
from tests.support.api import key, ok, refusal

pytestmark = pytest.mark.usefixtures("time")
EXPIRY = START + 30 * DAY


def monthly(world, balance=0, **terms):
    customer, plan = Customer(world, balance), world.plan(**terms)
    ok(customer.buy(plan, pay_with="manager"))
    return customer, plan


def pays(customer, amount):
    pay(customer.world, key(), amount, customer.username)


def test_a_one_hour_card_is_not_renewed_hourly(world, time):
    customer, month = monthly(world)
    ok(customer.patch(auto_renew=True))
    time.set(EXPIRY + DAY)
    hour = world.card(plan=world.plan(price=1_00, duration=1, duration_unit="hours"))
    ok(world.api().do("cards/redeem", code=hour.code, user_id=customer.id))
    world.deposit(customer.subscriber, 150_00)
    for _ in range(50):
        time.advance(4 * MINUTE)
        work()

    assert (customer.shown["plan_id"], customer.balance) == (month.id, 50_00)
    assert customer.expiry == EXPIRY + DAY + HOUR + 30 * DAY


def test_only_a_priced_plan_of_a_week_or_more_becomes_the_renewal_plan(world):
    customer, month = monthly(world, 1000_00)
    for terms in ({"duration": 6}, {"price": 0}, {"duration": 167, "duration_unit": "hours"}):
        ok(customer.buy(world.plan(**terms), replace_plan=True))
    ok(customer.buy(world.plan(), replace_plan=True, pay_with="manager", method="goodwill"))
    assert customer.shown["renewal_plan_id"] == month.id

    week = world.plan(duration=7)
    ok(customer.buy(week, replace_plan=True))
    assert customer.shown["renewal_plan_id"] == week.id
    ok(customer.refund())
    assert customer.shown["renewal_plan_id"] == month.id


def test_the_switch_takes_the_latest_plan_unless_it_is_under_an_hour(world):
    daily, day = monthly(world, duration=1)
    brief, short = monthly(world, duration=59, duration_unit="minutes")

    assert ok(daily.patch(auto_renew=True))["renewal_plan_id"] == day.id
    assert refusal(brief.patch(auto_renew=True)) == (422, "plan_too_short")
    assert refusal(daily.patch(renewal_plan_id=short.id)) == (422, "plan_too_short")
    assert refusal(daily.patch(renewal_plan_id=world.plan(retired=True).id))[1] == "plan_retired"


def test_a_booked_plan_takes_over_at_the_expiry_with_no_gap(world, time):
    (customer, old), new = monthly(world, 70_00, quota_bytes=100), world.plan(price=70_00)
    ok(customer.patch(auto_renew=True, renewal_plan_id=new.id))
    customer.use(used_bytes=60)

    def seen_at(instant):
        time.set(instant)
        assert customer.shown["active"], "before the worker has come round"
        work()
        return [customer.shown[name] for name in ("plan_id", "quota_bytes", "used_bytes")]

    assert seen_at(EXPIRY - 4 * MINUTE) == seen_at(EXPIRY - MINUTE) == [old.id, 100, 60]
    assert reconcile(world.tenant) == []
    assert seen_at(EXPIRY) == [new.id, None, 0]
    assert (customer.expiry, customer.balance) == (EXPIRY + 30 * DAY, 0)


def test_a_refund_before_the_takeover_leaves_the_old_plan_as_it_was(world, time):
    customer, old = monthly(world, 100_00, quota_bytes=100)
    ok(customer.patch(auto_renew=True, renewal_plan_id=world.plan().id))
    customer.use(used_bytes=60)
    time.set(EXPIRY - MINUTE)
    work()
    ok(customer.refund())
    work()

    held = customer.subscription
    assert (held.plan, held.expires_at, held.used_bytes) == (old, EXPIRY, 60)
    assert customer.balance == 100_00


def test_whoever_pays_late_is_online_when_the_payment_commits(world, time):
    customer, _plan = monthly(world)
    time.set(EXPIRY + DAY)
    pays(customer, 60_00)
    assert (customer.shown["active"], customer.shown["auto_renew"]) == (False, True)

    pays(customer, 240_00)
    assert (customer.expiry, customer.balance) == (EXPIRY + 31 * DAY, 200_00)
    assert reconcile(world.tenant) == []


def test_whoever_pays_two_days_early_stays_online(world, time):
    customer, _plan = monthly(world)
    time.set(EXPIRY - 2 * DAY)
    pays(customer, 100_00)
    assert customer.balance == 100_00

    time.set(EXPIRY - MINUTE)
    work()
    assert (customer.expiry, customer.balance) == (EXPIRY + 30 * DAY, 0)


def test_a_payment_adds_to_a_plan_whose_data_is_spent_but_gives_up_no_paid_time(world):
    same, _plan = monthly(world, quota_bytes=100)
    booked, _plan = monthly(world, duration=365, quota_bytes=100)
    ok(booked.patch(renewal_plan_id=world.plan().id))
    for customer in (same, booked):
        customer.use(used_bytes=100)
        pays(customer, 100_00)

    assert (same.shown["active"], same.expiry, same.balance) == (True, EXPIRY + 30 * DAY, 0)
    assert (booked.expiry, booked.balance) == (START + 365 * DAY, 100_00)


@pytest.mark.parametrize("by", ["a person", "a refund"])
def test_a_payment_respects_a_switch_that_was_turned_off(world, time, by):
    customer, plan = monthly(world)
    ok(customer.patch(auto_renew=True))
    ok(customer.buy(plan, pay_with="manager"))
    ok(customer.refund() if by == "a refund" else customer.patch(auto_renew=False))
    ok(customer.buy(plan, pay_with="manager"))
    time.set(EXPIRY + 99 * DAY)
    pays(customer, 100_00)
    work()

    assert (customer.shown["auto_renew"], customer.shown["active"]) == (False, True)
    entries = AuditEntry.of(world.tenant).filter(action="subscription.changed").order_by("id")
    assert [entry.details["auto_renew"] for entry in entries] == [True, False]


def test_a_sale_that_was_mended_does_not_keep_a_paying_customer_offline(world, time):
    customer, plan = monthly(world)
    ok(customer.refund(mistake=True))
    ok(customer.buy(plan, pay_with="manager"))
    time.set(EXPIRY + DAY)
    pays(customer, 100_00)

    assert customer.shown["active"]


def test_a_payment_does_not_renew_a_free_plan(world, time):
    customer, _free = monthly(world, price=0)
    time.set(EXPIRY + DAY)
    pays(customer, 1_00)
    work()

    assert customer.expiry == EXPIRY


def test_a_sale_that_takes_a_payment_out_of_suspense_buys_one_period(world, time):
    customer, plan = monthly(world, 100_00)
    time.set(EXPIRY + DAY)
    pay(world, "QK1", 100_00, "nobody")
    ok(customer.buy(plan, pay_with="manager", method="mpesa", reference="QK1"))

    assert (Activation.of(world.tenant).count(), customer.balance) == (2, 100_00)
    assert reconcile(world.tenant) == []


@pytest.mark.parametrize("cause", ["the expiry", "a deposit", "a lower price"])
def test_the_quick_round_notices_whatever_makes_a_renewal_due(world, time, cause):
    customer, plan = monthly(world, 100_00 if cause == "the expiry" else 99_00)
    ok(customer.patch(auto_renew=True))
    time.set(EXPIRY - 6 * MINUTE if cause == "the expiry" else EXPIRY + DAY)
    assert not tasks.renew_promptly()

    time.advance(2 * MINUTE)
    if cause == "a deposit":
        world.deposit(customer.subscriber, 1_00)
    elif cause == "a lower price":
        ok(world.api().patch(f"plans/{plan.id}", price=99))
    assert tasks.renew_promptly()
    assert customer.balance == 0


def test_many_renewals_take_no_more_statements_than_a_few(
    world, time, django_assert_max_num_queries
):
    plan = world.plan()
    customers = [Customer(world, 200_00) for _ in range(12)]
    for customer in customers:
        ok(customer.buy(plan)), ok(customer.patch(auto_renew=True))
    time.set(EXPIRY)

    with django_assert_max_num_queries(24):
        assert tasks.renew_subscriptions()
    assert {customer.balance for customer in customers} == {0}


def test_the_expiring_list_says_who_will_renew(world, time):
    (covered, _), (short, _), _far = (
        monthly(world, 100_00),
        monthly(world),
        monthly(world, duration=60),
    )
    ok(covered.patch(auto_renew=True)), ok(short.patch(auto_renew=True))
    time.set(EXPIRY - 2 * DAY)

    rows = ok(world.api().get("subscriptions/expiring"))["results"]
    assert [(row["user_id"], row["will_renew"]) for row in rows] == [
        (covered.id, True),
        (short.id, False),
    ]
    assert ok(world.api().get("subscriptions/expiring?days=-7"))["results"] == []
