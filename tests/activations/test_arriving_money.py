"""What a payment buys, and the promise that whoever pays what we told them is online."""

import random
from decimal import Decimal

import pytest

from activations.models import Activation, Subscription
from activations.outlook import can_auto_renew, renewal_outlook
from activations.paying import renew_after_payments
from activations.plans import edit_plan
from books.reconciliation import reconcile
from cards.services import redeem
from core import clock
from payments.recording import record_payments
from payments.reports import PaymentReport
from tenants.actors import Actor
from tests.activations.support import DAY, HOUR, MINUTE, START, Customer, work
from tests.payments.support import pay
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from wallets.models import Subscriber

pytestmark = pytest.mark.usefixtures("time")
EXPIRY = START + 30 * DAY


def monthly(world, balance=0, **terms):
    customer, plan = Customer(world, balance, password="secret"), world.plan(**terms)
    ok(customer.buy(plan, pay_with="manager"))
    return customer, plan


def switched_off(world, balance=0):
    customer, plan = monthly(world, balance)
    ok(customer.patch(auto_renew=False))
    return customer, plan


def pays(customer, amount):
    return pay(customer.world, key(), amount, customer.username)


def connection(customer):
    return ok(customer.world.api().get(f"users/{customer.id}/connection"))


def price_to(customer, plan):
    return ok(customer.world.api().get(f"users/{customer.id}/quote?plan_id={plan.id}"))["price"]


def put_in_debt(customer, amount):
    """A payment is spent on a charge, and then returned."""
    api = customer.world.api()
    payment = pay(customer.world, key(), amount, "nobody")
    before = customer.balance
    ok(api.do(f"payments/{payment.id}/assign", user_id=customer.id))
    if customer.balance > 0:
        spent = str(Decimal(customer.balance) / 100)
        ok(api.do(f"users/{customer.id}/charges", description="Cable", amount=spent))
    ok(api.do(f"payments/{payment.id}/return"))
    assert customer.balance < min(before, 0)


def test_a_new_customers_first_payment_connects_them(world):
    plan = world.plan()
    new = ok(world.api().post("users", username="ann", password="x", renewal_plan_id=plan.id))
    told = ok(world.api().get(f"users/{new['id']}/connection"))
    assert (told["reason"], told["to_pay"], Activation.unscoped.count()) == ("no_plan", "100.00", 0)

    pay(world, key(), 100_00, "ann")
    assert ok(world.api().get(f"users/{new['id']}/connection"))["state"] == "can_connect"
    assert reconcile(world.tenant) == []


def test_nobody_is_added_with_a_plan_that_cannot_be_theirs(world):
    def add(plan, by=None):
        return refusal(world.api(by).post("users", username="ann", renewal_plan_id=plan.id))

    assert add(world.plan(retired=True)) == (422, "plan_retired")
    assert add(world.plan(duration_unit="minutes")) == (422, "plan_too_short")
    assert add(world.plan(price=0), world.cashier)[0] == 403
    assert not Subscriber.unscoped.exists()


def test_the_form_asks_for_the_plan(world):
    plan, cashier = world.plan(name="Home"), Operator(world.cashier)
    assert "Home · $100.00" in text_of(cashier.open("subscriber_add"))
    cashier.submit("subscriber_add", username="ann", renewal_plan_id=plan.id)

    assert Subscription.unscoped.get().renewal_plan == plan


def test_buying_the_running_plan_again_leaves_a_booked_change_alone(world, time):
    (customer, old), new = monthly(world, 500_00), world.plan()
    ok(customer.patch(renewal_plan_id=new.id))
    ok(customer.buy(old))
    assert customer.shown["renewal_plan_id"] == new.id

    time.set(EXPIRY + 40 * DAY)
    ok(customer.buy(old))
    assert customer.shown["renewal_plan_id"] == old.id


@pytest.mark.parametrize(("amount", "bought"), [(20_00, 1), (19_00, 0), (21_00, 0), (40_00, 0)])
def test_with_no_renewal_plan_only_the_exact_price_buys_the_latest_plan_once(
    world, time, amount, bought
):
    customer, _hour = monthly(world, 200_00, price=20_00, duration=1, duration_unit="hours")
    time.advance(DAY)
    assert connection(customer)["to_pay"] == "20.00"
    pays(customer, amount)
    time.advance(2 * HOUR)
    work()

    assert Activation.unscoped.count() == 1 + bought
    assert customer.balance == 200_00 + amount - bought * 20_00
    assert customer.shown["renewal_plan_id"] is None


@pytest.mark.parametrize(
    ("held", "amount", "buys"),
    [(0, 100, True), (0, 99, False), (40, 60, True), (300, 99, False), (300, 100, True)],
)
def test_with_the_switch_off_a_payment_buys_one_period_if_it_is_meant_for_one(
    world, time, held, amount, buys
):
    customer, _plan = switched_off(world, held * 100)
    time.set(EXPIRY + DAY)
    pays(customer, amount * 100)
    assert customer.shown["active"] == buys

    time.advance(40 * DAY)
    work()
    assert customer.balance == (held + amount - 100 * buys) * 100
    assert not customer.shown["auto_renew"]


