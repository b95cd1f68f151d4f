"""No caller starves another: logins, beside crowds on the portal and on M-Pesa's callbacks.

    python -m benchmarks.lanes [--database sqlite] [--seconds N] [--workers N]

Twenty routers send 20 logins a second through FreeRADIUS, each once. Meanwhile 64 connections load
the portal's first page, and 64 send callbacks that renew, with an SMS channel on. It exits with 1
unless every login is accepted, and every callback is acknowledged and stored.
"""

import argparse
import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import h11
from pyrad import packet

from benchmarks import integrations, storm
from benchmarks.installation import Installation
from benchmarks.isp import Owner
from benchmarks.load import ANSWER_TIMEOUT_SECONDS, Run
from benchmarks.receiver import running_receiver
from faults.postgres import Cluster
from faults.programs import HOST, free_port

ROUTERS, LOGINS_A_SECOND, CROWD = 20, 20, 64
SUBSCRIBERS = 200  # who log in
LOGIN_WAIT_SECONDS = 5  # as in the lines for a MikroTik
PAYERS_A_SECOND = 1000  # more than can be used up
BOOKING_WAIT_SECONDS = 30  # for callbacks that were stored, and left to the worker
PORTAL_PAGE = f"GET /portal/isp/ HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode()
NO_ANSWER, ACCEPTED, REFUSED, OK = "no answer", "accepted", "refused", "200"


@dataclass
class Tally:
    """What came of one kind of request."""

    outcomes: Counter[str] = field(default_factory=Counter)
    latencies: list[float] = field(default_factory=list)

    def add(self, outcome: str, sent_at: float) -> None:
        self.outcomes[outcome] += 1
        if outcome != NO_ANSWER:
            self.latencies.append(perf_counter() - sent_at)

    @property
    def sent(self) -> int:
        return self.outcomes.total()

    def describe(self) -> str:
        outcomes = ", ".join(f"{name}: {n:,}" for name, n in sorted(self.outcomes.items()))
        if not self.latencies:
            return outcomes
        p50, p99, most = (Run(0, self.latencies).percentile_ms(n) for n in (50, 99, 100))
        return f"{outcomes}; p50 {p50:,.0f} ms, p99 {p99:,.0f} ms, max {most:,.0f} ms"


@dataclass(frozen=True)
class Router:
    address: str
    secret: bytes


ALL_ROUTERS = [Router(f"127.0.0.{n}", b"the-secret-of-%d" % n) for n in range(2, 2 + ROUTERS)]


async def log_in(port: int, number: int, tally: Tally) -> None:
    router, loop = ALL_ROUTERS[number % ROUTERS], asyncio.get_running_loop()
    request = storm.login(number % SUBSCRIBERS, router.secret)
    answer: asyncio.Future[bytes] = loop.create_future()

    class AnswerProtocol(asyncio.DatagramProtocol):
        def datagram_received(self, data: bytes, _sender: object) -> None:
            if not answer.done():
                answer.set_result(data)

    udp, _ = await loop.create_datagram_endpoint(AnswerProtocol, (router.address, 0), (HOST, port))
    sent_at, outcome = perf_counter(), NO_ANSWER
    udp.sendto(request)
    with suppress(TimeoutError):
        code = (await asyncio.wait_for(answer, LOGIN_WAIT_SECONDS))[0]
        outcome = ACCEPTED if code == packet.AccessAccept else REFUSED
    udp.close()
    tally.add(outcome, sent_at)


async def send_logins(port: int, seconds: float) -> Tally:
    """On a schedule, so that a slow answer does not lighten the load."""
    tally, began_at = Tally(), perf_counter()
    async with asyncio.TaskGroup() as logins:
        for number in range(round(seconds * LOGINS_A_SECOND)):
            await asyncio.sleep(began_at + number / LOGINS_A_SECOND - perf_counter())
            logins.create_task(log_in(port, number, tally))
    return tally


async def read_answer(reader: asyncio.StreamReader) -> tuple[int, bool]:
    """An HTTP answer's status, and whether its connection stays open."""
    parser, status = h11.Connection(h11.CLIENT), 0
    parser.send(h11.Request(method="GET", target="/", headers=[("Host", HOST)]))
    while not isinstance(event := parser.next_event(), h11.EndOfMessage):
        if event is h11.NEED_DATA:
            parser.receive_data(await reader.read(1 << 16))
        elif isinstance(event, h11.Response):
            status = event.status_code
    return status, parser.their_state is h11.DONE


