"""radclient, a real FreeRADIUS with the printed configuration, and a real X-Radius."""

import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from activations.models import Subscription
from radius.access import Obstacle
from radius.models import Session
from tests.radius.freeradius import serving
from tests.radius.router import GIB, LAPTOP, PHONE, report
from tests.support.api import key
from tests.support.node import Node, eventually
from tests.support.world import World

pytestmark = pytest.mark.needs("freeradius", "radclient", "smbencrypt")

METHODS = ["pap", "chap", "mschapv2"]
AWKWARD_PASSWORDS = {
    " %{User-Name} `x` ": METHODS,
    "x" * 128: METHODS,
    "pässwörd€": METHODS,
    "🔑": ["pap", "chap"],  # FreeRADIUS does MS-CHAP in UCS-2
    'a\\nb\\\\c"d\\': ["pap", "mschapv2"],  # radclient unescapes a CHAP password twice
}


@pytest.fixture
def router(node, world, tmp_path):
    with serving(world.tenant, node.url, tmp_path) as radclient:
        yield radclient


def customer(world, username, password="secret", **details):
    subscriber = world.subscriber(username=username, password=password)
    world.activate(subscriber, world.plan(**details))
    return subscriber


def used(subscriber):
    return Subscription.unscoped.get(subscriber=subscriber).used_bytes


def logins(router, attempts):
    """All at once, since FreeRADIUS holds each rejection back for a second."""
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda attempt: router.login(*attempt), attempts))


def test_card_opens_the_network_quota_closes_it_and_renewal_opens_it_again(node, world, router):
    plan = world.plan(quota_bytes=5 * GIB, upload_kbps=512, download_kbps=2048)
    amina = world.subscriber(username="amina", password="a%lb", balance=plan.price)
    api = node.client(world.token())
    assert router.login("amina", "a%lb").refusal == Obstacle.NO_PLAN.value

    redemption = {"request_id": key(), "code": world.card(plan=plan).code, "user_id": amina.id}
    api.post("/api/v1/cards/redeem", json=redemption).raise_for_status()
    for method in METHODS:
        reply = router.login("amina", "a%lb", method, Calling_Station_Id=PHONE)
        assert reply.accepted
        assert reply.attributes.items() >= {
            ("Session-Timeout", "86400"),
            ("Acct-Interim-Interval", "300"),
            ("Mikrotik-Rate-Limit", "512k/2048k"),
            ("WISPr-Bandwidth-Max-Up", "512000"),
            ("WISPr-Bandwidth-Max-Down", "2048000"),
            ("Mikrotik-Total-Limit", str(GIB)),
            ("Mikrotik-Total-Limit-Gigawords", "1"),
        }
    assert {"MS-CHAP2-Success", "MS-MPPE-Send-Key", "Message-Authenticator"} <= {*reply.attributes}

    first = {"Class": reply.attributes["Class"]}
    router.account(report("amina", "Start", **first))
    second_device = router.login("amina", "a%lb", Calling_Station_Id=LAPTOP)
    assert second_device.refusal == Obstacle.DEVICES.value
    for _ in range(2):
        router.account(report("amina", "Stop", 1, 7, 4 * GIB + 1, **first))
    reply = router.login("amina", "a%lb")
    assert reply.quota_bytes == GIB - 8

    second = {"Class": reply.attributes["Class"]}  # under the same session id
    router.account(report("amina", "Stop", 1, 0, GIB - 8, **second))
    assert router.login("amina", "a%lb").refusal == Obstacle.NO_QUOTA.value

    renewal = {"request_id": key(), "plan_id": plan.id}
    api.post(f"/api/v1/users/{amina.id}/activation", json=renewal).raise_for_status()
    router.account(report("amina", "Stop", 1, 0, GIB, **second))
    assert router.login("amina", "a%lb").quota_bytes == 5 * GIB


@pytest.mark.only_on("sqlite")
def test_only_the_right_password_of_the_right_subscriber_admits(world, router):
    abroad = World()
    customer(abroad, "amina", "theirs")
    customer(abroad, "stranger")
    customer(world, "amina", "ours", quota_bytes=GIB, upload_kbps=1, download_kbps=1)
    customer(world, "blank", "")
    world.api().patch(f"users/{customer(world, 'banned').id}", enabled=False)
    wrong = [("amina", "Ours"), ("amina", ""), ("amina", "theirs"), ("stranger", "secret")]
    attempts = [(*pair, method) for pair in [*wrong, ("blank", "")] for method in METHODS]

    for reply in logins(router, [*attempts, ("amina", "", "none")]):
        assert reply.refusal == Obstacle.NO_LOGIN.value
        assert {*reply.attributes} <= {"Reply-Message", "Message-Authenticator", "MS-CHAP-Error"}
    for reply in logins(router, [("banned", "secret", method) for method in METHODS]):
        assert reply.refusal == Obstacle.DISABLED.value

    # Text stays text, on its way through FreeRADIUS in either direction.
    for n, (password, methods) in enumerate(AWKWARD_PASSWORDS.items()):
        customer(world, f"José {n}@isp", password)
        replies = logins(router, [(f"josé {n}@isp", password, method) for method in methods])
        assert [reply.code for reply in replies] == ["Access-Accept"] * len(methods), password
    assert router.login("amina", "ours", NAS_Identifier="Tour n\udcb01").accepted  # in Latin-1


@pytest.mark.only_on("sqlite")
def test_accounting_waits_on_disk_while_x_radius_is_down(transactional_db, world, tmp_path):
    amina, node = customer(world, "amina"), Node.on_test_database()
    with serving(world.tenant, node.url, tmp_path) as router:
        assert "Try again" in router.login("amina", "secret").refusal
        router.account(report("amina", "Start"))
        router.account(report("amina", "Stop", 1, 5, 5 * GIB, NAS_Port_Id="\udcff"))
        sent_at = time.time()
        with node:
            eventually(lambda: used(amina))
            assert router.login("amina", "secret").accepted

            # With no Acct-Delay-Time, the router's clock dates a packet, unless it is far out.
            for name, stamp in ("late", int(sent_at) - 3600), ("1970", 100):
                router.account(report("amina", "Stop", Acct_Session_Id=name, Event_Timestamp=stamp))

    ends = {s.acct_session_id: s.ended_at.timestamp() for s in Session.of(world.tenant)}
    assert used(amina) == 5 * GIB + 5
    assert ends["late"] < sent_at - 3000 < ends["81000001"] < ends["1970"]


@pytest.mark.only_on("sqlite")
@pytest.mark.needs("openssl")
def test_token_is_not_sent_to_a_server_with_an_untrusted_certificate(world, tmp_path):
    pem, heard = tmp_path / "self-signed.pem", []
    self_sign = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*self_sign, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)

    class Listener(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(self.headers["Authorization"])

    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        with serving(world.tenant, f"https://127.0.0.1:{server.server_port}", tmp_path) as router:
            refusal = router.login("amina", "secret").refusal
        server.shutdown()

    assert (heard, "Try again" in refusal) == ([], True)
    assert "certificate" in (tmp_path / "log").read_text()