def test_only_what_remains_after_a_debt_counts(world, time):
    customer, _plan = switched_off(world)
    put_in_debt(customer, 30_00)
    time.set(EXPIRY + DAY)
    pays(customer, 100_00)
    assert (customer.shown["active"], connection(customer)["to_pay"]) == (False, "30.00")

    pays(customer, 30_00)
    assert (customer.shown["active"], customer.balance) == (True, 0)


def test_a_purchase_that_waits_is_shown_and_is_made_once_by_the_expiry(world, time):
    customer, _plan = switched_off(world)
    pays(customer, 300_00)
    assert (customer.shown["renews_once"], customer.balance) == (True, 300_00)
    page = text_of(Operator(world.cashier).open("subscriber", customer.id))
    assert "a payment has paid for one more period" in page

    for instant in (EXPIRY - MINUTE, EXPIRY + 31 * DAY):
        time.set(instant)
        work()
    assert (customer.expiry, customer.balance) == (EXPIRY + 30 * DAY, 200_00)
    assert reconcile(world.tenant) == []


@pytest.mark.parametrize("by", ["purchase", "refund", "return", "switch", "button"])
def test_what_cancels_a_purchase_that_waits(world, time, by):
    customer, plan = switched_off(world, 500_00)
    payment = pays(customer, 100_00)
    assert customer.shown["renews_once"]
    {
        "purchase": lambda: ok(customer.buy(plan)),
        "refund": lambda: ok(customer.refund()),
        "return": lambda: ok(world.api().do(f"payments/{payment.id}/return", amount=1)),
        "switch": lambda: ok(customer.patch(auto_renew=False)),
        "button": lambda: Operator(world.cashier).submit("cancel_renewal", customer.id),
    }[by]()
    sales = Activation.unscoped.count()

    time.set(EXPIRY + 99 * DAY)
    work()
    assert Activation.unscoped.count() == sales


def test_payments_in_one_statement_do_what_they_would_one_by_one(world, time):
    customer, _plan = switched_off(world)
    time.set(EXPIRY + DAY)
    reports = [
        PaymentReport("mpesa", key(), amount, customer.username)
        for amount in (60_00, 40_00, 100_00)
    ]
    record_payments(world.actor(), reports)

    assert (customer.shown["active"], customer.shown["renews_once"]) == (True, True)
    assert customer.balance == 100_00


def test_many_payments_take_no_more_statements_than_one(world, time, django_assert_max_num_queries):
    customers = [monthly(world)[0] for _ in range(8)]
    time.set(EXPIRY + DAY)
    lines = [world.deposit(customer.subscriber, 100_00) for customer in customers]

    with django_assert_max_num_queries(14):
        renew_after_payments(world.tenant, lines)
    assert {customer.balance for customer in customers} == {0}


def test_a_payment_buys_nothing_during_a_pause(world, time):
    customer, _plan = monthly(world)
    ok(world.api().do(f"users/{customer.id}/pause", until=(START + 60 * DAY).isoformat()))
    pays(customer, 100_00)
    time.set(EXPIRY)
    work()

    assert (connection(customer)["reason"], customer.balance) == ("paused", 100_00)


def test_a_card_acts_as_a_payment_only_when_the_subscriber_redeems_it(world, time):
    (own, _), (by_api, _) = switched_off(world), monthly(world)
    time.set(EXPIRY + DAY)
    code = world.card(value=100_00).code
    redeem(Actor.of_subscriber(own.subscriber), request_id=key(), subscriber_id=own.id, code=code)
    ok(world.api().do("cards/redeem", code=world.card(value=100_00).code, user_id=by_api.id))
    work()

    assert (own.shown["active"], own.balance) == (True, 0)
    assert (by_api.shown["active"], by_api.balance) == (False, 100_00)
    assert reconcile(world.tenant) == []


@pytest.mark.parametrize("form", ["deposit", "redeem"])
@pytest.mark.parametrize(("amount", "ticked"), [(100, True), (100, False), (70, True)])
def test_the_counter_offers_to_renew_someone_who_is_offline(world, time, form, amount, ticked):
    (customer, _plan), cashier = monthly(world, name="Home"), Operator(world.cashier)
    assert "They are offline" not in text_of(cashier.open(form, customer.id))
    time.set(EXPIRY + DAY)
    typed = (
        {"amount": amount} if form == "deposit" else {"code": world.card(value=amount * 100).code}
    )
    opened = cashier.open(form, customer.id)
    assert "Renew Home now, for $100.00" in text_of(opened)

    receipt = text_of(cashier.fill(opened, **typed, renew="on" * ticked))
    assert "Already done" in text_of(cashier.fill(opened, **typed, renew="on" * ticked))
    renewed = ticked and amount == 100
    assert (customer.shown["active"], customer.balance) == (renewed, 0 if renewed else amount * 100)
    assert ("renewed Home until" in receipt) == renewed
    assert ("Home needs $30.00 more" in receipt) == (amount == 70)
    assert reconcile(world.tenant) == []