async def crowd(port: int, requests: Iterator[bytes], seconds: float) -> Tally:
    """Keep CROWD requests in flight. Unlike `load.drive`, it goes on whatever the answers are."""
    tally, ends_at = Tally(), perf_counter() + seconds

    async def caller() -> None:
        writer = None
        while perf_counter() < ends_at and (request := next(requests, None)):
            sent_at, outcome, stays_open = perf_counter(), NO_ANSWER, False
            with suppress(OSError, h11.RemoteProtocolError):
                async with asyncio.timeout(ANSWER_TIMEOUT_SECONDS):
                    if writer is None:
                        reader, writer = await asyncio.open_connection(HOST, port)
                    writer.write(request)
                    status, stays_open = await read_answer(reader)
                    outcome = str(status)
            tally.add(outcome, sent_at)
            if writer and not stays_open:
                writer.close()
                writer = None
        if writer:
            writer.close()

    await asyncio.gather(*(caller() for _ in range(CROWD)))
    return tally


def prepare(installation: Installation, owner: Owner, payers: int) -> Callable[[], tuple[int, int]]:
    """Add routers and subscribers. Returns what counts the stored callbacks, and the booked."""
    installation.set_up_django()
    from activations.models import Plan
    from benchmarks.online import create_subscribers
    from payments.models import Payment, Status
    from payments.providers.models import Callback

    plan = create_subscribers(SUBSCRIBERS)[1]
    Plan.unscoped.filter(id=plan.id).update(name="Running")  # the lapsed have one of its name
    integrations.add_lapsed_subscribers(installation, owner, payers)
    for router in ALL_ROUTERS:
        details = {"name": router.address, "address": router.address, "disconnect_port": None}
        owner.call("routers", {**details, "secret": router.secret.decode()})
    booked = Payment.unscoped.filter(status=Status.CREDITED)
    return lambda: (Callback.unscoped.count(), booked.count())


def run(installation: Installation, seconds: float, workers: int) -> bool:
    token, port = installation.create_kenyan_tenant(), free_port()
    payers = round(PAYERS_A_SECOND * seconds)
    with running_receiver() as receiver, installation.serving(workers) as server:
        server.wait_until_loaded(workers)
        owner = Owner(server, token)
        count_callbacks = prepare(installation, owner, payers)
        tenant_url = f"http://{HOST}:{server.port}/api/v1/tenant"
        owner.api.patch(tenant_url, json={"portal_enabled": True}).raise_for_status()
        integrations.add_sms_channel(owner, receiver)
        confirmations = integrations.confirmations(integrations.add_mpesa(owner), payers)

        async def load() -> tuple[Tally, Tally, Tally]:
            return await asyncio.gather(
                send_logins(port, seconds),
                crowd(server.port, confirmations, seconds),
                crowd(server.port, repeat(PORTAL_PAGE), seconds),
            )

        configuration = storm.radius_configuration(installation, server, port)
        with storm.freeradius(installation.folder / "freeradius", port, configuration):
            storm.wait_for_first_answer(port, ALL_ROUTERS[0].address, ALL_ROUTERS[0].secret)
            logins, callbacks, portal = asyncio.run(load())
        memory_mb, ends_at = server.memory_mb(field="VmHWM"), perf_counter() + BOOKING_WAIT_SECONDS
        stored, booked = count_callbacks()
        while booked < stored and perf_counter() < ends_at:
            sleep(0.5)
            stored, booked = count_callbacks()
        texts = receiver.counts()[0]

    accepted, acknowledged = logins.outcomes[ACCEPTED], callbacks.outcomes[OK]
    print(f"Logins     {logins.sent:,} sent, {len(logins.latencies):,} answered")
    print(f"           {logins.describe()}")
    print(
        f"Callbacks  {callbacks.sent:,} sent, {acknowledged:,} acknowledged, {stored:,} stored, "
        f"{booked:,} booked, {texts:,} SMS sent so far"
    )
    print(f"           {callbacks.describe()}")
    print(f"Portal     {portal.sent:,} sent")
    print(f"           {portal.describe()}")
    print(f"The largest web process reached {memory_mb:.0f} MB.")
    return accepted == logins.sent and acknowledged == stored == callbacks.sent


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--database", choices=["postgresql", "sqlite"], default="postgresql")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder, url = Path(stack.enter_context(TemporaryDirectory())), ""
        if options.database == "postgresql":
            url = stack.enter_context(Cluster()).create_database("isp")
        has_passed = run(Installation(folder, url), options.seconds, options.workers)
    if not has_passed:
        raise SystemExit("A login was not accepted, or a callback not acknowledged and stored.")
    print("Every login was accepted, and every callback was acknowledged and stored.")


if __name__ == "__main__":
    main()
