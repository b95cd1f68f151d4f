"""No value that a router can send is lost or altered on its way through a real FreeRADIUS."""

import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from activations.models import Subscription
from radius.models import Session
from tenants.models import Tenant
from tests.radius.freeradius import configure, reveals, running, serving
from tests.radius.router import report
from tests.support.node import Node, eventually

pytestmark = [pytest.mark.needs("freeradius"), pytest.mark.only_on("sqlite")]

USER_NAME, FRAMED_PROTOCOL, FILTER_ID, CLASS = 1, 7, 11, 25
VENDOR_SPECIFIC, CALLING_STATION_ID = 26, 31
NAS_IDENTIFIER, PROXY_STATE, ACCT_STATUS_TYPE, ACCT_SESSION_ID = 32, 33, 40, 44
ACCT_TERMINATE_CAUSE, NAS_PORT_ID, UNASSIGNED = 49, 87, 222

# Each is sent as a session's id and as its router's name.
TEXTS = [
    b"\xe9" * 253,
    b"\1" * 253,
    b'"' * 253,
    b"ends in \\",
    b"%{User-Name}",
    b"0x41",
    b"0xZ",
    b"a\n\n\tTimestamp = 1",
    "Tour n°1, `x` #".encode(),
]
# X-Radius reads none of these.
EXTRAS = [
    {NAS_PORT_ID: [b"\xe9" * 253]},
    {FILTER_ID: [b"\1" * 253] * 12},
    {FILTER_ID: [b"%d" % n for n in range(150)]},
    {CLASS: [b"x" * 253] * 12},
    {UNASSIGNED: [b"\0" * 253]},
    {VENDOR_SPECIFIC: [b"\0\0\0\x09\x01\xff"]},
    {PROXY_STATE: [b"\xe9" * 253] * 10},
]


@pytest.fixture
def amina(world):
    subscriber = world.subscriber(username="amina", password="secret")
    world.activate(subscriber, world.plan(devices=100))
    return subscriber


def stop(session_id, raw=None):
    """A Stop of 10 bytes. `raw` gives lists of bytes by an attribute's number."""
    packet = report("amina", "Stop", 1, 0, 10, Calling_Station_Id=None, NAS_Identifier=None)
    del packet["Acct-Session-Id"]
    return {**packet, ACCT_SESSION_ID: [session_id], **(raw or {})}


def stored_ids():
    return set(Session.unscoped.values_list("acct_session_id", flat=True))


def as_text(raw):
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def test_five_stops_behind_an_unprintable_name_are_stored(
    transactional_db, world, amina, listed, tmp_path
):
    node = Node.on_test_database()
    with serving(world.tenant, node.url, tmp_path) as listed.server:
        assert listed.account(stop(b"first", {NAS_IDENTIFIER: [b"\xe9" * 253]}))
        assert all(listed.account(stop(b"%d" % n)) for n in range(5))
        with node:
            eventually(lambda: not listed.server.spooled)

    assert stored_ids() == {"first", *"01234"}
    assert Subscription.unscoped.get().used_bytes == 60


@pytest.mark.parametrize("is_spooled", [False, True], ids=["direct", "spooled"])
def test_every_report_is_stored_as_it_was_sent(
    live_server, world, amina, listed, tmp_path, is_spooled
):
    packets = [stop(text, {NAS_IDENTIFIER: [text]}) for text in TEXTS]
    packets += [stop(b"extra %d" % n, extra) for n, extra in enumerate(EXTRAS)]
    longest = {n: [b"\1" * 253] for n in (NAS_IDENTIFIER, CALLING_STATION_ID)}
    packets += [stop(b"\2" * 253, longest), stop(b"nobody's", {USER_NAME: [b"\xe9" * 253]})]
    with serving(world.tenant, live_server.url, tmp_path) as listed.server:
        Tenant.objects.update(paused=is_spooled)
        assert all(listed.account(packet) for packet in [*packets, stop(b"last")])
        Tenant.objects.update(paused=False)
        eventually(lambda: not listed.server.spooled, seconds=30)

    names = dict(Session.unscoped.values_list("acct_session_id", "router_name"))
    assert [names.get(as_text(text)) for text in TEXTS] == [as_text(text) for text in TEXTS]
    assert (len(names), Subscription.unscoped.get().used_bytes) == (len(packets), 10 * len(packets))