def test_the_old_price_holds_31_days_for_those_who_already_renewed_the_plan(world, time):
    old, plan = monthly(world)
    ok(world.api().patch(f"plans/{plan.id}", price=120))
    new = Customer(world)
    ok(new.patch(renewal_plan_id=plan.id))
    time.advance(10 * DAY)
    ok(world.api().patch(f"plans/{plan.id}", price=150))

    def prices_on(day):
        time.set(START + day * DAY)
        return [price_to(old, plan), price_to(new, plan), price_to(Customer(world), plan)]

    assert prices_on(30) == ["100.00", "120.00", "150.00"]
    assert prices_on(32) == ["120.00", "120.00", "150.00"]
    assert prices_on(42) == ["150.00"] * 3


def test_the_worker_renews_at_the_old_price_unless_the_owner_says_price_now(world, time):
    (held, first), (raised, second) = monthly(world, 100_00), monthly(world, 100_00)
    ok(held.patch(auto_renew=True)), ok(raised.patch(auto_renew=True))
    ok(world.api().patch(f"plans/{first.id}", price=120))
    ok(world.api().patch(f"plans/{second.id}", price=120, price_now=True))
    time.set(EXPIRY)
    work()

    assert (held.shown["active"], held.balance) == (True, 0)
    assert (raised.shown["active"], connection(raised)["to_pay"]) == (False, "20.00")


def test_leaving_a_plan_gives_up_its_old_price_and_a_refund_brings_it_back(world):
    customer, plan = monthly(world, 500_00)
    edit_plan(world.actor(), plan.id, price=120_00)
    ok(customer.change_to(world.plan()))
    assert price_to(customer, plan) == "120.00"

    ok(customer.refund())
    assert price_to(customer, plan) == "100.00"


def test_a_free_plan_that_gets_a_price_holds_no_old_one(world):
    customer, plan = Customer(world), world.plan(price=0)
    ok(customer.patch(renewal_plan_id=plan.id))
    edit_plan(world.actor(), plan.id, price=50_00)

    assert price_to(customer, plan) == "50.00"


def test_a_rise_after_they_have_paid_does_not_cut_them_off(world, time):
    customer, plan = monthly(world)
    pays(customer, 100_00)
    edit_plan(world.actor(), plan.id, price=150_00, price_now=True)
    time.set(EXPIRY)
    work()

    assert (customer.shown["active"], customer.balance) == (True, 0)
    assert connection(customer)["to_pay"] == "150.00"


@pytest.mark.parametrize("seed", range(4))
def test_whoever_pays_what_we_told_them_is_online(world, time, seed):
    dice, (customer, plan) = random.Random(seed), monthly(world)
    api, plans = world.api(), [plan, world.plan(price=70_50, duration=7)]

    def raise_price():
        raised = dice.choice(plans)
        raised.price += 10_00
        edit_plan(world.actor(), raised.id, price=raised.price, price_now=dice.random() < 0.3)

    def set_discount():
        percent = dice.choice([0, 10, Decimal("33.33")])
        Subscriber.unscoped.filter(id=customer.id).update(discount_percent=percent)

    def wait():
        time.advance(dice.choice([1, 6, 29, 40]) * DAY)

    before_they_are_told = [
        lambda: customer.patch(auto_renew=dice.random() < 0.5),
        lambda: customer.patch(renewal_plan_id=dice.choice(plans).id),
        lambda: customer.change_to(dice.choice(plans), pay_with="manager"),
        lambda: api.do(f"users/{customer.id}/grace", days=2),
        lambda: pays(customer, 15_00),
        lambda: put_in_debt(customer, 20_00),
        lambda: customer.subscription.activation.previous_id and customer.refund(),
        *(raise_price, set_discount, wait, wait),
    ]
    kept = 0
    for _round in range(5):
        for step in dice.choices(before_they_are_told, k=3):
            step()
            work()
        covered = Subscription.unscoped.filter(can_auto_renew()).exists()
        assert covered == renewal_outlook(customer.subscription).is_covered
        if not (to_pay := int(Decimal(connection(customer)["to_pay"]) * 100)):
            continue
        sales = Activation.unscoped.count()
        pays(customer, to_pay)
        assert customer.shown["active"]
        dice.choice([raise_price, set_discount])()
        if Activation.unscoped.count() == sales:  # they paid early
            time.set(max(customer.expiry, clock.now()))
            work()
        assert (customer.shown["active"], Activation.unscoped.count()) == (True, sales + 1)
        kept += 1
    assert kept
    assert reconcile(world.tenant) == []


@pytest.mark.parametrize("switch", [True, False])
def test_a_period_that_was_paid_for_is_bought_once_after_its_plan_is_retired(world, time, switch):
    customer, plan = monthly(world)
    ok(customer.patch(auto_renew=switch))
    pays(customer, 200_00)
    edit_plan(world.actor(), plan.id, retired=True)
    assert connection(customer)["to_pay"] == "0.00"

    for expiry in (EXPIRY, EXPIRY + 30 * DAY):
        time.set(expiry)
        work()

    assert (customer.expiry, customer.balance) == (EXPIRY + 30 * DAY, 100_00)
    assert connection(customer)["to_pay"] is None
