"""A quote's `to_pay`, a sale that carries its own deposit, and the counter's main button."""

import pytest

from activations.models import Activation
from activations.offers import Order
from activations.services import activate
from books.reconciliation import reconcile
from cards.services import redeem
from core.errors import NotAllowedNow
from tenants.actors import Actor
from tests.activations.support import DAY, MINUTE, Customer, work
from tests.activations.test_arriving_money import monthly, put_in_debt
from tests.payments.support import pay, taken
from tests.radius import router
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from wallets.ledger import lock_wallets
from wallets.services import post_deposit, reverse
from wallets.tenders import Tender

pytestmark = pytest.mark.usefixtures("time")


def quote(customer, plan):
    return ok(customer.world.api().get(f"users/{customer.id}/quote?plan_id={plan.id}"))


def test_a_quote_is_enough_for_fifteen_minutes_and_the_rest_stays_in_the_wallet(world, time):
    customer, _old = monthly(world, 50_00, price=2880_00)  # it loses 1.00 in 15 minutes
    faster = world.plan(price=4000_00)
    time.advance(15 * DAY)
    quoted = quote(customer, faster)
    assert (quoted["credit"], quoted["to_pay"]) == ("1440.00", "2511.00")

    time.advance(15 * MINUTE)
    assert refusal(customer.change_to(faster, top_up="2510.99"))[0] == 402
    assert (customer.balance, taken(world)) == (50_00, 2930_00)
    ok(customer.change_to(faster, top_up=quoted["to_pay"]))
    assert (customer.balance, customer.shown["plan_id"]) == (0, faster.id)
    assert reconcile(world.tenant) == []


def test_a_credit_that_repays_a_written_off_debt_does_not_lower_the_quote(world):
    (customer, _old), new = monthly(world), world.plan(price=200_00)
    put_in_debt(customer, 30_00)
    ok(world.api().do(f"users/{customer.id}/write-off"))

    ok(customer.change_to(new, top_up=quote(customer, new)["to_pay"]))
    assert 0 <= customer.balance < 10


def test_a_top_up_and_its_sale_happen_once(world):
    customer, plan, once = Customer(world, 30_00), world.plan(), key()
    first = ok(customer.buy(plan, top_up=80, request_id=once))

    assert ok(customer.buy(plan, top_up=80, request_id=once)) == {**first, "replay": True}
    assert refusal(customer.buy(plan, top_up=70, request_id=once))[0] == 409
    assert refusal(customer.buy(plan, request_id=once))[0] == 409
    assert (customer.balance, taken(world), Activation.unscoped.count()) == (10_00, 110_00, 1)


def test_a_top_up_has_the_checks_of_any_deposit_and_a_refusal_leaves_nothing(world):
    customer, plan = Customer(world, of=world.reseller), world.plan()
    ok(world.api().do(f"users/{customer.id}/deposit", amount=5, method="mpesa", reference="QK1"))

    def buy(**body):
        return refusal(customer.buy(plan, **{"top_up": 95, **body}))

    assert buy(method="mpesa", reference="qk-1") == (409, "duplicate_reference")
    assert buy(method="mpesa") == (400, "reference_required")
    assert buy(pay_with="manager")[0] == 400
    assert buy(expected_price=99) == (422, "offer_changed")
    assert buy(by=world.reseller)[0] == 402
    assert (customer.balance, taken(world), Activation.unscoped.count()) == (5_00, 5_00, 0)


def test_a_top_up_that_takes_a_payment_out_of_suspense_buys_one_period(world, time):
    customer, plan = monthly(world, 100_00)
    time.advance(31 * DAY)
    payment = pay(world, "QK1", 100_00, "nobody")
    ok(customer.buy(plan, top_up=100, method="mpesa", reference="QK1"))
    work()

    payment.refresh_from_db()
    assert (payment.status, Activation.unscoped.count(), customer.balance) == (
        "credited",
        2,
        100_00,
    )
    assert reconcile(world.tenant) == []


def test_a_sale_with_a_top_up_can_be_undone_whole(world):
    customer = Customer(world)
    ok(customer.buy(world.plan(), top_up=100))
    deposit = customer.subscription.activation.find_top_up()
    ok(customer.refund())
    reverse(world.actor(), request_id=key(), line_id=deposit.id)

    assert (customer.balance, taken(world), reconcile(world.tenant)) == (0, 0, [])