def test_every_value_that_freeradius_has_a_word_for_comes_out_of_the_spool(
    live_server, world, amina, listed, tmp_path
):
    files = Path("/usr/share/freeradius").glob("dictionary*")
    text = "\n".join(file.read_text(errors="replace") for file in files)
    named = {"Framed-Protocol": FRAMED_PROTOCOL, "Acct-Terminate-Cause": ACCT_TERMINATE_CAUSE}
    named["Acct-Status-Type"] = ACCT_STATUS_TYPE
    values = set(re.findall(rf"^VALUE\s+({'|'.join(named)})\s+\S+\s+(\d+)\b", text, re.M))
    values |= {(name, 2**32 - 1) for name in named}
    with serving(world.tenant, live_server.url, tmp_path) as listed.server:
        Tenant.objects.update(paused=True)
        for name, value in values:
            assert listed.account(stop(b"some", {named[name]: [int(value).to_bytes(4)]}))
        assert listed.account(stop(b"last"))
        Tenant.objects.update(paused=False)
        eventually(lambda: not listed.server.spooled, seconds=60)

    assert (len(values) > 50, stored_ids()) == (True, {"some", "last"})


def test_login_is_answered_whatever_else_it_carries(live_server, world, amina, listed, tmp_path):
    world.activate(world.subscriber(username="0x41", password="0x42"), world.plan())
    extras = EXTRAS + [{NAS_IDENTIFIER: [text], CALLING_STATION_ID: [text]} for text in TEXTS]
    with serving(world.tenant, live_server.url, tmp_path) as listed.server:
        replies = [listed.login("amina", "secret", more=extra, tries=1) for extra in extras]
        replies.append(listed.login("0x41", "0x42", more={USER_NAME: [b"0x41"]}, tries=1))

    assert [reply and reply.accepted for reply in replies] == [True] * len(replies)


def test_vouchers_code_stays_out_of_the_spool_behind_another_class(
    live_server, world, listed, tmp_path
):
    code = world.card(plan=world.plan(), login=True).code
    with serving(world.tenant, live_server.url, tmp_path) as listed.server:
        classes = {CLASS: [b"a proxy's", listed.login(code, code)["Class"]]}
        Tenant.objects.update(paused=True)
        assert listed.account({**report(code, "Stop", 1, 0, 10), **classes})
        spooled = listed.server.spooled
        Tenant.objects.update(paused=False)
        eventually(lambda: not listed.server.spooled)

    assert (reveals(spooled, code), Subscription.unscoped.get().used_bytes) == (False, 10)


@pytest.mark.parametrize("status", [400, 502])
def test_error_page_of_a_proxy_loses_nothing(live_server, world, amina, listed, tmp_path, status):
    calls = []

    class Proxy(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            page = b"<p>Something went wrong.</p>" * 100
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", len(page))
            self.end_headers()
            self.wfile.write(page)
            calls.append(self.headers["X-FreeRADIUS-Server"])

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        Thread(target=proxy.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_port}"
        with serving(world.tenant, url, tmp_path) as listed.server:
            assert all(listed.account(stop(b"%d" % n)) for n in range(3))
            eventually(lambda: calls.count("xradius-spool") > 1 or not listed.server.spooled)
        proxy.shutdown()
    with serving(world.tenant, live_server.url, tmp_path) as server:
        eventually(lambda: not server.spooled)

    assert stored_ids() == {*"012"}


def test_spool_that_an_older_configuration_wrote_is_sent_on(live_server, world, amina, tmp_path):
    server = configure(world.tenant, live_server.url, tmp_path)
    (tmp_path / "spool").mkdir()
    (tmp_path / "spool" / "detail-2026010100").write_text(
        'Thu Jan  1 00:00:00 2026\n\tUser-Name = "amina"\n\tAcct-Status-Type = Stop\n'
        '\tAcct-Session-Id = "older"\n\tTmp-String-0 = "127.0.0.1"\n\tTimestamp = 1767225600\n\n'
    )
    with running(server):
        eventually(lambda: not server.spooled)

    assert stored_ids() == {"older"}
