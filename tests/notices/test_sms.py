"""SMS through Kannel and through apprise, each against a stand-in on loopback."""

from dataclasses import replace
from datetime import timedelta
from urllib.parse import unquote_plus, urlsplit

import pytest
import requests

from notices.gateways import HOSTED
from notices.models import Message
from notices.sending import MessageCourier
from notices.sms import sms_count
from tests.notices.support import NOON, PHONE, Gateway, messages
from tests.support.api import ok, refusal
from tests.webhooks.receivers import answer, hang_up, talk

SID = "AC" + "0" * 32
HOSTED_URLS = {
    "atalk": "atalk://isp@atsk_0123abcd?from=ISP",
    "twilio": f"twilio://{SID}:{'f' * 32}@+12025550123",
    "vonage": "vonage://abcd1234:secret5678@+12025550123",
    "plivo": f"plivo://{'M' * 20}@{'t' * 40}/+12025550123",
    "telnyx": "telnyx://KEY0123abcd@+12025550123",
}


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


@pytest.fixture
def hosted(gateway, monkeypatch):
    """Turns every hosted gateway's calls to the stand-in, and notes the hosts that were meant."""
    meant, request = [], requests.Session.request

    def redirected(session, method, url, **options):
        meant.append(urlsplit(url).hostname)
        session.trust_env = False
        return request(session, method, f"http://127.0.0.1:{gateway.port}/", **options)

    monkeypatch.setattr(requests.Session, "request", redirected)
    real = dict(HOSTED)
    for scheme, known in real.items():
        monkeypatch.setitem(HOSTED, scheme, replace(known, host="127.0.0.1", port=gateway.port))
    return lambda scheme: meant == [real[scheme].host]


@pytest.mark.parametrize("scheme", HOSTED)
def test_each_hosted_gateway_gets_one_call_at_its_own_host(
    world, gateway, hosted, run_worker, scheme
):
    body = b'{"messages": [{"status": "0"}]}'
    gateway.will(talk(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)))
    ok(world.api().post("message-channels", kind="sms", url=HOSTED_URLS[scheme]))
    world.subscriber(5_00, phone=PHONE)
    run_worker()

    [request] = gateway.requests
    sent = unquote_plus(request.body.decode())
    assert ("254722000111" in sent, "We received USD 5.00." in sent) == (True, True)
    assert hosted(scheme)
    assert messages(world) == [("payment_received", "sent")]


def test_a_hosted_gateways_redirect_is_not_followed_nor_the_sms_repeated(
    world, gateway, hosted, run_worker
):
    gateway.will(answer(307, Location=f"http://127.0.0.1:{gateway.port}/elsewhere"), 200)
    ok(world.api().post("message-channels", kind="sms", url=HOSTED_URLS["atalk"]))
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    run_worker(later(60))
    assert (len(gateway.requests), messages(world)) == (1, [("payment_received", "unknown")])


def test_a_message_waits_while_a_hosted_gateway_is_out_of_reach(world, run_worker):
    ok(world.api().post("message-channels", kind="sms", url=HOSTED_URLS["twilio"]))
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