def test_reconcile_finds_a_top_up_with_no_sale_and_a_purchase_that_waits_for_no_plan(world):
    customer, _day_pass = monthly(world, duration=1)
    customer.use(renews_once=True)
    leg = world.actor().make_intent("activation", key()).leg("top_up")
    locked = lock_wallets(world.actor(), subscribers=[customer.id])
    post_deposit(locked, leg, Tender(), locked.subscriber(customer.id), 5_00)

    assert {finding.check for finding in reconcile(world.tenant)} == {
        "top_ups",
        "waiting_purchases",
    }


@pytest.mark.parametrize(
    ("held", "typed", "shown", "left"),
    [(30_00, "", "70.00", 0), (-20_00, "", "120.00", 0), (30_00, "100", "70.00", 30_00)],
)
def test_the_main_button_takes_what_the_wallet_lacks(world, held, typed, shown, left):
    customer, plan = Customer(world, max(held, 0)), world.plan()
    if held < 0:
        put_in_debt(customer, -held)
    cashier, before = Operator(world.cashier), taken(world)
    form = cashier.open("renew", customer.id)
    assert f"to pay ${shown}" in text_of(form)

    assert "Took $" in text_of(cashier.fill(form, plan_id=plan.id, amount=typed))
    assert "Already done" in text_of(cashier.fill(form, plan_id=plan.id, amount=typed))
    assert (customer.balance, taken(world) - before) == (left, 100_00 - held + left)


def test_the_main_button_says_to_take_nothing_when_the_wallet_covers_the_plan(world):
    customer, plan, cashier = Customer(world, 150_00), world.plan(), Operator(world.cashier)
    asked = cashier.fill(cashier.open("renew", customer.id), plan_id=plan.id)
    assert "Take no money" in text_of(asked)

    cashier.fill(asked, step="confirm")
    assert (customer.balance, taken(world)) == (50_00, 150_00)


def test_the_main_button_never_books_more_than_it_showed(world):
    customer, plan, cashier = Customer(world, 30_00), world.plan(), Operator(world.cashier)
    form = cashier.open("renew", customer.id)
    ok(world.api().do(f"users/{customer.id}/withdraw", amount=30))

    refused = cashier.fill(form, plan_id=plan.id)
    assert (refused.status_code, taken(world)) == (402, 0)
    assert "to pay $100.00" in text_of(refused)
    cashier.fill(refused)
    assert (customer.balance, taken(world)) == (0, 100_00)


@pytest.mark.parametrize("running", ["pppoe", "any"])
def test_a_subscriber_cannot_replace_their_plan_with_one_for_another_service(world, running):
    home = router.Customer(world, world.plan(service=running))
    home.connect(pppoe=True)
    world.deposit(home.subscriber, 500_00)
    hotspot, themself = world.plan(service="hotspot"), Actor.of_subscriber(home.subscriber)
    whose = {"subscriber_id": home.subscriber.id, "replace_plan": True}

    with pytest.raises(NotAllowedNow) as bought:
        activate(themself, request_id=key(), order=Order(plan_id=hotspot.id, **whose))
    with pytest.raises(NotAllowedNow) as redeemed:
        redeem(themself, request_id=key(), code=world.card(plan=hotspot).code, **whose)
    assert bought.value.reason == redeemed.value.reason == "wrong_service"
    assert (Activation.unscoped.count(), world.balance(home.subscriber)) == (1, 500_00)

    activate(
        themself, request_id=key(), order=Order(plan_id=world.plan(service="pppoe").id, **whose)
    )
    assert Activation.unscoped.count() == 2


@pytest.mark.parametrize("form", ["renew", "redeem"])
def test_a_manager_is_warned_of_another_service_and_may_confirm(world, form):
    customer, _home = monthly(world, service="pppoe")
    hotspot, cashier = world.plan(service="hotspot", price=300_00), Operator(world.cashier)
    assert quote(customer, hotspot)["changes_service"]
    assert "another kind of connection" in customer.buy(hotspot).json()["message"]
    typed = {"plan_id": hotspot.id} if form == "renew" else {"code": world.card(plan=hotspot).code}

    asked = cashier.fill(cashier.open(form, customer.id), **typed, replace_plan="on")
    assert "the connection that they have now stops" in text_of(asked)
    assert Activation.unscoped.count() == 1
    cashier.fill(asked, step="confirm")
    assert customer.shown["plan_id"] == hotspot.id
