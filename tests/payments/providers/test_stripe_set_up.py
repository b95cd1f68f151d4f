"""Stripe's endpoint, its modes, its minimum and its recurring payments."""

from datetime import timedelta
from itertools import permutations

import pytest
import stripe as library

from core import clock
from demo.standins import stripe_objects as objects
from demo.standins.stripe import event
from payments.models import Payment
from payments.providers.queries import callbacks_to_review, raised_to_minimum
from payments.providers.services import edit_provider
from tests.support.api import ok, refusal
from tests.support.providers import ask, connect, pull_and_book, send_checkouts
from tests.support.world import World


@pytest.fixture
def ann(world):
    return world.subscriber(username="ann")


def register(world, provider):
    return ok(world.api().post(f"providers/{provider.id}/register"))


def test_registering_keeps_one_endpoint_at_the_version_that_is_read(
    world, card_provider, stripe, ann
):
    theirs = objects.webhook_endpoint("https://shop.example.com/hook", ["*"], None)
    stripe.endpoints[theirs["id"]] = theirs
    register(world, card_provider)
    register(world, card_provider)
    [_theirs, ours] = stripe.endpoints.values()
    assert ours["api_version"] == objects.API_VERSION
    assert {request.headers["Stripe-Version"] for request in stripe.requests} == {
        objects.API_VERSION
    }

    ok(world.api().post(f"providers/{card_provider.id}/secret"))
    paid = event("checkout.session.completed", stripe.paid(stripe.session(90_00, "kes", "ann")))
    assert stripe.send(paid) == 404
    ours["status"] = "disabled"  # as Stripe does to one that keeps failing
    url = register(world, card_provider)["callback_url"]

    assert list(stripe.endpoints) == [theirs["id"], ours["id"]]
    assert (ours["url"], ours["status"]) == (url, "enabled")
    assert (stripe.send(paid), world.balance(ann)) == (200, 90_00)


def test_endpoints_that_are_replaced_lose_none_of_the_events_that_they_owed(
    world, card_provider, stripe, ann
):
    for _earlier in range(2):
        old = objects.webhook_endpoint(stripe.webhook_url, ["*"], None)
        stripe.endpoints[old["id"]] = old
    stripe.webhook_secret = old["secret"]
    assert stripe.pay(stripe.session(90_00, "kes", "ann")) == 400

    register(world, card_provider)
    pull_and_book()

    assert (len(stripe.endpoints), world.balance(ann)) == (1, 90_00)
    assert (stripe.pay(stripe.session(80_00, "kes", "ann")), world.balance(ann)) == (200, 170_00)


@pytest.mark.parametrize("key", ["sk_live_1", "rk_live_1"])
def test_a_test_event_beside_a_live_key_waits_for_review(world, card_provider, stripe, ann, key):
    edit_provider(world.actor(), card_provider.id, secret_key=key)
    assert (stripe.pay(stripe.session(90_00, "kes", "ann")), world.balance(ann)) == (200, 0)
    assert "test" in callbacks_to_review(world.actor()).get().problem
    assert ok(world.api().get(f"providers/{card_provider.id}"))["status"] == "failing"

    session = stripe.paid(stripe.session(80_00, "kes", "ann"))
    stripe.send(event("checkout.session.completed", session, livemode=True))
    assert world.balance(ann) == 80_00


@pytest.mark.parametrize(
    ("currency", "refused", "minor", "least"),
    [("USD", "0.49", 49, 50), ("JPY", "49", 49, 50), ("KWD", "5.001", 5_001, 5_010)],
)
def test_what_stripe_would_refuse_is_not_asked_for(world, stripe, currency, refused, minor, least):
    abroad = World(currency=currency)
    provider, payer = connect(abroad, stripe), abroad.subscriber()
    answer = abroad.api().do("checkouts", provider_id=provider.id, user_id=payer.id, amount=refused)
    assert refusal(answer) == (400, "invalid")

    ask(abroad, provider, payer, raised_to_minimum(provider, minor))
    send_checkouts()
    assert [session["amount_total"] for session in stripe.sessions.values()] == [least]


def test_a_minimum_that_depends_on_a_rate_is_explained_to_the_payer(world, card_provider, ann):
    checkout = ask(world, card_provider, ann, 20_00)
    send_checkouts()
    checkout.refresh_from_db()
    assert (checkout.status, checkout.problem_code) == ("failed", "amount_too_small")
    assert ok(world.api().get(f"providers/{card_provider.id}"))["problem"] == ""


@pytest.mark.usefixtures("books_in_order")
def test_a_recurring_link_is_booked_each_month_in_any_order(world, card_provider, stripe):
    for order in permutations(range(3)):
        payer = world.subscriber()
        first = stripe.subscription_events(100_00, "kes", payer.username)
        second = stripe.invoice_events(100_00, "kes", first[0]["data"]["object"]["subscription"])
        for events, balance in [([first[at] for at in order], 100_00), (second[::-1], 200_00)]:
            assert {stripe.send(each) for each in events} == {200}
            pull_and_book()
            assert world.balance(payer) == balance, order
    assert not callbacks_to_review(world.actor()).exists()

    intent = second[1]["data"]["object"]["payment"]["payment_intent"]
    stripe.send(event("refund.created", objects.refund(intent, 30_00, "kes")))
    assert world.balance(payer) == 170_00


def test_a_subscription_that_names_nobody_is_paid_into_suspense(world, card_provider, stripe):
    for subscription in ("sub_unknown", None):  # an invoice of no subscription is not ours
        for each in stripe.invoice_events(100_00, "kes", subscription):
            stripe.send(each)
    with clock.fixed_at(clock.now() + timedelta(minutes=61)):
        pull_and_book()
    payment = Payment.of(world.tenant).get()
    assert (payment.status, payment.account) == ("unassigned", "sub_unknown")
    assert not callbacks_to_review(world.actor()).exists()


def test_a_subscription_whose_invoices_are_not_reported_is_shown(world, card_provider, stripe):
    stripe.send(stripe.subscription_events(100_00, "kes", "ann")[0])
    assert "Register" in callbacks_to_review(world.actor()).get().problem


def test_the_stand_in_uses_only_fields_that_stripes_library_declares():
    invoice = objects.paid_invoice(1, "usd", "sub_1")
    for made, declared in [
        (objects.session(1, "usd", "a"), library.checkout.Session),
        (invoice, library.Invoice),
        (invoice["parent"], library.Invoice.Parent),
        (objects.invoice_payment(invoice), library.InvoicePayment),
        (objects.refund("pi_1", 1, "usd"), library.Refund),
        (objects.webhook_endpoint("u", [], None), library.WebhookEndpoint),
        (event("invoice.paid", invoice), library.Event),
    ]:
        assert made.keys() <= declared.__annotations__.keys()
