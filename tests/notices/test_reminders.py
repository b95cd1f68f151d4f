from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from activations.models import Subscription
from activations.services import refund
from core import clock
from core.signals import series_opened
from files.reading.options import Options
from imports.services import import_subscribers
from notices.models import Message
from notices.tasks import prune_messages, remind_subscribers
from tests.notices.support import NOON, PHONE, messages
from tests.payments.support import pay
from tests.support.api import ok

GIB = 2**30


def day(number, hours=0):
    return NOON + timedelta(days=number, hours=hours)


def customer(world, **plan):
    subscriber = world.subscriber(phone=PHONE)
    world.activate(subscriber, world.plan(**plan))
    return subscriber


def use(subscriber, count_bytes):
    Subscription.unscoped.filter(subscriber=subscriber).update(used_bytes=count_bytes)


def test_one_reminder_three_days_before_and_one_at_the_expiry(world, sms, run_worker):
    customer(world, name="Home")
    sent_by = []
    for when in (day(27, -1), day(27), day(28), day(30, -1), day(30), day(31), day(40)):
        run_worker(when)
        sent_by.append(len(sms.texts))

    assert sent_by == [0, 1, 1, 1, 2, 2, 2]
    assert "Your plan Home ends on 2 Apr 2031, 12:00." in sms.texts[0]
    assert messages(world) == [("expiring", "sent"), ("expired", "sent")]


def test_a_refund_that_brings_back_an_old_expiry_is_told(world, sms, run_worker):
    """They were last told that their plan runs for another month."""
    amina = customer(world)
    run_worker(day(30))
    with clock.fixed_at(day(40)):
        sale = world.activate(amina, amina.subscription.plan)
    run_worker(day(40))
    with clock.fixed_at(day(41)):
        refund(world.actor(), request_id="undo", activation_id=sale.id)
    run_worker(day(41))
    run_worker(day(42))

    assert [event for event, _status in messages(world)] == ["expired", "renewed", "expired"]


def test_the_refund_of_a_first_plan_is_told(world, sms, run_worker):
    amina = world.subscriber(phone=PHONE)
    ok(world.api().patch(f"users/{amina.id}/subscription", renewal_plan_id=world.plan().id))
    pay(world, amount=100_00, account=amina.username)
    run_worker()
    sale = Subscription.unscoped.get().activation
    with clock.fixed_at(day(1)):
        refund(world.actor(), request_id="undo", activation_id=sale.id)
    run_worker(day(1))
    run_worker(day(2))

    renewed, ended = sms.texts
    assert ("now runs until" in renewed, "has ended." in ended) == (True, True)


def test_a_plan_under_a_week_gets_no_warning(world, sms, run_worker):
    customer(world, duration=6)
    run_worker(day(4))
    run_worker(day(6))
    assert messages(world) == [("expired", "sent")]


@pytest.mark.parametrize(("balance", "warned"), [(100_00, False), (99_99, True)])
def test_nobody_is_warned_whom_renewal_will_cover(world, sms, run_worker, balance, warned):
    amina = customer(world)
    world.deposit(amina, balance, method="goodwill")
    ok(world.api().patch(f"users/{amina.id}/subscription", auto_renew=True))
    run_worker(day(28))
    assert messages(world) == [("expiring", "sent")] * warned


@pytest.mark.parametrize("switch", [{"reminders": False}, {"enabled": False}], ids=str)
def test_reminders_can_be_switched_off(world, sms, run_worker, switch):
    ok(world.api().patch(f"users/{customer(world).id}", **switch))
    run_worker(day(28))
    run_worker(day(30))
    assert messages(world) == []


