"""Times the worker on an outage, at rest among lapsed subscribers, and on their renewals.

    python -m benchmarks.subscriptions [--subscribers N] [--sqlite]

PostgreSQL is a cluster of its own, with fsync on. Deposits keep coming during the outage.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import httpx

from benchmarks.importing import write_list
from benchmarks.installation import Installation, Server, cpu_seconds
from benchmarks.load import Run, drive, post
from faults.postgres import Cluster
from faults.programs import HOST

IDLE_SECONDS = 60
RENEWING_SECONDS = 10
SETTLING_SECONDS = 20  # for the deposits of the outage to stop being recent
DEPOSIT_CONNECTIONS = 4

# No wallet covers the price, so every subscriber is waiting for money.
LAPSE = """
from datetime import UTC, datetime
from django.db.models import F
from activations.models import Subscription
from core.statistics import analyse
Subscription.unscoped.update(
    expires_at=datetime(2020, 1, 1, tzinfo=UTC), auto_renew=True, renewal_plan=F("plan")
)
analyse([Subscription])
"""


class Benchmark:
    def __init__(self, server: Server, token: str, subscribers: int) -> None:
        self.server, self.subscribers, self.authorization = server, subscribers, f"Bearer {token}"
        self.api = httpx.Client(
            base_url=f"http://{HOST}:{server.port}/api/v1/",
            headers={"Authorization": self.authorization},
            trust_env=False,
        )
        self.requests = self._deposits()

    def _deposits(self) -> Iterator[bytes]:
        for n in count():
            path = f"users/{random.randint(1, self.subscribers)}/deposit"
            yield post(path, self.authorization, {"request_id": f"d{n}", "amount": "1"})

    def deposit_for(self, seconds: float) -> Run:
        return drive(self.server.port, self.requests, seconds, DEPOSIT_CONNECTIONS)

    def outage(self) -> None:
        started_at = datetime.now(UTC)
        _report("deposits alone", self.deposit_for(3))
        down = {"started_at": started_at, "ended_at": started_at + timedelta(seconds=2)}
        body = {"request_id": "outage", **{name: at.isoformat() for name, at in down.items()}}
        path = f"outages/{self.api.post('outages', json=body).json()['outage_id']}"
        began, latencies = time.monotonic(), []
        while (outage := self.api.get(path).json())["status"] == "pending":
            latencies += self.deposit_for(0.5).latencies
        seconds = time.monotonic() - began
        if outage["extended"] != self.subscribers:
            raise SystemExit(f"Not everyone was extended: {outage}")
        peak_mb = self.server.memory_mb(of_worker=True, field="VmHWM")
        print(f"  the outage: {seconds:.1f} s, and the worker's peak is {peak_mb:.0f} MB")
        _report("deposits meanwhile", Run(seconds, latencies))

    def idle(self, database_pids: list[int]) -> None:
        groups = {"worker": self.server.processes(of_worker=True), "database": database_pids}
        before = {name: cpu_seconds(pids) for name, pids in groups.items()}
        time.sleep(IDLE_SECONDS)
        for name, pids in groups.items():
            share = (cpu_seconds(pids) - before[name]) / IDLE_SECONDS
            print(f"  at rest, the {name} uses {share:.2%} of a core")

    def renewals(self) -> None:
        self.api.patch("plans/1", json={"price": "0.50"}).raise_for_status()
        while not self._renewed():
            time.sleep(0.1)
        before, began = self._renewed(), time.monotonic()
        time.sleep(RENEWING_SECONDS)
        print(
            f"  renewals: {(self._renewed() - before) / (time.monotonic() - began):,.0f} a second"
        )

    def _renewed(self) -> int:
        """Each renewal has an invoice, and those are numbered without a gap."""
        low, high = 0, self.subscribers
        while low < high:
            middle = (low + high + 1) // 2
            found = self.api.get("invoices", params={"number": middle}).json()["results"]
            low, high = (middle, high) if found else (low, middle - 1)
        return low


def _report(what: str, run: Run) -> None:
    slowest_ms = max(run.latencies) * 1000
    print(f"  {what}: {run.rate:,.0f} a second, the slowest in {slowest_ms:.0f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, default=100_000)
    parser.add_argument("--sqlite", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = None if options.sqlite else stack.enter_context(Cluster())
        installation = Installation(folder, cluster.create_database("isp") if cluster else "")
        token = installation.create_tenant()
        installation.add_monthly_plan("Home", price=10**9)
        write_list(folder / "list.csv", options.subscribers)
        installation.import_subscribers(folder / "list.csv")
        print(f"{options.subscribers:,} subscribers", flush=True)
        benchmark = Benchmark(
            stack.enter_context(installation.serving(1)), token, options.subscribers
        )
        benchmark.outage()
        installation.run_python(LAPSE)
        time.sleep(SETTLING_SECONDS)
        sessions = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'"
        benchmark.idle([pid for (pid,) in cluster.query(sessions, "isp")] if cluster else [])
        benchmark.renewals()


if __name__ == "__main__":
    main()
