"""`make bench`: durable commits over HTTP, on both databases, beside two references.

Each server first gets its best worker count. Then the cases take turns for several rounds, so that
a slow minute on the machine falls on all of them, and each reports its median round.
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median_low
from tempfile import TemporaryDirectory
from time import sleep

from benchmarks.installation import Installation
from benchmarks.isp import BULK_SIZE, Isp
from benchmarks.load import Run, drive
from benchmarks.locked_wallet import beside_a_locked_wallet
from benchmarks.references import Hordak, pgbench_rate
from benchmarks.renewing import Lapsed
from faults.postgres import Cluster

WORKER_COUNTS = (1, 2, 3, 4, 8)
TRIALS = 3  # of each count, since one is too noisy to choose by
WARM_UP_SECONDS = 2
REST_SECONDS = 1  # before each case, for the worker to seal the lines of the last
CROWD = 64  # connections, where the other cases have 16
BULK = f"bulk deposits of {BULK_SIZE}"
PAYMENT, RENEWAL, LOCKED = "payment that renews", "the worker's renewal", "beside a locked wallet"

Cases = dict[str, Callable[[], Run]]


def best_workers(
    name: str, system: Installation | Hordak, load: Iterator[bytes], seconds: float
) -> int:
    trials: dict[int, list[float]] = {workers: [] for workers in WORKER_COUNTS}
    for _ in range(TRIALS):
        for workers in WORKER_COUNTS:
            with system.serving(workers) as server:
                drive(server.port, load, WARM_UP_SECONDS)
                trials[workers].append(drive(server.port, load, seconds / 2).rate)
    rates = {workers: median_low(each) for workers, each in trials.items()}
    print(f"{name} by workers: " + ", ".join(f"{w}: {r:,.0f}/s" for w, r in rates.items()))
    return max(rates, key=rates.__getitem__)


def set_up(installation: Installation) -> Isp:
    token = installation.open_tenant()
    with installation.serving(1) as server:
        return Isp(server, token)


def cases_of(isp: Isp, seconds: float, rounds: int) -> Cases:
    port = isp.server.port
    loads = {
        "deposit": isp.deposits(),
        "replay": isp.replays(partial(drive, port, seconds=600)),
        "one hot reseller": isp.deposits(resellers=1),
        "redemption": isp.redemptions(min(round(2000 * seconds * rounds), 100_000)),
        "activation": isp.activations(),
        BULK: isp.bulk_deposits(),
    }
    cases: Cases = {"lone deposit": partial(drive, port, isp.deposits(), seconds, 1)}
    cases |= {name: partial(drive, port, load, seconds) for name, load in loads.items()}
    cases[f"deposit, {CROWD} at once"] = partial(drive, port, isp.deposits(), seconds, CROWD)
    return cases


def after_a_rest(case: Callable[[], Run]) -> Run:
    sleep(REST_SECONDS)
    return case()


def measure(cases: Cases, rounds: int) -> dict[str, float]:
    runs = [{name: after_a_rest(case) for name, case in cases.items()} for _ in range(rounds)]
    rates = {}
    print(f"{'':24}{'a second':>10}{'p50 ms':>9}{'p99 ms':>9}{'most ms':>9}   every round")
    for name in cases:
        by_rate = {
            each[name].rate * (BULK_SIZE if name == BULK else 1): each[name] for each in runs
        }
        rates[name] = median_low(by_rate)
        times = "".join(f"{by_rate[rates[name]].percentile_ms(n):9.1f}" for n in (50, 99, 100))
        every = " ".join(f"{rate:,.0f}" for rate in by_rate)
        print(f"{name:24}{rates[name]:10,.0f}{times}   {every}")
    return rates


def run(
    installation: Installation, isp: Isp, more: Callable[[], Cases], seconds: float, rounds: int
) -> dict[str, float]:
    """`more` gives further cases, once the server runs."""
    workers = best_workers("X-Radius", installation, isp.deposits(), seconds)
    with installation.serving(workers) as isp.server:
        drive(isp.server.port, isp.deposits(), WARM_UP_SECONDS)
        rates = measure({**more(), **cases_of(isp, seconds, rounds)}, rounds)
        print(f"The largest web process ends at {isp.server.memory_mb():.0f} MB.")
        isp.check_balances()
    installation.manage("reconcile")
    print("Every balance is right, and the books reconcile.")
    return rates


def on_postgresql(folder: Path, seconds: float, rounds: int) -> None:
    with Cluster() as cluster, ExitStack() as stack:
        installation = Installation(folder, cluster.create_database("xradius"))
        isp = set_up(installation)
        cluster.query("CREATE DATABASE bare TEMPLATE xradius")
        floor = max(pgbench_rate(cluster.url("bare"), threads, seconds) for threads in (1, 2))
        hordak = Hordak(cluster)
        workers = best_workers("hordak", hordak, hordak.deposits(), seconds)
        port = stack.enter_context(hordak.serving(workers)).port
        lapsed = Lapsed(installation, cluster, folder, seconds, rounds)

        def more() -> Cases:
            return {
                "hordak deposit": partial(drive, port, hordak.deposits(), seconds),
                f"hordak, {CROWD} at once": partial(drive, port, hordak.deposits(), seconds, CROWD),
                PAYMENT: partial(drive, isp.server.port, lapsed.payments(isp), seconds),
                RENEWAL: lapsed.midnight,
                LOCKED: partial(beside_a_locked_wallet, isp, cluster.url("xradius")),
            }

        rates = run(installation, isp, more, seconds, rounds)
        hordak.check_balances()
        lapsed.check_renewed()
    print(f"pgbench runs a deposit's bare SQL {floor:,.0f} times a second.")
    crowded = rates[f"deposit, {CROWD} at once"] / rates[f"hordak, {CROWD} at once"]
    print(f"deposit, {CROWD} at once: {crowded:.2f} times hordak's rate with as many")
    for name in ("deposit", BULK, "activation", "redemption", PAYMENT, RENEWAL):
        print(f"{name}: {rates[name] / rates['hordak deposit']:.2f} times hordak's rate")
    for name in ("one hot reseller", "replay", LOCKED):
        print(f"{name}: {rates[name] / rates['deposit']:.0%} of the deposit's rate")


def on_sqlite(folder: Path, seconds: float, rounds: int) -> None:
    installation = Installation(folder)
    run(installation, set_up(installation), dict, seconds, rounds)


def main() -> None:
    databases = {"postgresql": on_postgresql, "sqlite": on_sqlite}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=6, help="for each case in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--database", choices=databases, help="only this one")
    options = parser.parse_args()
    for name in [options.database] if options.database else databases:
        print(f"\n== {name}")
        with TemporaryDirectory() as folder:
            databases[name](Path(folder), options.seconds, options.rounds)


if __name__ == "__main__":
    main()
