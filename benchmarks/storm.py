"""Everyone reconnects: logins and Starts through FreeRADIUS, on a PostgreSQL of its own.

    python -m benchmarks.storm [--subscribers N] [--rounds N] [--in-flight N] [--workers N]

The reference is FreeRADIUS's own SQL module with its stock schema and queries, from Debian's
freeradius-postgresql. A Start counts when it is in the database. The two take turns, each round
with subscribers of its own, so that a slow minute on the machine falls on both.
"""

import argparse
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median_low

import psycopg
from pyrad import packet
from pyrad.dictionary import Dictionary

from benchmarks.installation import MANAGE, Installation, Server
from faults.freeradius import FreeRadius
from faults.postgres import Cluster
from faults.programs import HOST, free_port, wait_until

SECRET = b"a-benchmarks-secret"
STOCK = Path("/etc/freeradius/3.0")
EMPTY_DICTIONARY = Dictionary()
USER_NAME, USER_PASSWORD, NAS_IP_ADDRESS, CLASS, CALLING_STATION_ID = 1, 2, 4, 25, 31
ACCT_STATUS_TYPE, ACCT_SESSION_ID, START = 40, 44, (1).to_bytes(4)

Storm = Callable[[range, int], float]


def add_common_attributes(number: int, request: packet.Packet) -> packet.Packet:
    request[USER_NAME] = [b"user%d" % number]
    request[NAS_IP_ADDRESS] = [socket.inet_aton(HOST)]
    request[CALLING_STATION_ID] = [number.to_bytes(6).hex(":").encode()]
    return request


def login(number: int, secret: bytes = SECRET) -> bytes:
    request = add_common_attributes(
        number, packet.AuthPacket(id=number % 256, secret=secret, dict=EMPTY_DICTIONARY)
    )
    request.add_message_authenticator()
    request[USER_PASSWORD] = [request.PwCrypt("secret")]
    return bytes(request.RequestPacket())


def start(number: int, answer: bytes) -> bytes:
    acceptance = packet.Packet(packet=answer, dict=EMPTY_DICTIONARY)
    if acceptance.code != packet.AccessAccept:
        raise SystemExit(f"user{number} was refused.")
    request = add_common_attributes(
        number, packet.AcctPacket(id=number % 256, secret=SECRET, dict=EMPTY_DICTIONARY)
    )
    request[ACCT_STATUS_TYPE], request[ACCT_SESSION_ID] = [START], [b"%08x" % number]
    if CLASS in acceptance:
        request[CLASS] = acceptance[CLASS]
    return bytes(request.RequestPacket())


def exchange(port: int, requests: Sequence[bytes], in_flight: int) -> list[bytes]:
    """Each request's answer. Nothing is sent twice, so a lost packet ends the benchmark."""
    answers, waiting, sent = [b""] * len(requests), dict[int, int](), 0
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.connect((HOST, port))
        udp.settimeout(30)
        while sent < len(requests) or waiting:
            while sent < len(requests) and len(waiting) < in_flight:
                if (packet_id := requests[sent][1]) in waiting:
                    break
                udp.send(requests[sent])
                waiting[packet_id], sent = sent, sent + 1
            answer = udp.recv(4096)
            answers[waiting.pop(answer[1])] = answer
    return answers


@contextmanager
def freeradius(folder: Path, port: int, configuration: str) -> Iterator[None]:
    server = FreeRadius(port, folder)
    server.install(configuration)
    try:
        with server.running():
            yield
    except TimeoutError as error:
        error.add_note(f"A packet was lost. The {folder.name} log:\n{server.log[-2000:]}")
        raise


def wait_for_first_answer(port: int, router: str = HOST, secret: bytes = SECRET) -> None:
    """A FreeRADIUS that has never run fetches the routers only once a packet has come."""

    def is_answered() -> bool:
        with socket.socket(type=socket.SOCK_DGRAM) as udp, suppress(TimeoutError):
            udp.bind((router, 0))
            udp.settimeout(1)
            udp.sendto(login(0, secret), (HOST, port))
            return bool(udp.recv(4096))
        return False

    wait_until(is_answered, "FreeRADIUS's first answer")


