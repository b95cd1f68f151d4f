"""Payments that share a transaction leave what they would have left one after another."""

from datetime import timedelta

from activations.models import Activation
from core import clock
from payments.recording import make_payment, payment_intent, record_together
from payments.reports import Report
from tests.support.sharing import assert_same_as_alone, listen


def test_ordinary_payments_are_shared_and_every_other_is_left_alone(world):
    listen(world)
    plan, actor, numbers = world.plan(price=100_00), world.actor(world.gateway), iter(range(100))
    lapsed, short, typed_for = (world.subscriber() for _ in range(3))
    with clock.fixed_at(clock.now() - timedelta(days=90)):
        for subscriber in (lapsed, short):
            world.activate(subscriber, plan)
    world.deposit(typed_for, 100_00, method="mpesa", reference="TYPED")

    def payment(to=None, amount=100_00, reference=None, key=None):
        number, account = next(numbers), (to or world.subscriber()).username
        report = Report("mpesa", reference or f"R{number}", amount, account)
        return actor, payment_intent(actor, report, key or f"k{number}"), report

    known = world.subscriber()
    make_payment(*payment(known, reference="KNOWN", key="bound"))
    ordinary = [payment(lapsed, key="first"), payment(short, 1_00), payment(reference="TWICE")]
    unusual = [
        payment(short),
        payment(key="first"),
        payment(key="bound"),
        payment(known, reference="KNOWN"),
        payment(reference="TWICE"),
        payment(typed_for, reference="TYPED"),
        payment(world.subscriber(enabled=False)),
        payment(world.reseller),
        payment(world.auditor),  # whose name is no account
    ]

    with clock.fixed_at(clock.now()):
        calls = [*ordinary, *unusual, payment()]
        shared = assert_same_as_alone(world, make_payment, record_together, calls)

    assert shared == len(ordinary) + 1
    record_together(calls)
    renewed = Activation.unscoped.filter(request_id__startswith="sys-renew-")
    assert [activation.subscriber_id for activation in renewed] == [lapsed.id]
