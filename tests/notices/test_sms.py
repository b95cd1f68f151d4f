"""Sending SMS at most once, against a stand-in for Kannel on loopback."""

from datetime import timedelta

import pytest

from notices.models import Message
from notices.sending import MessageCourier
from notices.sms import sms_count
from tests.notices.support import NOON, PHONE, Gateway, messages
from tests.support.api import ok, refusal
from tests.webhooks.receivers import hang_up


def later(minutes):
    return NOON + timedelta(minutes=minutes)


@pytest.mark.parametrize(
    ("reply", "calls", "status"),
    [(503, 2, "sent"), (403, 2, "sent"), (504, 1, "unknown"), (hang_up, 1, "unknown")],
    ids=["busy", "wrong password", "proxy gave up", "hung up"],
)
def test_only_what_is_known_not_to_have_gone_is_tried_again(
    world, sms, run_worker, reply, calls, status
):
    sms.will(reply, 202)
    world.subscriber(5_00, phone=PHONE)
    for minutes in (0, 1, 60):
        run_worker(later(minutes))
    assert (len(sms.calls), messages(world)) == (calls, [("payment_received", status)])


def test_a_message_in_flight_when_its_worker_died_is_not_sent_again(world, sms, run_worker):
    world.subscriber(5_00, phone=PHONE)
    dying = MessageCourier()
    dying._start_due()
    dying.close()
    run_worker(later(1))
    assert (len(sms.calls), messages(world)) == (1, [("payment_received", "unknown")])


def test_messages_wait_for_a_dead_gateway_and_go_by_its_replacement(world, gateway, run_worker):
    dead = Gateway()
    dead.serve(world)
    dead.stop()
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    assert messages(world) == [("payment_received", "pending")]
    assert world.api().results("message-channels")[0]["failing_since"]

    gateway.serve(world)
    run_worker()
    assert (len(gateway.calls), messages(world)) == (1, [("payment_received", "sent")])


def test_what_waited_when_the_only_channel_was_disabled_is_never_sent(world, gateway, run_worker):
    path = f"message-channels/{gateway.serve(world)['id']}"
    world.subscriber(5_00, phone=PHONE)
    ok(world.api().patch(path, enabled=False))
    run_worker()
    ok(world.api().patch(path, enabled=True))
    run_worker(later(5))
    assert (gateway.calls, messages(world)) == ([], [("payment_received", "dropped")])


def test_a_gateway_on_a_private_address_is_not_called_unless_listed(
    world, sms, run_worker, settings
):
    settings.WEBHOOK_ALLOWED_HOSTS = []
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    assert sms.connections == 0
    assert "no public address" in world.api().results("messages")[0]["last_error"]


def test_a_message_waits_while_a_hosted_gateway_is_out_of_reach(world, run_worker):
    ok(world.api().post("message-channels", kind="sms", url="twilio://AC01:token@MjiNet"))
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    assert messages(world) == [("payment_received", "pending")]


@pytest.mark.parametrize(
    "url",
    [
        *(
            "json://127.0.0.1/hook",
            "syslog://",
            "https://gateway.invalid/",
            "twilio://",
            "kannel://",
        ),
        "smtp://mail.invalid?from=a@isp.example",
        "atalk://isp@key/+254700000000",  # which would get a copy of every message
        "atalk://isp@key?to=%2B254700000000",
        "atalk://isp@key?verify=no",
        "kannel://isp:pass@gateway.invalid?dlr-url=http://elsewhere.invalid/",
        "kannel://isp:pass@gateway.invalid:99999",
        "twilio://AC01:token@ANameThatIsTooLong",
        "twilio://AC01%2F..:token@MjiNet",
        "vonage://key@MjiNet",
        "telnyx://KEY01@MjiNet",  # a name needs its profile
    ],
)
def test_only_an_sms_gateways_url_is_taken(world, url):
    response = world.api().post("message-channels", kind="sms", url=url)
    assert (refusal(response)[0], list(response.json()["details"]["fields"])) == (400, ["url"])


@pytest.mark.parametrize(
    ("text", "count"),
    [
        *(("a" * 160, 1), ("a" * 161, 2), ("é" * 306, 2), ("a" * 307, 3)),
        *(("€" * 80, 1), ("€" * 81, 2), ("a" * 152 + "€" + "a" * 152, 3)),
        *(("ó" + "a" * 69, 1), ("م" * 71, 2), ("م" * 135, 3), ("😀" * 36, 2)),
    ],
    ids=range(11),
)
def test_sms_are_counted_as_the_networks_count_them(text, count):
    assert sms_count(text) == count


def test_a_message_that_cannot_be_worded_fails_and_holds_up_no_other(
    world, sms, run_worker, caplog
):
    damaged = world.subscriber(5_00, phone=PHONE)
    Message.of(world.tenant).update(template="no_such_text", text="?")
    other = world.subscriber(7_00, phone=PHONE)
    run_worker()
    assert messages(world, damaged) == [("payment_received", "failed")]
    assert messages(world, other) == [("payment_received", "sent")]
    assert "could not be worded" in caplog.text
