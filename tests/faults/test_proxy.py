import socket
import socketserver
import threading

import pytest

from faults.programs import HOST, wait_until
from faults.proxy import Fate, Proxy

pytestmark = pytest.mark.only_on("sqlite")


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        while data := self.request.recv(100):
            self.server.heard.append(data)
            self.request.sendall(data)


@pytest.fixture
def echo():
    with socketserver.ThreadingTCPServer((HOST, 0), Echo) as server:
        server.heard, server.port = [], server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def ask(proxy, request, timeout=30):
    with socket.create_connection((HOST, proxy.port), timeout) as connection:
        connection.sendall(request)
        return connection.recv(100)


def test_dropped_request_is_never_heard_but_one_whose_reply_is_dropped_is(echo):
    with Proxy(echo.port) as proxy:
        proxy.script(Fate.DROP_REQUEST, Fate.DROP_REPLY)
        assert [ask(proxy, word) for word in (b"one", b"two", b"three")] == [b"", b"", b"three"]
    assert echo.heard == [b"two", b"three"]


def test_delayed_request_arrives_after_its_sender_gave_up(echo):
    with Proxy(echo.port, odds={Fate.DELAY_REQUEST: 1}, delay_seconds=0.5) as proxy:
        with pytest.raises(TimeoutError):
            ask(proxy, b"late", timeout=0.001)
        wait_until(lambda: echo.heard, "the late copy")
    assert echo.heard == [b"late"]


def test_only_matching_requests_are_harmed(echo):
    with Proxy(echo.port, odds={Fate.DROP_REPLY: 1}, only=b"COMMIT") as proxy:
        assert [ask(proxy, b"BEGIN"), ask(proxy, b"COMMIT")] == [b"BEGIN", b""]


def test_seed_decides_the_fates(echo):
    def replies(seed):
        with Proxy(echo.port, seed=seed, odds={Fate.DROP_REPLY: 0.5}) as proxy:
            return [ask(proxy, b"x") for _ in range(20)]

    assert replies(1) == replies(1) != replies(2)
