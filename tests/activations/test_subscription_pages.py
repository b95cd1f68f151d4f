"""The pages about a subscription, used as their roles would."""

import pytest

from activations.models import Activation, Extension, Outage, Plan
from activations.plans import edit_plan
from core import clock
from tests.activations.support import DAY, HOUR, MINUTE, START, Customer, work
from tests.support.api import ok
from tests.support.console import Markup, Operator, text_of

pytestmark = pytest.mark.usefixtures("time")
EXPIRY = START + 30 * DAY


@pytest.fixture
def customer(world):
    customer = Customer(world)
    ok(customer.buy(world.plan(name="Home"), pay_with="manager"))
    return customer


def test_the_page_says_what_runs_what_comes_next_and_what_it_waits_for(world, customer, time):
    cashier, faster = Operator(world.cashier), world.plan(name="Fast", price=150_00)

    def story():
        return text_of(cashier.open("subscriber", customer.id))

    assert "Home runs until 2 Apr 2031, 12:00. Automatic renewal is off." in story()
    cashier.submit("next_plan", customer.id, renewal_plan_id=faster.id)
    assert "Fast is next, at $150.00. It waits for $150.00 more in the wallet." in story()
    world.deposit(customer.subscriber, 150_00)
    assert "Fast is next. The wallet pays $150.00 just before the expiry." in story()
    time.set(EXPIRY - MINUTE)
    work()
    assert "Home runs until 2 Apr 2031, 12:00. Then Fast is paid until 2 May 2031" in story()


def test_almost_three_days_are_not_shown_as_two(world, customer, time):
    time.set(EXPIRY - 3 * DAY + MINUTE)
    assert "in 2 days, 23 hours" in text_of(Operator(world.cashier).open("subscriber", customer.id))


def test_an_expiry_at_the_end_of_a_day_is_shown_as_that_day(world, time):
    time.set(clock.start_of(START.date(), world.tenant.zone))
    sale = world.activate(world.subscriber(), world.plan(name="Home", duration=3))
    owner = Operator(world.owner)

    for page in (("subscriber", sale.subscriber_id), ("activation", sale.id), ("expiring",)):
        text = text_of(owner.open(*page))
        assert "5 Mar 2031" in text
        assert "6 Mar 2031" not in text


def test_a_change_of_plan_shows_its_credit_and_gives_it_by_default(world, customer, time):
    time.advance(15 * DAY)
    cashier = Operator(world.cashier)
    other = world.plan(price=50_00)
    form = cashier.open("activate", customer.id)
    assert "Credit the unused part to the wallet: $50.00" in text_of(form)

    receipt = cashier.fill(form, plan_id=other.id, replace_plan="on")
    assert "Credited $50.00 to their wallet" in text_of(receipt)
    assert (customer.shown["plan_id"], customer.balance) == (other.id, 0)


def test_a_deposit_that_renews_says_so_and_another_sale_asks_first(world, customer, time):
    ok(customer.patch(auto_renew=True))
    time.set(EXPIRY + DAY)
    cashier = Operator(world.cashier)
    receipt = cashier.submit("deposit", customer.id, amount="100")
    assert "This deposit renews Home in a moment" in text_of(receipt)
    work()
    assert "This deposit renewed Home until" in text_of(cashier.get(receipt.wsgi_request.path))

    time.advance(9 * MINUTE)
    asked = cashier.fill(cashier.open("renew", customer.id))
    assert "Home was renewed from the wallet" in text_of(asked)
    assert Activation.unscoped.count() == 2
    time.advance(2 * MINUTE)
    cashier.fill(cashier.open("renew", customer.id))
    assert Activation.unscoped.count() == 3


