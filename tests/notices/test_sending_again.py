"""Once what held a message up is mended, the message goes, and the pages say so."""

from datetime import timedelta

from core import clock
from tests.notices.support import NOON, PHONE, Gateway, messages
from tests.support.api import ok, refusal
from tests.support.console import Operator, text_of
from tests.webhooks.receivers import hang_up

FAILING = "Messages are not getting through"


def later(**length):
    return NOON + timedelta(**length)


def home(world):
    return text_of(Operator(world.owner).open("index"))


def resend_latest(world, api=None):
    latest = max(row["id"] for row in world.api().results("messages"))
    return (api or world.api()).post(f"messages/{latest}/resend")


def test_a_test_sets_the_channels_status_and_frees_what_waited(world, gateway, run_worker):
    path = f"message-channels/{gateway.serve(world)['id']}"
    gateway.will(503, 202, 202, 503)
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    assert FAILING in home(world)

    ok(world.api().post(f"{path}/test", to=PHONE))
    assert FAILING not in home(world)
    run_worker()
    assert messages(world) == [("payment_received", "sent")]
    assert ok(world.api().get(path))["status"] == "in_use"

    ok(world.api().post(f"{path}/test", to=PHONE))
    assert ok(world.api().get(path))["status"] == "failing"


def test_home_says_nothing_of_a_failing_channel_that_was_replaced(world, sms, run_worker):
    sms.will(503)
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    replacement = Gateway()
    replacement.serve(world)
    replacement.stop()
    assert FAILING not in home(world)


def test_switching_a_channel_off_and_on_does_not_mend_it(world, gateway, run_worker):
    path = f"message-channels/{gateway.serve(world)['id']}"
    gateway.will(503)
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    for enabled in (False, True):
        ok(world.api().patch(path, enabled=enabled))
    assert FAILING in home(world)


def test_reminders_stop_waiting_when_quiet_hours_are_switched_off(world, sms, run_worker):
    world.activate(world.subscriber(phone=PHONE), world.plan(duration=12, duration_unit="hours"))
    run_worker(later(hours=13))
    assert messages(world) == [("expired", "pending")]
    ok(world.api().patch("tenant", quiet_from_hour=0, quiet_until_hour=0))
    run_worker(later(hours=13, seconds=10))
    assert messages(world) == [("expired", "sent")]


def test_a_message_goes_once_its_phone_is_mended(world, sms, run_worker):
    person = world.subscriber(5_00, phone="0722")
    run_worker()
    assert messages(world) == [("payment_received", "failed")]
    ok(world.api().patch(f"users/{person.id}", phone=PHONE))
    for minutes in (1, 2):
        run_worker(later(minutes=minutes))
    assert (len(sms.calls), messages(world)) == (1, [("payment_received", "sent")])


def test_an_old_message_goes_to_a_mended_phone_only_when_asked(world, sms, run_worker):
    person = world.subscriber(5_00, phone="0722")
    assert refusal(resend_latest(world)) == (422, "unreachable")
    page = Operator(world.owner).submit("message_resend", world.api().results("messages")[0]["id"])
    assert "Correct their phone or email first." in text_of(page)
    with clock.fixed_at(later(days=3)):
        ok(world.api().patch(f"users/{person.id}", phone=PHONE))
        run_worker()
        assert sms.calls == []
        for _twice in range(2):
            assert ok(resend_latest(world))["status"] == "pending"
        run_worker()
        assert refusal(resend_latest(world)) == (422, "cannot_resend")
    assert (len(sms.calls), messages(world)) == (1, [("payment_received", "sent")])


def test_a_cashier_is_warned_before_repeating_what_may_have_arrived(world, sms, run_worker):
    sms.will(hang_up, 202)
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    cashier = Operator(world.cashier)
    assert "Send again" in text_of(cashier.open("messages"))
    page = cashier.open("message_resend", world.api().results("messages")[0]["id"])
    assert "may have arrived" in text_of(page)
    cashier.fill(page)
    run_worker()
    assert (len(sms.calls), messages(world)) == (2, [("payment_received", "sent")])


def test_what_is_no_longer_true_is_not_sent_again(world, sms, run_worker):
    sms.will(hang_up)
    person, plan = world.subscriber(phone=PHONE), world.plan(duration=1, duration_unit="hours")
    world.activate(person, plan)
    with clock.fixed_at(later(hours=2)):
        run_worker()
        (reminder,) = world.api().results("messages")
        world.activate(person, plan)
        answer = world.api().post(f"messages/{reminder['id']}/resend")
    assert refusal(answer) == (422, "no_longer_true")


def test_all_that_failed_is_sent_again_but_not_what_may_have_arrived(world, sms, run_worker):
    sms.will(hang_up, 202)
    unknown = world.subscriber(5_00, phone=PHONE)
    run_worker()
    failed = world.subscriber(7_00, phone=PHONE)
    with clock.fixed_at(later(days=3)):
        run_worker()
        assert messages(world, failed) == [("payment_received", "failed")]
        assert [ok(world.api().post("messages/resend"))["resent"] for _ in range(2)] == [1, 0]
        run_worker()
    assert messages(world, failed) == [("payment_received", "sent")]
    assert messages(world, unknown) == [("payment_received", "unknown")]
