"""`make bench`: durable commits over HTTP, on both databases, beside two references.

Each server first gets its best worker count, for 16 and 64 connections together. Then the cases
take turns for several rounds, so that a slow minute on the machine falls on all of them, and each
reports its median round.

For a short run, give a worker count and a part of each wanted case's name:

    python -m benchmarks.throughput --database postgresql --workers 2 --cases hordak SMS
"""

import argparse
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median_low
from tempfile import TemporaryDirectory
from time import sleep

from benchmarks.installation import Installation
from benchmarks.isp import BULK_SIZE, Isp
from benchmarks.load import CONNECTIONS, Run, drive
from benchmarks.locked_wallet import deposit_beside_locked_wallet
from benchmarks.notifying_isp import NotifyingIsp
from benchmarks.receiver import running_receiver
from benchmarks.references import Hordak, pgbench_rate
from benchmarks.renewing import LapsedSubscribers
from faults.postgres import Cluster

WORKER_COUNTS = (1, 2, 3, 4, 8)
TRIALS = 3  # of each count, since one is too noisy to choose by
WARM_UP_SECONDS = 2
PAUSE_SECONDS = 1  # before each case, for the worker to seal the lines of the last
MANY_CONNECTIONS = 64  # where the other cases have 16
BULK = f"bulk deposits of {BULK_SIZE}"
PAYMENT, RENEWAL, LOCKED = "payment that renews", "the worker's renewal", "beside a locked wallet"
CROWDED = f"deposit, {MANY_CONNECTIONS} at once"
HORDAK, HORDAK_CROWDED = "hordak", f"hordak, {MANY_CONNECTIONS} at once"
NOTIFIED_DEPOSITS = "deposits with SMS and a webhook on"
CALLBACKS = "M-Pesa callbacks that renew, with SMS and a webhook on"
PGBENCH = "pgbench"
# Each case, the case that it is compared with, and the ratio that it should reach.
RATIOS = (
    ("deposit", HORDAK, 4),
    (CROWDED, HORDAK_CROWDED, 7),
    (NOTIFIED_DEPOSITS, HORDAK, 2),
    (CALLBACKS, HORDAK, 0.7),
    *((name, HORDAK, None) for name in (BULK, "activation", "redemption", PAYMENT, RENEWAL)),
    *((name, "deposit", None) for name in ("one hot reseller", "replay", LOCKED)),
)

Cases = dict[str, Callable[[], Run]]
Checks = list[Callable[[], None]]


@dataclass(frozen=True)
class Options:
    seconds: float
    rounds: int
    workers: int | None
    cases: list[str]

    def wants(self, *names: str) -> bool:
        """Whether any of these cases was chosen."""
        return not self.cases or any(part in name for part in self.cases for name in names)


def best_workers(
    name: str, system: Installation | Hordak, load: Iterator[bytes], options: Options
) -> int:
    if options.workers:
        return options.workers
    trials: dict[int, list[float]] = {workers: [] for workers in WORKER_COUNTS}
    for _ in range(TRIALS):
        for workers in WORKER_COUNTS:
            with system.serving(workers) as server:
                drive(server.port, load, WARM_UP_SECONDS)
                runs = [
                    drive(server.port, load, options.seconds / 2, n)
                    for n in (CONNECTIONS, MANY_CONNECTIONS)
                ]
                trials[workers].append(geometric_mean(run.rate for run in runs))
    rates = {workers: median_low(each) for workers, each in trials.items()}
    print(f"{name} by workers: " + ", ".join(f"{w}: {r:,.0f}/s" for w, r in rates.items()))
    return max(rates, key=rates.__getitem__)


def create_isp(installation: Installation) -> Isp:
    token = installation.create_tenant()
    with installation.serving(1) as server:
        return Isp(server, token)


def cases_of(isp: Isp, options: Options) -> Cases:
    port, seconds = isp.server.port, options.seconds
    cards = min(round(2000 * seconds * options.rounds), 100_000)
    loads: dict[str, Callable[[], Iterator[bytes]]] = {
        "deposit": isp.deposits,
        "replay": partial(isp.replays, partial(drive, port, seconds=600)),
        "one hot reseller": partial(isp.deposits, resellers=1),
        "redemption": partial(isp.redemptions, cards),
        "activation": isp.activations,
        BULK: isp.bulk_deposits,
    }
    cases: Cases = {"lone deposit": partial(drive, port, isp.deposits(), seconds, 1)}
    for name in filter(options.wants, loads):
        cases[name] = partial(drive, port, loads[name](), seconds)
    cases[CROWDED] = partial(drive, port, isp.deposits(), seconds, MANY_CONNECTIONS)
    return cases


def run_after_pause(case: Callable[[], Run]) -> Run:
    sleep(PAUSE_SECONDS)
    return case()


