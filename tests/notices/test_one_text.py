"""A payment and the plan that it bought are one text, whenever and however each was booked."""

from datetime import timedelta
from itertools import count

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from activations.models import Subscription
from activations.tasks import renew_subscriptions
from core import clock
from notices.models import Message
from notices.sending import MAX_RENEWAL_CHECKS, RENEWAL_CHECK_INTERVAL, MessageCourier
from tests.notices.support import NOON, lapsed, messages
from tests.payments.statements.support import run
from tests.payments.support import pay
from tests.support.api import ok
from tests.support.racing import at_once


@pytest.fixture
def plan(world):
    return world.plan(name="Home", price=100_00)


@pytest.fixture
def amina(world, plan):
    return lapsed(world, plan)[0]


@pytest.fixture
def send():
    """Send what is due at `when`, as a worker whose renewals are running late would."""
    courier = MessageCourier()

    def send_due(when):
        with clock.fixed_at(when):
            while courier.run_round():
                pass

    yield send_due
    courier.close()


def switch_renewal_on(world, subscriber):
    ok(world.api().patch(f"users/{subscriber.id}/subscription", auto_renew=True))


def buy_from_wallet(world, subscriber, plan):
    path = f"users/{subscriber.id}/activation"
    return ok(world.api().do(path, plan_id=plan.id, pay_with="wallet"))["activation_id"]


def said(sms):
    """Each text's payment, if it tells of one, and whether it tells of a plan."""
    return sorted(
        (text.partition("received USD ")[2].partition(". ")[0], "now runs until" in text)
        for text in sms.texts
    )


def test_a_slow_statement_of_500_renewals_gives_one_text_each_and_words_none_under_its_locks(
    world, plan, sms, run_worker, monkeypatch
):
    people = lapsed(world, plan, 500)
    rows = [f"R{person.id:06},2031-03-03 11:00,100,{person.username}," for person in people]
    seconds = count()
    with monkeypatch.context() as slowly, CaptureQueriesContext(connection) as queries:
        slowly.setattr(clock, "now", lambda: NOON + timedelta(seconds=next(seconds)))
        run(world, *rows, apply=True)
    finished_at = NOON + timedelta(seconds=next(seconds))

    assert Subscription.of(world.tenant).filter(expires_at__gt=finished_at).count() == 500
    assert Message.of(world.tenant).count() == 500
    assert len(queries) < 100
    run_worker(finished_at)
    assert said(sms) == [("100.00", True)] * 500
    assert len({call["to"] for call in sms.calls}) == 500


def test_a_receipt_waits_for_the_renewal_that_is_due_however_late_the_worker_is(
    world, amina, sms, send
):
    switch_renewal_on(world, amina)
    world.deposit(amina, 100_00)
    later = NOON + timedelta(hours=3)
    send(later)
    assert sms.texts == []

    with clock.fixed_at(later):
        renew_subscriptions()
    send(later)
    assert (said(sms), messages(world)) == ([("100.00", True)], [("renewed", "sent")])


def test_a_receipt_goes_alone_if_the_renewal_never_comes(world, amina, sms, send):
    switch_renewal_on(world, amina)
    world.deposit(amina, 100_00)
    for look in range(MAX_RENEWAL_CHECKS + 1):
        send(NOON + look * RENEWAL_CHECK_INTERVAL)
    assert said(sms) == [("100.00", False)]


def test_a_renewal_joins_the_payment_that_made_it_affordable(world, amina, sms, run_worker):
    switch_renewal_on(world, amina)
    for amount in (30_00, 80_00, 5_00):
        world.deposit(amina, amount)
    run_worker()
    assert said(sms) == [("30.00", False), ("5.00", False), ("80.00", True)]


def test_a_payment_that_switches_renewal_on_is_one_text_though_the_wallet_was_not_short(
    world, amina, sms, run_worker
):
    world.deposit(amina, 100_00, method="goodwill")
    pay(world, "R1", 5_00, amina.username)
    run_worker()
    assert said(sms) == [("5.00", True)]


def test_a_payment_assigned_from_suspense_and_its_renewal_are_one_text(
    world, amina, sms, run_worker
):
    payment = pay(world, "R1", 100_00, "nobody")
    ok(world.api().do(f"payments/{payment.id}/assign", user_id=amina.id))
    run_worker()
    assert said(sms) == [("100.00", True)]


def test_a_plan_that_other_money_bought_is_not_joined_to_a_receipt(
    world, plan, amina, sms, run_worker
):
    world.deposit(amina, 5_00)
    world.activate(amina, plan)
    run_worker()
    assert said(sms) == [("", True), ("5.00", False)]


def test_a_plan_bought_after_the_receipt_left_has_its_own_text(world, plan, amina, sms, run_worker):
    world.deposit(amina, 100_00)
    run_worker()
    buy_from_wallet(world, amina, plan)
    run_worker()
    assert said(sms) == [("", True), ("100.00", False)]


def test_the_payment_is_still_acknowledged_if_its_plan_was_refunded(
    world, plan, amina, sms, run_worker
):
    world.deposit(amina, 100_00)
    ok(world.api().do(f"activations/{buy_from_wallet(world, amina, plan)}/refund"))
    run_worker()
    assert (said(sms), messages(world)) == ([("100.00", False)], [("payment_received", "sent")])


@pytest.mark.only_on("postgresql")
def test_a_receipt_does_not_leave_while_its_plan_is_being_joined_to_it(
    transactional_db, world, plan, amina, sms, send
):
    world.deposit(amina, 100_00)
    with transaction.atomic():
        buy_from_wallet(world, amina, plan)
        at_once([lambda: send(NOON)])
        assert sms.texts == []
    send(NOON)
    assert said(sms) == [("100.00", True)]
