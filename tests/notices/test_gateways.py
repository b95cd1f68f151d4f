"""Each gateway is asked as its maker says, and its answers are read as its maker means them."""

import asyncio
import json
from base64 import b64encode
from datetime import timedelta
from urllib.parse import parse_qsl

import pytest

from demo.standins.kannel import KannelStandIn
from notices.gateways import send_sms
from tests.notices import gateway_replies as replies
from tests.notices.gateway_replies import africas_talking, telnyx, twilio, vonage
from tests.notices.support import NOON, PHONE, messages
from tests.support.api import ok
from tests.webhooks.receivers import answer

TO, ARABIC = "+254722000111", "استلمنا"
SID, AUTH_ID, TOKEN = "AC" + "0" * 32, "M" * 20, "f" * 32
URLS = {
    "atalk": "atalk://isp@atsk_0123abcD?from=ISP",
    "twilio": f"twilio://{SID}:{TOKEN}@+12025550123",
    "vonage": "vonage://abcd1234:secret5678@+12025550123",
    "plivo": f"plivo://{AUTH_ID}@{TOKEN}/+12025550123",
    "telnyx": "telnyx://KEY0123abcd@+12025550123",
    "kannel": "kannel://isp:pass@kannel.example?from=ISP",
}


@pytest.fixture
def hosts(gateway, monkeypatch):
    """Turns every call to the stand-in, and lists where each was meant to go."""
    meant = []

    async def connect(host, port, _allowed_hosts, *, tls=False):
        meant.append((host, port, tls))
        return await asyncio.open_connection("127.0.0.1", gateway.port)

    monkeypatch.setattr("webhooks.outbound.connect", connect)
    return meant


def saying(status, content):
    body = (content if isinstance(content, str) else json.dumps(content)).encode()

    def reply(handler):
        answer(status, Content_Length=str(len(body)))(handler)
        handler.wfile.write(body)

    return reply


def send(url, text="Hello"):
    return asyncio.run(send_sms(url, TO, text, ["127.0.0.1"]))


def fields_of(request):
    body = request.body.decode()
    return json.loads(body) if body.startswith("{") else dict(parse_qsl(body))


def basic(user, password):
    return {"Authorization": "Basic " + b64encode(f"{user}:{password}".encode()).decode()}