def test_renewal_is_not_switched_on_at_a_price_that_was_not_shown(world, customer):
    cashier = Operator(world.cashier)
    form = cashier.open("auto_renew", customer.id)
    edit_plan(world.actor(), customer.shown["plan_id"], price=250_00, price_now=True)

    refused = cashier.fill(form)
    assert (refused.status_code, customer.shown["auto_renew"]) == (422, False)
    assert "$250.00" in text_of(refused)
    cashier.fill(refused)
    assert customer.shown["auto_renew"]


def test_the_refund_form_says_that_renewal_goes_off(world, customer):
    ok(customer.patch(auto_renew=True))
    owner = Operator(world.owner)
    form = owner.open("refund", customer.subscription.activation_id)

    assert "This switches automatic renewal off" in text_of(form)
    assert "Automatic renewal is off." in text_of(owner.fill(form, note="Wrong plan", mistake="on"))


def test_many_are_extended_once_and_those_passed_over_are_named(world, customer):
    newcomer, owner = world.subscriber(username="newcomer"), Operator(world.owner)
    form = owner.open("extend_many", ids=[customer.id, newcomer.id])
    gift = {"duration": 2, "duration_unit": "days", "note": "Sorry"}

    assert "Not done for newcomer" in text_of(owner.fill(form, **gift))
    assert "Already done, and not repeated" in text_of(owner.fill(form, **gift))
    assert (customer.expiry, Extension.unscoped.count()) == (EXPIRY + 2 * DAY, 1)


def test_a_reseller_sets_the_next_plan_of_their_own_subscribers_only(world, customer):
    theirs, plan = Customer(world, of=world.reseller), world.plan()
    reseller = Operator(world.reseller)
    form = reseller.open("next_plan_many", ids=[customer.id, theirs.id])
    assert customer.username not in text_of(form)
    reseller.fill(form, renewal_plan_id=plan.id)

    assert (theirs.shown["renewal_plan_id"], theirs.shown["auto_renew"]) == (plan.id, True)
    assert customer.shown["renewal_plan_id"] != plan.id


def test_an_outage_is_typed_in_local_time_and_confirmed(world, customer, time):
    time.advance(DAY)
    owner = Operator(world.owner)
    typed = {"started_at": "2031-03-03T13:00", "ended_at": "2031-03-03T15:30", "note": "Cut"}
    form = owner.open("outage_add")
    assert "in the future" in text_of(owner.fill(form, **{**typed, "ended_at": "2031-03-05T00:00"}))
    assert "Each gets up to 2 hours 30 minutes" in text_of(owner.fill(form, **typed))
    assert not Outage.unscoped.exists()

    owner.fill(form, **typed, step="confirm")
    work()
    assert customer.expiry == EXPIRY + 2.5 * HOUR


def test_a_second_plan_on_sale_under_one_name_is_questioned(world):
    world.plan(name="Home")
    owner = Operator(world.owner)
    form = owner.open("plan_add")
    terms = {"name": "HOME", "service": "any", "price": "0", "duration_unit": "minutes"}

    assert "is called HOME too" in text_of(owner.fill(form, **terms))
    assert Plan.unscoped.count() == 1
    owner.fill(form, **terms, step="confirm")
    assert Plan.unscoped.latest("id").sellers == ["owner"]


def test_editing_a_plan_saves_only_what_was_edited(world):
    plan = world.plan(quota_bytes=1234567, sold_by=["owner"], reply_attributes={"Filter-Id": "a"})
    owner = Operator(world.owner)
    form = owner.open("plan_edit", plan.id)
    edit_plan(world.actor(), plan.id, price=250_00)
    unlisted = {"duration_unit": "days", "service": "any", "reply_attributes": "Filter-Id = a"}
    assert Markup(form).prefilled["price"] == "100.00"
    owner.fill(form, name="Renamed", **unlisted)

    plan.refresh_from_db()
    assert (plan.name, plan.price, plan.quota_bytes) == ("Renamed", 250_00, 1234567)
    assert (plan.sold_by, plan.reply_attributes) == (["owner"], {"Filter-Id": "a"})
