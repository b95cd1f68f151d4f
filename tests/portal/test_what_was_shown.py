"""The portal, its messages and search keep to what a person saw, allowed or knows."""

from datetime import timedelta

import pytest

from activations.models import Subscription
from activations.offers import Order
from activations.plans import edit_plan
from activations.renewals import set_renewal
from activations.services import activate
from activations.tasks import renew_subscriptions
from core import clock
from notices.sending import MessageCourier
from portal.history import recent_money
from portal.services import set_up_portal
from tenants.actors import Actor
from tenants.services import edit_tenant
from tests.notices.support import messages, work
from tests.payments.support import pay
from tests.support.console import Markup
from tests.support.portal import Visitor, goes_on_to, signed_in
from tests.support.providers import PHONE, send_checkouts
from tests.support.world import World


@pytest.fixture
def courier():
    made = MessageCourier()
    yield made
    made.close()


def lapse(world, subscriber, plan):
    with clock.fixed_at(clock.now() - timedelta(days=40)):
        world.activate(subscriber, plan)


def switch_renewal_on(visitor, home):
    fields = {**Markup(home).prefilled, "auto_renew": "on"}
    return visitor.post(visitor.url("renewal"), fields, follow=True)


def test_a_name_that_another_tenant_listed_is_handed_no_code(world, mpesa, daraja):
    hour = world.plan(price=20_00, duration=1, duration_unit="hours")
    other = World()
    edit_tenant(other.actor(), portal_enabled=True)
    set_up_portal(other.actor(), hotspot_names=["wifi.other.example"])
    visitor = Visitor(world.tenant)
    router = {"link-login-only": "http://wifi.other.example/login"}
    visitor.get(Visitor(other.tenant).url("hotspot", **router))

    waiting = visitor.submit("bundle", hour.id, phone=PHONE)
    send_checkouts()
    daraja.approve(*daraja.prompts)

    assert goes_on_to(visitor.get(waiting.wsgi_request.path)) is None


def test_a_free_plan_that_an_owner_stopped_is_not_renewed_by_its_subscriber(world, ann):
    free = world.plan(name="Staff", price=0, sold_by=["owner"])
    lapse(world, ann, free)
    for on in (True, False):
        set_renewal(world.actor(), subscriber_id=ann.id, auto_renew=on)
    visitor = signed_in(ann)

    switch_renewal_on(visitor, visitor.open("home"))
    renew_subscriptions()

    assert ann.activations.count() == 1


def test_the_renewal_switch_is_held_to_the_price_that_was_shown(world, ann):
    plan = world.plan(name="Home", price=1500_00)
    lapse(world, ann, plan)
    world.deposit(ann, 5000_00)
    visitor = signed_in(ann)
    home = visitor.open("home")
    edit_plan(world.actor(), plan.id, price=4000_00, price_now=True)

    switch_renewal_on(visitor, home)
    renew_subscriptions()

    assert world.balance(ann) == 5000_00


def test_paying_by_phone_ends_only_the_plan_that_the_form_named(world, mpesa, daraja, ann):
    day = world.plan(name="Day", price=50_00, duration=1, duration_unit="days")
    year = world.plan(name="Year", price=9000_00, duration=12, duration_unit="months")
    home = world.plan(name="Home", price=1500_00)
    world.activate(ann, day)
    visitor = signed_in(ann)
    form = visitor.open("pay_for_plan", home.id)
    world.activate(ann, year, replace_plan=True)

    visitor.fill(form, provider_id=mpesa.id)
    send_checkouts()
    for prompt in list(daraja.prompts):
        daraja.approve(prompt)

    assert Subscription.of(world.tenant).get().plan == year


def test_a_renewal_onto_another_plan_names_the_plan_that_was_bought(world, gateway, ann):
    expires_at = world.activate(ann, world.plan(name="Home", price=1500_00)).expires_at
    fast = world.plan(name="Fast", price=2000_00)
    world.deposit(ann, 2000_00)
    set_renewal(world.actor(), subscriber_id=ann.id, auto_renew=True, renewal_plan_id=fast.id)
    gateway.serve(world)

    with clock.fixed_at(expires_at - timedelta(minutes=2)):
        renew_subscriptions()

    assert "Your plan Fast now runs until" in world.api().results("messages")[0]["text"]


def test_a_deposit_that_renews_is_one_message_whichever_task_runs_first(
    world, gateway, courier, ann
):
    lapse(world, ann, world.plan(price=1500_00))
    set_renewal(world.actor(), subscriber_id=ann.id, auto_renew=True)
    gateway.serve(world)

    with clock.fixed_at(clock.now()):
        world.deposit(ann, 1500_00)
        while courier.run_round():
            pass
        work(courier, clock.now() + timedelta(seconds=1))

    assert messages(world) == [("renewed", "sent")]


def test_a_payment_that_renewed_nothing_has_its_own_message(world, gateway, courier, ann):
    plan = world.plan(price=1500_00)
    world.activate(ann, plan)
    gateway.serve(world)

    world.activate(ann, plan)
    pay(world, "R1", 20_00, "ann")
    work(courier)

    assert sorted(messages(world)) == [("payment_received", "sent"), ("renewed", "sent")]


@pytest.mark.parametrize("typed", ["0722000111", "jose", "ngethe"])
def test_a_payment_is_found_by_its_payer_in_any_spelling(world, typed):
    pay(world, "R1", 20_00, "nobody", payer_name="José Ng'ethe", phone="254722000111")

    found = world.api().results(f"payments?search={typed}")

    assert [payment["reference"] for payment in found] == ["R1"]


def test_a_plan_is_spending_in_the_history_wherever_it_was_paid_from(world):
    subscriber, plan = world.subscriber(balance=30_00), world.plan(price=20_00)
    activate(world.actor(), request_id="from the wallet", order=Order(subscriber.id, plan.id))
    world.activate(subscriber, plan)

    history = recent_money(Actor.of_subscriber(subscriber))

    assert [movement.amount for movement in history] == [-20_00, 20_00, -20_00, 30_00]