@pytest.mark.parametrize(
    ("scheme", "address", "login", "fields"),
    [
        (
            "atalk",
            "api.africastalking.com/version1/messaging",
            {"apiKey": "atsk_0123abcD", "Accept": "application/json"},
            {"username": "isp", "from": "ISP", "to": TO, "message": ARABIC},
        ),
        (
            "twilio",
            f"api.twilio.com/2010-04-01/Accounts/{SID}/Messages.json",
            basic(SID, TOKEN),
            {"From": "+12025550123", "To": TO, "Body": ARABIC},
        ),
        (
            "vonage",
            "rest.nexmo.com/sms/json",
            basic("abcd1234", "secret5678"),
            {"from": "12025550123", "to": TO[1:], "text": ARABIC, "type": "unicode"},
        ),
        (
            "plivo",
            f"api.plivo.com/v1/Account/{AUTH_ID}/Message/",
            basic(AUTH_ID, TOKEN),
            {"src": "+12025550123", "dst": TO, "text": ARABIC},
        ),
        (
            "telnyx",
            "api.telnyx.com/v2/messages",
            {"Authorization": "Bearer KEY0123abcd"},
            {"from": "+12025550123", "to": TO, "text": ARABIC},
        ),
    ],
    ids=list(URLS)[:5],
)
def test_each_hosted_gateway_is_asked_as_its_makers_library_asks(
    gateway, hosts, scheme, address, login, fields
):
    send(URLS[scheme], ARABIC)
    (request,) = gateway.requests
    assert fields_of(request) == fields
    ((host, port, tls),) = hosts
    assert (host + request.path, port, tls) == (address, 443, True)
    assert login.items() <= request.headers.items()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (f"twilio://{SID}:{TOKEN}@Mji%20Net", {"From": "Mji Net"}),
        (f"twilio://{SID}:{TOKEN}@12025550123", {"From": "+12025550123"}),
        (f"twilio://{SID}:{TOKEN}@40404", {"From": "40404"}),
        (f"twilio://{SID}:{TOKEN}@MG{TOKEN}", {"MessagingServiceSid": f"MG{TOKEN}", "From": None}),
        ("vonage://abcd1234:secret5678@MjiNet", {"from": "MjiNet", "type": "text"}),
        (f"plivo://{AUTH_ID}@{TOKEN}/MjiNet", {"src": "MjiNet"}),
        ("telnyx://KEY01@MjiNet?profile=4001", {"from": "MjiNet", "messaging_profile_id": "4001"}),
        ("atalk://isp@key", {"from": None}),
    ],
    ids=range(8),
)
def test_a_sender_may_be_a_name(world, gateway, hosts, url, expected):
    ok(world.api().post("message-channels", kind="sms", url=url))
    send(url)
    sent = fields_of(gateway.requests[0])
    assert {name: sent.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("scheme", "reply", "outcome", "words"),
    [
        ("atalk", africas_talking(101, "Success"), "sent", ""),
        ("atalk", africas_talking(405, "InsufficientBalance"), "retry", "no balance"),
        ("atalk", africas_talking(403, "InvalidPhoneNumber"), "failed", "this number"),
        ("atalk", africas_talking(406, "UserInBlacklist"), "failed", "blocked"),
        ("atalk", africas_talking(501, "GatewayError"), "unknown", "501"),
        ("atalk", replies.AFRICAS_TALKING_BAD_SENDER, "retry", "sender"),
        ("atalk", replies.AFRICAS_TALKING_BAD_KEY, "retry", "login"),
        ("vonage", vonage(("0", ""), ("0", "")), "sent", ""),
        ("vonage", vonage(("9", "Partner Quota Violation")), "retry", "no balance"),
        ("vonage", vonage(("1", "Throttled")), "retry", "busy"),
        ("vonage", vonage(("7", "Number barred.")), "failed", "blocked"),
        ("vonage", vonage(("15", "Invalid Sender Address")), "retry", "sender"),
        ("vonage", vonage(("0", ""), ("1", "Throttled")), "unknown", "part"),
        ("twilio", replies.TWILIO_QUEUED, "sent", ""),
        ("twilio", twilio(400, 21211), "failed", "this number"),
        ("twilio", twilio(401, 20003), "retry", "login"),
        ("twilio", twilio(400, 21606), "retry", "sender"),
        ("twilio", twilio(400, 21408), "retry", "21408"),
        ("twilio", twilio(500, 20500), "unknown", "500"),
        ("plivo", replies.PLIVO_QUEUED, "sent", ""),
        ("plivo", replies.PLIVO_BAD_LOGIN, "retry", "login"),
        ("plivo", replies.PLIVO_TOO_FAST, "retry", "busy"),
        ("telnyx", replies.TELNYX_QUEUED, "sent", ""),
        ("telnyx", telnyx(400, "40310", "Invalid 'to' address"), "failed", "this number"),
        ("telnyx", telnyx(403, "20100", "Insufficient Funds"), "retry", "no balance"),
        ("kannel", replies.KANNEL_ACCEPTED, "sent", ""),
        ("kannel", replies.KANNEL_QUEUED, "sent", ""),
        ("kannel", replies.KANNEL_BAD_LOGIN, "retry", "login"),
        ("kannel", replies.KANNEL_NO_SENDER, "retry", "sender"),
        ("kannel", replies.KANNEL_BUSY, "retry", "busy"),
        ("kannel", replies.KANNEL_NO_ROUTE, "failed", "this number"),
        *((scheme, (200, "<h1>Welcome</h1>"), "unknown", "not understood") for scheme in URLS),
        *((scheme, (200, [1]), "unknown", "not understood") for scheme in ("atalk", "vonage")),
    ],
)
def test_an_answer_is_read_as_its_maker_means_it(gateway, hosts, scheme, reply, outcome, words):
    gateway.will(saying(*reply))
    attempt = send(URLS[scheme])
    failure = "unknown" if attempt.maybe_arrived else "failed" if attempt.final else "retry"
    assert (failure if attempt.error else "sent") == outcome
    assert words in attempt.error


def test_with_no_balance_a_message_waits_and_the_owner_is_shown_why(
    world, gateway, hosts, run_worker
):
    no_balance, sent = africas_talking(405, "InsufficientBalance"), africas_talking(101, "Success")
    gateway.will(saying(*no_balance), saying(*sent))
    ok(world.api().post("message-channels", kind="sms", url=URLS["atalk"]))
    world.subscriber(5_00, phone=PHONE)
    run_worker()
    assert messages(world) == [("payment_received", "pending")]
    assert "no balance" in world.api().results("message-channels")[0]["last_error"]
    run_worker(NOON + timedelta(minutes=1))
    assert messages(world) == [("payment_received", "sent")]


def test_a_redirect_is_not_followed(gateway, hosts):
    gateway.will(answer(307, Location=f"http://127.0.0.1:{gateway.port}/elsewhere"), 200)
    assert send(URLS["atalk"]).maybe_arrived
    assert len(gateway.requests) == 1


@pytest.mark.parametrize(
    ("login", "options", "words"),
    [
        ("demo:demo", "?from=ISP", ""),
        ("demo:wrong", "?from=ISP", "login"),
        ("demo:demo", "", "sender"),
    ],
)
def test_the_demos_kannel_refuses_what_kannel_refuses(login, options, words):
    with KannelStandIn() as kannel:
        attempt = send(kannel.url.replace("http://", f"kannel://{login}@") + options)
    assert bool(attempt.error) == bool(words)
    assert words in attempt.error