def measure(cases: Cases, rounds: int) -> dict[str, float]:
    runs = [{name: run_after_pause(case) for name, case in cases.items()} for _ in range(rounds)]
    rates, width = {}, max(map(len, cases), default=0)
    print(f"{'':{width}}{'a second':>10}{'p50 ms':>9}{'p99 ms':>9}{'most ms':>9}   every round")
    for name in cases:
        by_rate = {
            each[name].rate * (BULK_SIZE if name == BULK else 1): each[name] for each in runs
        }
        rates[name] = median_low(by_rate)
        times = "".join(f"{by_rate[rates[name]].percentile_ms(n):9.1f}" for n in (50, 99, 100))
        every = " ".join(f"{rate:,.0f}" for rate in by_rate)
        print(f"{name:{width}}{rates[name]:10,.0f}{times}   {every}")
    return rates


def run(
    installation: Installation,
    isp: Isp,
    extra_cases: Callable[[], tuple[Cases, Checks]],
    options: Options,
) -> dict[str, float]:
    """`extra_cases` gives more cases once the server runs, and the checks of what they leave."""
    workers = best_workers("X-Radius", installation, isp.deposits(), options)
    with installation.serving(workers) as isp.server:
        drive(isp.server.port, isp.deposits(), WARM_UP_SECONDS)
        cases, checks = extra_cases()
        cases |= cases_of(isp, options)
        rates = measure(
            {name: cases[name] for name in cases if options.wants(name)}, options.rounds
        )
        print(f"The largest web process ends at {isp.server.memory_mb():.0f} MB.")
        for check in (isp.check_balances, *checks):
            check()
    installation.manage("reconcile")
    print("Every balance is right, and the books reconcile.")
    return rates


def on_postgresql(folder: Path, options: Options) -> None:
    seconds, rounds = options.seconds, options.rounds
    with Cluster() as cluster, ExitStack() as stack:
        installation = Installation(folder, cluster.create_database("xradius"))
        isp = create_isp(installation)
        if options.wants(PGBENCH):
            cluster.query("CREATE DATABASE bare TEMPLATE xradius")
            bare_rate = max(
                pgbench_rate(cluster.url("bare"), threads, seconds) for threads in (1, 2)
            )
            print(f"pgbench runs a deposit's bare SQL {bare_rate:,.0f} times a second.")

        def extra_cases() -> tuple[Cases, Checks]:
            cases: Cases = {
                LOCKED: partial(deposit_beside_locked_wallet, isp, cluster.url("xradius"))
            }
            checks = []
            if options.wants(PAYMENT, RENEWAL):
                lapsed = LapsedSubscribers(installation, cluster, folder, seconds, rounds)
                cases[PAYMENT] = partial(drive, isp.server.port, lapsed.payments(isp), seconds)
                cases[RENEWAL] = lapsed.renew_by_worker
                checks.append(lapsed.check_renewed)
            if options.wants(NOTIFIED_DEPOSITS, CALLBACKS):
                receiver = stack.enter_context(running_receiver())
                notifying = NotifyingIsp(
                    installation, cluster, isp.server, receiver, seconds, rounds
                )
                cases |= {NOTIFIED_DEPOSITS: notifying.deposits, CALLBACKS: notifying.callbacks}
                checks.append(notifying.check)
            if hordak:
                cases[HORDAK] = partial(drive, port, hordak.deposits(), seconds)
                cases[HORDAK_CROWDED] = partial(
                    drive, port, hordak.deposits(), seconds, MANY_CONNECTIONS
                )
                checks.append(hordak.check_balances)
            return cases, checks

        if hordak := Hordak(cluster) if options.wants(HORDAK, HORDAK_CROWDED) else None:
            workers = best_workers("hordak", hordak, hordak.deposits(), options)
            port = stack.enter_context(hordak.serving(workers)).port
        rates = run(installation, isp, extra_cases, options)
    for name, reference, target in RATIOS:
        if name in rates and reference in rates:
            aim = f" (the target is {target})" if target else ""
            print(
                f"{name}: {rates[name] / rates[reference]:.2f} times the rate of {reference}{aim}"
            )


def on_sqlite(folder: Path, options: Options) -> None:
    installation = Installation(folder)
    run(installation, create_isp(installation), lambda: ({}, []), options)


def main() -> None:
    databases = {"postgresql": on_postgresql, "sqlite": on_sqlite}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=6, help="for each case in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--database", choices=databases, help="only this one")
    parser.add_argument("--workers", type=int, help="for each server, in place of its best count")
    parser.add_argument("--cases", nargs="+", default=[], help="only those whose names hold these")
    given = parser.parse_args()
    options = Options(given.seconds, given.rounds, given.workers, given.cases)
    for name in [given.database] if given.database else databases:
        print(f"\n== {name}")
        with TemporaryDirectory() as folder:
            databases[name](Path(folder), options)


if __name__ == "__main__":
    main()
