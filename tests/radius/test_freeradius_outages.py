"""A real FreeRADIUS, while X-Radius is down, slow or not who it should be."""

import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from activations.models import Subscription
from radius.models import Session
from tenants.models import Tenant
from tests.radius.freeradius import serving
from tests.radius.router import GIB, report
from tests.support.node import Node, eventually

pytestmark = [pytest.mark.needs("freeradius"), pytest.mark.only_on("sqlite")]

ONCE = {"tries": 1, "wait_seconds": 1.5}


def test_logins_go_unanswered_and_accounting_waits_while_x_radius_is_down(
    transactional_db, world, listed, tmp_path
):
    amina, node = world.subscriber(username="amina", password="secret"), Node.on_test_database()
    world.activate(amina, world.plan())
    with serving(world.tenant, node.url, tmp_path) as listed.server:
        slow_clock = {"Event_Timestamp": int(time.time()) - 3 * 3600}
        assert listed.account(report("amina", "Start", **slow_clock))
        stop = report("amina", "Stop", 1, 5, 5 * GIB, NAS_Port_Id=b"\xff", **slow_clock)
        assert listed.account(stop)
        assert listed.login("amina", "secret", **ONCE) is None
        with node:
            eventually(lambda: Session.unscoped.exclude(ended_at=None).exists())
            assert listed.login("amina", "secret").accepted

    assert Subscription.unscoped.get().used_bytes == 5 * GIB + 5
    assert Session.unscoped.get().ended_at.timestamp() > time.time() - 3600


def test_login_that_got_no_answer_is_answered_when_it_is_sent_again(
    live_server, world, listed, tmp_path
):
    world.activate(world.subscriber(username="amina", password="secret"), world.plan())
    with (
        serving(world.tenant, live_server.url, tmp_path) as listed.server,
        ThreadPoolExecutor() as pool,
    ):
        Tenant.objects.update(paused=True)
        reply = pool.submit(listed.login, "amina", "secret", tries=5, wait_seconds=3)
        eventually(lambda: "xradius: ERROR" in listed.server.log)
        Tenant.objects.update(paused=False)

        assert reply.result().accepted


def test_every_packet_reaches_the_spool_while_x_radius_hangs(world, listed, tmp_path):
    once = {"tries": 1, "wait_seconds": 20}

    def send(number):
        if number % 3:
            return listed.account(report("amina", "Start", Acct_Session_Id=f"s{number}"), **once)
        return listed.login("amina", "secret", tries=1, wait_seconds=0.01) is None

    with socket.create_server(("127.0.0.1", 0), backlog=1000) as never_answers:
        url = f"http://127.0.0.1:{never_answers.getsockname()[1]}"
        with serving(world.tenant, url, tmp_path) as listed.server, ThreadPoolExecutor(450) as pool:
            sent = [(pool.submit(send, number), time.sleep(0.002))[0] for number in range(600)]
            unacknowledged = sum(not one.result() for one in sent)

            assert (unacknowledged, listed.server.spooled.count("Acct-Status-Type")) == (0, 400)


@pytest.mark.needs("openssl")
def test_token_is_not_sent_to_a_server_with_an_untrusted_certificate(world, listed, tmp_path):
    pem, heard = tmp_path / "self-signed.pem", []
    self_sign = ["openssl", "req", "-x509", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run([*self_sign, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    handshakes = []
    tls.sni_callback = lambda *_details: handshakes.append(True)

    class Listener(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(self.headers["Authorization"])

    with ThreadingHTTPServer(("127.0.0.1", 0), Listener) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        with serving(world.tenant, url, tmp_path) as listed.server:
            assert listed.account(report("amina", "Start"))
            assert "Start" in listed.server.spooled
        server.shutdown()

    assert (bool(handshakes), heard) == (True, [])