def test_data_low_comes_once_for_each_quota(world, sms, run_worker):
    amina = customer(world, quota_bytes=10 * GIB)
    for used in (9 * GIB - 1, 9 * GIB, 9 * GIB + GIB // 2):
        use(amina, used)
        run_worker()
    assert ["You have 1 GiB of 10 GiB left" in text for text in sms.texts] == [True]

    ok(world.api().do(f"users/{amina.id}/extension", quota_bytes=10 * GIB))
    run_worker()
    use(amina, 19 * GIB)
    run_worker()
    assert messages(world) == [("data_low", "sent")] * 2


def test_reminders_wait_out_the_quiet_hours_but_receipts_do_not(world, sms, run_worker):
    with clock.fixed_at(day(0, 11)):
        amina = customer(world)  # whose plan ends at 23:00
    with clock.fixed_at(day(30, 11)):
        world.deposit(amina, 1_00)
    run_worker(day(30, 11))
    run_worker(day(31, -4) - timedelta(seconds=1))
    assert messages(world) == [("payment_short", "sent"), ("expired", "pending")]
    run_worker(day(31, -4))
    assert messages(world)[1] == ("expired", "sent")


def test_a_retry_does_not_slip_into_the_quiet_hours(world, sms, run_worker):
    customer(world)
    sms.will(503, 202)
    run_worker(day(28, 8))
    run_worker(day(28, 9))
    assert len(sms.texts) == 1
    ok(world.api().patch("tenant", quiet_until_hour=6))
    run_worker(day(29, -4))
    assert messages(world) == [("expiring", "sent")]


def test_a_reminder_that_became_untrue_overnight_is_dropped(world, sms, run_worker):
    amina = customer(world)
    run_worker(day(28, 12))
    with clock.fixed_at(day(28, 13)):
        ok(world.api().do(f"users/{amina.id}/extension", duration=10, duration_unit="days"))
    run_worker(day(29))
    assert (sms.texts, messages(world)) == ([], [("expiring", "dropped")])
    run_worker(day(38))
    assert messages(world)[1:] == [("expiring", "sent")]


def test_a_first_channel_says_nothing_of_the_past(world, gateway, run_worker):
    customer(world, duration=9)
    use(customer(world, quota_bytes=GIB), GIB)
    world.subscriber(5_00, phone=PHONE)
    pay(world)
    with clock.fixed_at(day(9, 1)):
        gateway.serve(world)
        ok(world.api().patch(f"managers/{world.owner.id}", phone=PHONE))
        run_worker()
    assert messages(world) == []


def test_an_import_says_nothing_of_the_past(world, sms, run_worker):
    world.plan(name="Home")
    file = f"username,phone,balance,plan,expires\namina,{PHONE},50,Home,2031-03-04\n".encode()
    with clock.fixed_at(day(2)):
        import_subscribers(world.actor(), file, options=Options())
        run_worker()
    assert Subscription.of(world.tenant).get().expires_at == day(1, 12)
    assert messages(world) == []


def test_a_restored_tenant_does_not_repeat_what_the_old_server_may_have_sent(
    world, sms, run_worker
):
    customer(world)
    with clock.fixed_at(day(28)):
        world.subscriber(5_00, phone=PHONE)
        series_opened.send(type(world.tenant), tenant=world.actor().tenant, previous_series=1)
        run_worker()
    assert (sms.texts, messages(world)) == ([], [("payment_received", "unknown")])
    run_worker(day(30))
    assert messages(world)[1:] == [("expired", "sent")]


def test_old_messages_go_but_no_reminder_is_made_again_for_it(world, sms, run_worker):
    use(customer(world, duration=24, duration_unit="months", quota_bytes=GIB), GIB - 1)
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    with clock.fixed_at(day(401)):
        prune_messages()
        remind_subscribers()
    assert list(Message.unscoped.values_list("event", "created_at")) == [("data_low", NOON)]


def test_more_reminders_take_no_more_queries(world, sms):
    def queries_for(count):
        for _ in range(count):
            customer(world, quota_bytes=GIB)
        with clock.fixed_at(day(28)), CaptureQueriesContext(connection) as made:
            remind_subscribers()
        return len(made)

    assert queries_for(1) == queries_for(5)
    assert len(messages(world)) == 6
