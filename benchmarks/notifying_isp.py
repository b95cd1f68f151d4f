"""The throughput benchmark's second tenant, which has an SMS channel and a webhook endpoint.

The worker sends during each turn, and the turn ends only when nothing is left to send.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from time import perf_counter, sleep
from typing import Any

from benchmarks import integrations
from benchmarks.installation import Installation, Server
from benchmarks.isp import Isp
from benchmarks.load import Run, drive
from benchmarks.receiver import Receiver
from faults.postgres import Cluster

SLUG = "listening"
CALLBACKS_A_SECOND = 1000  # more than can be used up
POLL_SECONDS = 0.25
STUCK_AFTER_SECONDS = 30
# The message and the events that each effect must leave.
SENT_PER_DEPOSIT = ("payment_received", "deposit.created")
SENT_PER_CALLBACK = (
    "paid_and_renewed",
    "deposit.created",
    "payment.credited",
    "activation.created",
)
OF_TENANT = f"tenant_id = (SELECT id FROM tenants WHERE slug = '{SLUG}')"


class NotifyingIsp:
    def __init__(
        self,
        installation: Installation,
        cluster: Cluster,
        server: Server,
        receiver: Receiver,
        seconds: float,
        rounds: int,
    ) -> None:
        self.installation, self.cluster, self.receiver = installation, cluster, receiver
        self.seconds, self.payers = seconds, round(CALLBACKS_A_SECOND * seconds * rounds)
        self.isp = Isp(server, installation.create_kenyan_tenant(SLUG), with_phones=True)
        integrations.add_sms_channel(self.isp, receiver)
        integrations.add_webhook_endpoint(self.isp, receiver)
        self.deposited = self.called_back = 0
        self.reports: list[str] = []

    def deposits(self) -> Run:
        run = self._turn("deposits", self.isp.deposits())
        self.deposited += len(run.latencies)
        return run

    def callbacks(self) -> Run:
        run = self._turn("callbacks", self._confirmations)
        self.called_back += len(run.latencies)
        return run

    def check(self) -> None:
        """Each callback was booked and renewed, and each effect's message and events arrived."""
        self.isp.check_balances()
        booked = self._count(f"payments WHERE {OF_TENANT} AND status = 'credited'")
        renewed = self._count(f"subscriptions WHERE {OF_TENANT} AND expires_at > now()")
        if (booked, renewed) != (self.called_back, self.called_back):
            raise SystemExit(f"{self.called_back} callbacks booked {booked}, renewed {renewed}.")
        expected = Counter(SENT_PER_DEPOSIT * self.deposited + SENT_PER_CALLBACK * self.called_back)
        found = self._query(
            f"""SELECT template, count(*) FROM messages
                WHERE {OF_TENANT} AND status = 'sent' GROUP BY template
                UNION ALL SELECT type, count(*) FROM webhook_deliveries
                WHERE {OF_TENANT} AND status = 'delivered' GROUP BY type"""
        )
        effects = self.deposited + self.called_back
        lines_with_message = self._count(
            f"(SELECT DISTINCT line_id FROM messages WHERE {OF_TENANT}) AS lines"
        )
        if dict(found) != expected or lines_with_message != effects:
            raise SystemExit(
                f"Sent {dict(found)}, of {lines_with_message} lines. Expected {dict(expected)}."
            )
        if (arrived := self.receiver.counts()) != (effects, expected.total() - effects):
            raise SystemExit(f"{effects} effects, and {arrived} SMS and events arrived.")
        print(*self.reports, "Each effect's one SMS and its events arrived.", sep="\n")

    @cached_property
    def _confirmations(self) -> Iterator[bytes]:
        integrations.add_lapsed_subscribers(self.installation, self.isp, self.payers)
        return integrations.confirmations(integrations.add_mpesa(self.isp), self.payers)

    def _turn(self, name: str, load: Iterator[bytes]) -> Run:
        before = self.receiver.counts()
        run = drive(self.isp.server.port, load, self.seconds)
        ended_at, at_the_end = perf_counter(), self.receiver.counts()
        drain_seconds, after = self._wait_until_all_is_sent() - ended_at, self.receiver.counts()
        texts, events = (
            f"{then - first:,} of {last - first:,}"
            for first, then, last in zip(before, at_the_end, after, strict=True)
        )
        self.reports.append(
            f"{len(run.latencies):,} {name}: {texts} SMS and {events} events were sent meanwhile, "
            f"and the rest in {drain_seconds:.1f} s."
        )
        return run

    def _wait_until_all_is_sent(self) -> float:
        """Returns when the last one was seen to have arrived."""
        unsent = " UNION ALL ".join(
            f"SELECT FROM {table} WHERE due_at IS NOT NULL"
            for table in ("messages", "webhook_deliveries")
        )
        arrived, arrived_at = self.receiver.counts(), perf_counter()
        while True:
            sleep(POLL_SECONDS)
            # The database is asked only while nothing arrives, since asking would slow the worker.
            if (now_arrived := self.receiver.counts()) != arrived:
                arrived, arrived_at = now_arrived, perf_counter()
            elif not (left := self._count(f"({unsent}) AS unsent")):
                return arrived_at
            elif perf_counter() - arrived_at > STUCK_AFTER_SECONDS:
                raise SystemExit(f"{left} messages and events are not being sent.")

    def _count(self, rows: str) -> int:
        return int(self._query(f"SELECT count(*) FROM {rows}")[0][0])

    def _query(self, statement: str) -> list[Any]:
        return self.cluster.query(statement, database="xradius")