def storm(name: str, port: int, stored: Callable[[], int], numbers: range, in_flight: int) -> float:
    """Prints the rates, and returns that of a login together with its Start."""
    count, logins = len(numbers), [login(number) for number in numbers]
    exchange(port, logins[:200], in_flight=8)  # so that connections are open
    began_at = time.monotonic()
    answers = exchange(port, logins, in_flight)
    login_seconds = time.monotonic() - began_at
    starts = [start(number, answer) for number, answer in zip(numbers, answers, strict=True)]
    began_at = time.monotonic()
    exchange(port + 1, starts, in_flight)
    wait_until(lambda: stored() == numbers.stop, "every Start to be stored")
    start_seconds = time.monotonic() - began_at
    both = count / (login_seconds + start_seconds)
    rates = f"{count / login_seconds:6.0f} logins{count / start_seconds:6.0f} Starts"
    print(f"{name:<12}{rates}{both:6.0f} of both, a second", flush=True)
    return both


@contextmanager
def running_reference(cluster: Cluster, folder: Path, count: int) -> Iterator[Storm]:
    url, port = cluster.create_database("reference"), free_port()
    with psycopg.connect(url) as database:
        database.execute((STOCK / "mods-config/sql/main/postgresql/schema.sql").read_bytes())
        users = "FROM generate_series(0, %s) AS n"
        database.execute(
            "INSERT INTO radcheck (username, attribute, op, value) "
            f"SELECT 'user' || n, 'Cleartext-Password', ':=', 'secret' {users}",
            [count],
        )
        database.execute(
            f"INSERT INTO radusergroup (username, groupname) SELECT 'user' || n, 'home' {users}",
            [count],
        )
        database.execute(
            "INSERT INTO radgroupreply (groupname, attribute, op, value) "
            "VALUES ('home', 'Mikrotik-Rate-Limit', ':=', '1M/5M'); ANALYZE"
        )
    text = Path(__file__).with_name("storm_reference.conf").read_text()
    settings = {
        "stock": STOCK,
        "auth_port": port,
        "accounting_port": port + 1,
        "shared_secret": SECRET.decode(),
        "conninfo": f"host={HOST} port={cluster.port} user=postgres dbname=reference",
    }
    preamble = "".join(f'{name} = "{value}"\n' for name, value in settings.items())

    def stored() -> int:
        return int(cluster.query("SELECT count(*) FROM radacct", "reference")[0][0])

    with freeradius(folder / "reference", port, preamble + text):
        yield partial(storm, "SQL module", port, stored)


def radius_configuration(installation: Installation, server: Server, port: int) -> str:
    where = ["--url", f"http://{HOST}:{server.port}", "--listen", HOST, "--port", str(port)]
    spool = ["--spool", str(installation.folder / "spool")]
    command = [*MANAGE, "radius_config", "--tenant", "isp", *where, *spool]
    return subprocess.check_output(command, env=installation.env, text=True)


@contextmanager
def running_xradius(cluster: Cluster, folder: Path, count: int, workers: int) -> Iterator[Storm]:
    installation, port = Installation(folder, cluster.create_database("isp")), free_port()
    installation.create_tenant()
    installation.set_up_django()
    from benchmarks.online import create_subscribers
    from radius.models import Session
    from radius.routers import add_router

    actor = create_subscribers(count)[0]
    add_router(actor, name="Tower", address=HOST, secret=SECRET.decode(), disconnect_port=None)
    cluster.query("ANALYZE", "isp")
    with installation.serving(workers) as server:
        server.wait_until_loaded(workers)
        configuration = radius_configuration(installation, server, port)
        with freeradius(folder / "xradius", port, configuration):
            wait_for_first_answer(port)
            yield partial(storm, "X-Radius", port, Session.unscoped.count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, default=10_000, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--in-flight", type=int, default=64, choices=range(1, 129), metavar="N")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    size, count = options.subscribers, options.subscribers * options.rounds
    rounds = [range(first, first + size) for first in range(0, count, size)]
    with (
        Cluster() as cluster,
        tempfile.TemporaryDirectory() as folder,
        running_xradius(cluster, Path(folder), count, options.workers) as our_rate,
        running_reference(cluster, Path(folder), count) as their_rate,
    ):
        loads = [(numbers, options.in_flight) for numbers in rounds]
        ratio = median_low(our_rate(*load) / their_rate(*load) for load in loads)
    print(f"A login with its Start runs at {ratio:.2f} times the SQL module's rate.")


if __name__ == "__main__":
    main()
