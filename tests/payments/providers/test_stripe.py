import time
from itertools import permutations

import pytest

from demo.standins.stripe import event
from payments.models import Payment
from payments.providers.models import Callback
from payments.providers.services import edit_provider
from tests.support.api import ok, refusal
from tests.support.console import Operator, text_of
from tests.support.providers import ask, connect, in_process, send_checkouts
from tests.support.racing import at_once
from tests.support.world import World


class Sale:
    """A session of 100.00, and the events that may follow it."""

    def __init__(self, world, stripe):
        self.subscriber = world.subscriber()
        self.session = stripe.paid(stripe.session(100_00, "kes", self.subscriber.username))
        self.paid = event("checkout.session.completed", self.session)

    def about(self, kind, name, amount, status):
        intent = self.session["payment_intent"]
        subject = {"id": f"{name}_{intent}", "payment_intent": intent, "currency": "kes"}
        return event(kind, {**subject, "amount": amount, "status": status})

    def refund(self, amount, status="succeeded", name="re1"):
        return self.about(
            "refund.failed" if status == "failed" else "refund.created", name, amount, status
        )

    def dispute(self, step, amount=100_00, status="needs_response"):
        return self.about(f"charge.dispute.{step}", "dp", amount, status)


STORIES = {
    "two refunds": (lambda s: [s.refund(30_00), s.refund(20_00, name="re2")], 50_00),
    "one refund, told twice": (lambda s: [s.refund(30_00, "pending"), s.refund(30_00)], 70_00),
    "a failed refund": (lambda s: [s.refund(30_00), s.refund(30_00, "failed")], 100_00),
    "a failed refund, made again": (
        lambda s: [s.refund(100_00), s.refund(100_00, "failed"), s.refund(100_00, name="re2")],
        0,
    ),
    "a lost dispute": (
        lambda s: [s.dispute("funds_withdrawn"), s.dispute("closed", status="lost")],
        0,
    ),
    "a won dispute": (
        lambda s: [s.dispute("funds_withdrawn"), s.dispute("funds_reinstated")],
        100_00,
    ),
    "a won dispute of what was partly refunded": (
        lambda s: [
            s.refund(30_00),
            s.dispute("funds_withdrawn"),
            s.dispute("closed", status="won"),
        ],
        70_00,
    ),
    "an inquiry": (lambda s: [s.dispute("created", status="warning_needs_response")], 100_00),
}


@pytest.mark.parametrize(("story", "left"), STORIES.values(), ids=STORIES)
@pytest.mark.usefixtures("books_in_order")
def test_events_count_once_in_every_order(world, stripe, card_provider, story, left):
    for order in permutations(range(len(story(Sale(world, stripe))) + 1)):
        sale = Sale(world, stripe)
        events = [sale.paid, *story(sale)]
        assert {stripe.send(events[at]) for at in order} == {200}
        assert world.balance(sale.subscriber) == left, order
    assert set(Callback.of(world.tenant).values_list("status", flat=True)) == {"done"}
    for again in events:
        stripe.send(event(again["type"], again["data"]["object"]))
    assert world.balance(sale.subscriber) == left


@pytest.mark.django_db(transaction=True)
@pytest.mark.usefixtures("books_in_order")
def test_a_payment_its_refund_and_that_refunds_failure_may_race(world, stripe, card_provider):
    for _round in range(4):
        sale = Sale(world, stripe)
        kept = sale.refund(20_00, name="re2")
        events = [sale.paid, sale.refund(30_00), sale.refund(30_00, "failed"), kept, kept]
        assert at_once([lambda sent=sent: stripe.send(sent) for sent in events]) == [200] * 5
        assert world.balance(sale.subscriber) == 80_00


def test_a_wrong_old_or_missing_signature_books_and_keeps_nothing(world, stripe, card_provider):
    sale = Sale(world, stripe)
    statuses = [
        stripe.send(sale.paid, secret="whsec_other"),
        stripe.send(sale.paid, signed_at=int(time.time()) - 301),
        in_process(stripe.webhook_url, b"{}", {}),
        in_process(stripe.webhook_url, b"\xff", {"Stripe-Signature": "t=1,v1=\xe9"}),
    ]
    assert statuses == [400] * 4
    assert (world.balance(sale.subscriber), Callback.of(world.tenant).count()) == (0, 0)
    assert "signature" in ok(world.api().get(f"providers/{card_provider.id}"))["problem"]


def test_a_session_is_money_only_once_it_is_paid(world, stripe, card_provider):
    sale = Sale(world, stripe)
    stripe.send(event("checkout.session.completed", sale.session | {"payment_status": "unpaid"}))
    stripe.send(event("customer.created", {"id": "cus_1"}))
    assert not Payment.of(world.tenant).exists()

    stripe.send(event("checkout.session.async_payment_succeeded", sale.session))
    assert Payment.of(world.tenant).get().reference == sale.session["payment_intent"]
    assert world.balance(sale.subscriber) == 100_00


def test_another_currency_is_shown_for_review_and_never_booked(world, stripe, card_provider):
    world.subscriber(username="ann")
    assert stripe.pay(stripe.session(4000, "jpy", "ann")) == 200

    [kept] = world.api().results("provider-callbacks?status=review")
    assert "4000 JPY" in kept["problem"]
    assert ok(world.api().post(f"provider-callbacks/{kept['id']}/retry"))["status"] == "review"
    assert not Payment.of(world.tenant).exists()


@pytest.mark.parametrize("enabled", [True, False])
def test_a_return_by_hand_is_refused(world, stripe, card_provider, enabled):
    sale = Sale(world, stripe)
    stripe.send(sale.paid)
    edit_provider(world.actor(), card_provider.id, enabled=enabled)
    answer = world.api().do(f"payments/{Payment.of(world.tenant).get().id}/return")
    assert refusal(answer) == (422, "returned_by_provider")
    assert world.balance(sale.subscriber) == 100_00


@pytest.mark.parametrize(
    ("currency", "ours", "stripes"),
    [("USD", 500, 500), ("JPY", 500, 500), ("UGX", 500, 50000), ("ISK", 500, 50000),
     ("MGA", 500_00, 500), ("KWD", 5_000, 5000)],
)  # fmt: skip
def test_amounts_go_out_and_come_back_in_stripes_own_units(world, stripe, currency, ours, stripes):
    abroad = World(currency=currency)
    subscriber = abroad.subscriber()
    ask(abroad, connect(abroad, stripe), subscriber, ours)
    send_checkouts()

    [session] = stripe.sessions.values()
    stripe.pay(session)

    assert (session["amount_total"], abroad.balance(subscriber)) == (stripes, ours)


def test_a_payments_page_offers_no_return_that_would_be_refused(world, stripe, card_provider):
    stripe.send(Sale(world, stripe).paid)
    page = Operator(world.owner).open("payment", Payment.of(world.tenant).get().id)
    assert "/return/" not in page.text
    assert "refund it in Stripe" in text_of(page)
