"""What becomes of a walk-in's order. The pages that make one are tested with the portal."""

from datetime import timedelta

import pytest

from cards.models import Card
from core import clock
from payments.models import Payment
from payments.providers import tasks
from payments.providers.models import Checkout
from payments.providers.walk_ins import order_voucher
from tests.support.api import key
from tests.support.providers import ORIGIN, PHONE, ask, send_checkouts
from wallets.models import Subscriber

pytestmark = pytest.mark.usefixtures("books_in_order")


@pytest.fixture
def order(world, mpesa):
    plan = world.plan(price=20_00, duration=1, duration_unit="hours")

    def place():
        buyer = {"phone": PHONE, "browser": "b", "network": "n", "origin": ORIGIN}
        bundle = {"plan_id": plan.id, "expected_price": plan.price}
        checkout = order_voucher(world.tenant, request_id=key(), **bundle, **buyer).record
        send_checkouts()
        return checkout

    return place


def prune_after(days):
    with clock.fixed_at(clock.now() + timedelta(days=days)):
        send_checkouts()  # which gives up on the unpaid ones
        tasks.prune_walk_ins()


def test_a_payment_that_came_without_its_code_buys_the_voucher_at_the_result(world, daraja, order):
    checkout = order()
    daraja.confirm(paid := daraja.take(20, ""))

    daraja.report(*daraja.prompts, paid)

    assert Card.of(world.tenant).get().batch.buyer == checkout.subscriber


def test_only_an_order_that_nothing_came_of_is_deleted_with_its_walk_in(
    world, mpesa, daraja, order
):
    _abandoned, paid_late, given_money, asked_again = (order() for _order in range(4))
    others = [ask(world, mpesa, who) for who in (world.subscriber(), asked_again.subscriber)]
    world.deposit(given_money.subscriber, 5_00)
    prune_after(days=89)
    daraja.pay(20, paid_late.code)
    assert (Checkout.of(world.tenant).count(), Card.of(world.tenant).count()) == (6, 1)

    prune_after(days=91)

    kept = {paid_late, given_money, asked_again, *others}
    assert set(Checkout.of(world.tenant)) == kept
    assert set(Subscriber.of(world.tenant)) == {checkout.subscriber for checkout in kept}


def test_a_payment_for_a_deleted_order_waits_in_suspense(world, daraja, order):
    order()
    prune_after(days=91)

    daraja.approve(*daraja.prompts)

    payment = Payment.of(world.tenant).get()
    assert (payment.shown_reason, payment.amount) == ("no_subscriber", 20_00)
