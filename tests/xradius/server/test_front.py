"""One real node, and callers whose links are slow or whose requests are odd."""

import os
import re
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from faults.programs import HOST, free_port, process_tree
from tests.support.node import MANAGE, Node, eventually

pytestmark = pytest.mark.only_on("sqlite")

MIB = 2**20
# Middleware, as a deployer would add it, that serves a download of any size.
DOWNLOADS = """
from django.http import StreamingHttpResponse

def downloads(get_response):
    def handle(request):
        if request.path != "/api/download":
            return get_response(request)
        count = int(request.GET["mib"])
        pieces = (bytes([number % 256]) * 2**20 for number in range(count))
        return StreamingHttpResponse(pieces, headers={"Content-Length": count * 2**20})
    return handle
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("front"), free_port()
    (folder / "deployer.py").write_text(DOWNLOADS)
    env = {
        **os.environ,
        "XRADIUS_DATA_DIR": str(folder),
        "XRADIUS_MIDDLEWARE": "deployer.downloads",
        "PYTHONPATH": str(folder),
        "JOURNAL_STREAM": "8:12345",  # as systemd sets it
    }
    with Node([*MANAGE, "serve", "--port", str(port), "--workers", "1"], env, port) as node:
        node.secrets = folder / "first-sign-in.txt"
        node.token = re.search(r"token: (\S+)", node.secrets.read_text())[1]
        with node.client(node.token) as node.api:
            node.api.post("/api/v1/users", json={"username": "amina"})
            yield node


def send(node, head, body=b""):
    connection = socket.create_connection((HOST, node.port), timeout=60)
    connection.sendall(f"{head}\r\nHost: {HOST}\r\n\r\n".encode() + body)
    return connection


def deposit(node, key):
    return node.api.post("/api/v1/users/1/deposit", json={"request_id": key, "amount": 1})


def memory_mib(node):
    """Of all its processes together."""
    statuses = (Path(f"/proc/{pid}/status").read_text() for pid in process_tree(node.process.pid))
    return sum(int(re.search(r"VmRSS:\s+(\d+)", status)[1]) for status in statuses) / 1024


def test_under_systemd_the_first_secrets_go_to_a_private_file_and_not_the_log(served):
    password = re.search(r"password: (\S+)", served.secrets.read_text())[1]
    assert served.secrets.stat().st_mode & 0o077 == 0
    assert str(served.secrets) in served.output
    assert (password in served.output, served.token in served.output) == (False, False)


def test_200_stalled_requests_hold_up_nobody_and_can_still_finish(served):
    body = b'{"request_id": "slow", "amount": 1}'
    head = (
        f"POST /api/v1/users/1/deposit HTTP/1.1\r\nAuthorization: Bearer {served.token}\r\n"
        f"Content-Length: {len(body)}"
    )
    with ExitStack() as stack:
        stalled = [stack.enter_context(send(served, head, body[:9])) for _ in range(200)]
        assert deposit(served, "meanwhile").status_code == 200
        stalled[0].sendall(body[9:])
        assert stalled[0].recv(12) == b"HTTP/1.1 200"


def test_a_body_that_is_cut_short_does_nothing(served):
    """What arrived is whole JSON by itself, but less than was announced."""
    body = b'{"request_id": "cut", "amount": 1}'
    head = (
        f"POST /api/v1/users/1/deposit HTTP/1.1\r\nAuthorization: Bearer {served.token}\r\n"
        f"Content-Length: {len(body) + 1}"
    )
    with send(served, head, body) as connection:
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(12) != b"HTTP/1.1 200"
    assert deposit(served, "cut").json()["replay"] is False


def test_a_huge_body_is_refused_before_any_of_it_is_sent(served):
    with send(served, f"POST /admin/login/ HTTP/1.1\r\nContent-Length: {10**10}") as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert served.api.post("/admin/login/", content=bytes(20 * MIB)).status_code == 413
    assert served.api.post("/api/v1/users", content=iter([bytes(MIB)] * 9)).status_code == 413


def test_a_download_arrives_whole_and_slow_ones_take_no_thread_and_little_memory(served):
    whole = served.api.get("/api/download?mib=5").content
    assert whole == b"".join(bytes([number]) * MIB for number in range(5))

    before = memory_mib(served)
    with ExitStack() as stack:
        for _ in range(9):
            slow = stack.enter_context(send(served, "GET /api/download?mib=200 HTTP/1.1"))
            assert slow.recv(12) == b"HTTP/1.1 200"
        assert deposit(served, "beside downloads").status_code == 200
        assert memory_mib(served) - before < 150
    eventually(lambda: deposit(served, "after downloads").status_code == 200)
    assert "Traceback" not in served.output


@pytest.mark.parametrize("path", ["/admin/login/", "/api/v1/users"])
def test_an_unknown_charset_is_a_400(served, path):
    for charset in ("=nonsense", "=rot13", "=hex", "=idna", "=undefined", "*=nonsense''%e9"):
        headers = {"Content-Type": f"application/x-www-form-urlencoded; charset{charset}"}
        for method, query in (("GET", "?search=%e9"), ("POST", "")):
            answer = served.api.request(method, path + query, content=b"a=%e9", headers=headers)
            assert (answer.status_code, "charset" in answer.text) == (400, True), charset


def test_deposits_that_overlap_share_commits_and_each_takes_effect_once(served):
    def burst(number):
        head = f"POST /api/v1/users/1/deposit HTTP/1.1\r\nAuthorization: Bearer {served.token}"
        bodies = [b'{"request_id": "%d-%02d", "amount": 1}' % (number, n // 2) for n in range(40)]
        head += f"\r\nContent-Length: {len(bodies[0])}\r\nConnection: close"
        with ExitStack() as stack:
            callers = [stack.enter_context(send(served, head, body)) for body in bodies]
            answers = [caller.makefile("rb").read() for caller in callers]
        assert sum(b'"replay": false' in answer for answer in answers) == 20
        assert sum(b'"replay": true' in answer for answer in answers) == 20
        return re.search(rf'request_id="{number}-\d+","{number}-', served.output)

    # The log lists the keys of a shared transaction on one line.
    assert any(burst(number) for number in range(10))


def test_a_large_body_is_read_whole_where_its_call_allows_it_and_its_token_is_valid(served):
    body = {"padding": "x" * 3 * MIB}
    known = served.api.post("/api/v1/statements/check", json=body)
    with served.client("xr_unknown") as stranger:
        unknown = stranger.post("/api/v1/statements/check", json=body)

    assert known.json()["details"]["fields"] == {"padding": ["There is no such field."]}
    assert unknown.status_code == 401
