"""An old price that a message asked for is honoured, even if it has ended before they pay."""

import pytest

from activations.models import Activation
from activations.plans import edit_plan
from core import clock
from tests.notices.test_reminders import customer, day
from tests.payments.support import pay
from wallets.subscribers import edit_subscriber


@pytest.mark.parametrize(
    ("is_told", "paid_on", "is_renewed"), [(True, 35, True), (True, 62, False), (False, 35, False)]
)
def test_the_amount_that_was_asked_for_holds_31_days(
    world, sms, run_worker, is_told, paid_on, is_renewed
):
    subscriber = customer(world)
    edit_plan(world.actor(), Activation.unscoped.get().plan_id, price=120_00)
    if is_told:
        run_worker(day(30))
        assert "Pay USD 100.00" in sms.texts[-1]

    with clock.fixed_at(day(paid_on)):
        pay(world, "QK1", 100_00, subscriber.username)
    assert world.balance(subscriber) == (0 if is_renewed else 100_00)
    assert Activation.unscoped.count() == 1 + is_renewed


def test_it_is_honoured_for_one_period_only(world, sms, run_worker):
    subscriber = customer(world)
    edit_plan(world.actor(), Activation.unscoped.get().plan_id, price=120_00)
    run_worker(day(30))

    with clock.fixed_at(day(35)):
        pay(world, "QK1", 100_00, subscriber.username)
        pay(world, "QK2", 100_00, subscriber.username)
    subscriber.subscription.refresh_from_db()
    assert (subscriber.subscription.paid_price, world.balance(subscriber)) == (None, 100_00)


def test_the_rest_that_a_receipt_asked_for_holds_too(world, sms, run_worker):
    subscriber = customer(world)
    edit_subscriber(world.actor(), subscriber.id, reminders=False)
    edit_plan(world.actor(), Activation.unscoped.get().plan_id, price=120_00)
    with clock.fixed_at(day(29)):
        pay(world, "QK1", 40_00, subscriber.username)
        run_worker()
    assert "Pay USD 60.00 more" in sms.texts[-1]

    with clock.fixed_at(day(35)):
        pay(world, "QK2", 60_00, subscriber.username)
    assert (Activation.unscoped.count(), world.balance(subscriber)) == (2, 0)
