"""Time that is given can be used, holds nobody up, and outlasts a change of plan."""

import pytest

from activations.models import Extension
from books.reconciliation import reconcile
from tests.activations.support import DAY, START, Customer, work
from tests.support.api import ok, refusal
from tests.support.console import Operator, text_of

pytestmark = pytest.mark.usefixtures("time")


def on(world, plan, balance=0):
    customer = Customer(world, balance)
    ok(customer.buy(plan, pay_with="manager"))
    return customer


def give_back_two_days(world, time):
    time.set(START + 3 * DAY)
    down = {"started_at": START.isoformat(), "ended_at": (START + 2 * DAY).isoformat()}
    assert world.api().do("outages", **down).status_code == 202
    work()


@pytest.mark.parametrize("days_later", [10, 40])
@pytest.mark.parametrize(
    ("allowance", "use"), [("quota_bytes", "used_bytes"), ("online_seconds", "used_seconds")]
)
def test_days_given_to_someone_with_nothing_left_come_with_their_share(
    world, time, days_later, allowance, use
):
    customer = on(world, world.plan(**{allowance: 3000}))
    customer.use(**{use: 3100})
    time.advance(days_later * DAY)
    ok(customer.give(2))

    shown = customer.shown
    assert (shown["status"], shown[allowance] - shown[use]) == ("active", 200)
    assert reconcile(world.tenant) == []


def test_data_alone_is_not_given_to_the_unlimited(world):
    unlimited, limited = on(world, world.plan()), on(world, world.plan(quota_bytes=100))
    assert refusal(unlimited.give(quota_bytes=5)) == (422, "unlimited_data")

    owner = Operator(world.owner)
    form = owner.open("extend_many", ids=[unlimited.id, limited.id])
    said = text_of(owner.fill(form, quota_bytes="1", duration_unit="days", note="Sorry"))
    assert f"Not done for {unlimited.username}" in said
    assert "1 subscriber has the gift" in said
    assert Extension.unscoped.get().subscriber_id == limited.id


@pytest.mark.parametrize("many", [False, True])
def test_a_long_gift_is_confirmed_first(world, many):
    customer, owner = on(world, world.plan()), Operator(world.owner)
    form = (
        owner.open("extend_many", ids=[customer.id]) if many else owner.open("extend", customer.id)
    )
    question = owner.fill(form, duration=48, duration_unit="months", note="Sorry")

    assert not Extension.unscoped.exists()
    assert "48 months" in text_of(question)
    owner.fill(question, step="confirm")
    assert customer.expiry.year == 2035


def test_a_gift_that_leaves_them_offline_says_so(world):
    customer = on(world, world.plan(quota_bytes=100, online_seconds=3600))
    customer.use(used_seconds=3600)
    gift = {"quota_bytes": "1", "duration_unit": "days", "note": "Sorry"}
    said = text_of(Operator(world.owner).submit("extend", customer.id, **gift))

    assert "Their plan runs until" not in said
    assert "They still cannot connect" in said


@pytest.mark.parametrize("use", ["used_bytes", "used_seconds"])
def test_an_outage_does_not_put_off_the_renewal_of_someone_with_nothing_left(world, time, use):
    customer = on(world, world.plan(quota_bytes=100, online_seconds=100), balance=100_00)
    ok(customer.patch(auto_renew=True))
    customer.use(**{use: 100})
    give_back_two_days(world, time)

    time.set(START + 30 * DAY)
    work()
    assert (customer.shown["status"], customer.balance) == ("active", 0)


@pytest.mark.parametrize("bought_again", [False, True])
def test_a_change_of_plan_keeps_the_days_that_an_outage_gave_back(world, time, bought_again):
    plan = world.plan(price=30_00)
    customer = on(world, plan)
    give_back_two_days(world, time)
    if bought_again:
        ok(customer.buy(plan, pay_with="manager"))
    dearer = world.plan(price=90_00)
    form = text_of(Operator(world.cashier).open("renew", customer.id))
    changed = ok(customer.change_to(dearer, pay_with="manager"))

    assert changed["expires_at"] == (START + (3 + 2 + 30) * DAY).isoformat()
    assert changed["credited"] == ("57.00" if bought_again else "27.00")
    assert "Time that was given goes over to the new plan: 2 days." in form
    ok(customer.refund())
    assert customer.expiry == START + (62 if bought_again else 32) * DAY
    assert reconcile(world.tenant) == []


def test_kept_days_are_never_credited_and_never_doubled(world):
    first, second = world.plan(price=30_00), world.plan(price=60_00)
    customer = on(world, first, balance=30_00)
    ok(customer.give(5))
    for plan in (second, first, second, first):
        ok(customer.change_to(plan))

    assert (customer.expiry, customer.balance) == (START + 35 * DAY, 30_00)


def test_a_long_gift_goes_over_to_a_dearer_plan_only_at_its_worth(world):
    customer = on(world, world.plan(price=10_00))
    ok(customer.give(400))
    ok(customer.change_to(world.plan(price=100_00), pay_with="manager"))

    assert customer.expiry == START + (40 + 30) * DAY
