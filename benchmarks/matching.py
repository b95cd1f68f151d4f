"""Times the recording of single payments among few and among many subscribers, on PostgreSQL.

    python -m benchmarks.matching [--subscribers N ...] [--payments M]

Each way of naming an account takes one more step of matching than the one before it. The figures
are medians, in one process and with fsync on. The last is the guesses for a row of the inbox.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

import django

from benchmarks.installation import Installation
from faults.postgres import Cluster

ACCOUNTS: dict[str, tuple[Callable[[int], str], str]] = {
    "a username": (lambda n: f"ml-{n:06}", "credited"),
    "a username respelled": (lambda n: f"ML {n:06}", "credited"),
    "a phone": (lambda n: f"+254 72{n:07}", "credited"),
    "nobody": (lambda n: f"m-{n:06}", "unassigned"),
}


def write_list(path: Path, count: int) -> None:
    rows = (f"ml-{n:06},Customer {n},072{n:07}\n" for n in range(count))
    path.write_text("username,full_name,phone\n" + "".join(rows))


def record(subscribers: int, payments: int) -> dict[str, float]:
    """Runs in a process of its own, against the installation's database."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "xradius.settings")
    django.setup()
    from payments.recording import record_payment
    from payments.reports import PaymentReport
    from payments.suggestions import likely_subscribers
    from tenants.actors import Actor
    from tenants.services import edit_tenant, tenant_named

    edit_tenant(Actor.system(tenant_named("isp")), country="KE")
    actor, rng = Actor.system(tenant_named("isp")), Random(1)
    seconds: dict[str, list[float]] = {name: [] for name in [*ACCOUNTS, "guesses"]}
    for number in range(payments):
        for name, (account_of, expected) in ACCOUNTS.items():
            account = account_of(rng.randrange(subscribers))
            started = time.perf_counter()
            payment = record_payment(
                actor, PaymentReport("mpesa", f"{name} {number}", 100, account)
            ).record
            seconds[name].append(time.perf_counter() - started)
            if payment.status != expected:
                raise SystemExit(f"A payment for {account} is {payment.status}.")
        started = time.perf_counter()
        if not likely_subscribers(actor, payment):
            raise SystemExit(f"Nobody was guessed for {account}.")
        seconds["guesses"].append(time.perf_counter() - started)
    return {name: statistics.median(times) for name, times in seconds.items()}


def measure(cluster: Cluster, folder: Path, count: int, payments: int) -> None:
    database, file = f"matching_{count}", folder / "subscribers.csv"
    print(f"{count:,} subscribers", flush=True)
    installation = Installation(folder, cluster.create_database(database))
    installation.create_tenant()
    write_list(file, count)
    installation.import_subscribers(file)
    cluster.query("ANALYZE", database)
    child = ["--child", "--subscribers", str(count), "--payments", str(payments)]
    medians = installation.timed("all", sys.executable, "-m", "benchmarks.matching", *child)
    for name, seconds in medians.items():
        print(f"  {name}: {seconds * 1000:.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, nargs="+", default=[1000, 100_000])
    parser.add_argument("--payments", type=int, default=200, help="of each way to name an account")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        print(json.dumps(record(options.subscribers[0], options.payments)))
        return
    with Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        for count in options.subscribers:
            measure(cluster, Path(folder), count, options.payments)


if __name__ == "__main__":
    main()
