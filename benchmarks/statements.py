"""Times `reconcile_statement` on a PostgreSQL of its own, with fsync on.

    python -m benchmarks.statements [--subscribers N ...] [--payments N] [--sqlite]

The statement is M-Pesa's, with a running balance. Half of its accounts are usernames, and the rest
are mistyped with a space or are phone numbers. One subscriber in five has an expired plan, which
their payment renews.
"""

import argparse
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.installation import MANAGE, Installation
from faults.postgres import Cluster

HEADER = (
    "Receipt No.,Completion Time,Details,Transaction Status,Paid In,Withdrawn,Balance,"
    "Reason Type,Other Party Info,A/C No.\n"
)


def write_subscribers(path: Path, count: int, expired_every: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("username,phone,plan,expires_at\n")
        for n in range(count):
            expiry = "2020-01-31" if n % expired_every == 0 else "2099-01-31"
            file.write(f"user{n},+2547{n:08},Home,{expiry}\n")


def write_statement(path: Path, payments: int, subscribers: int) -> None:
    # A payment from before the import would go to review.
    start = datetime.now(UTC) + timedelta(hours=4)
    with path.open("w", encoding="utf-8") as file:
        file.write(HEADER)
        for n in range(payments):
            who = n * 7 % subscribers
            account = (f"user{who}", f"user{who}", f"USER {who}", f"+254 7{who:08}")[n % 4]
            file.write(
                f"TX{n:08},{start + timedelta(seconds=n):%F %T},Pay Bill,Completed,25.00,,"
                f"{25 * (n + 1)}.00,Pay Bill Online,2547****{n % 1000:03} - A PAYER,{account}\n"
            )


def measure(
    installation: Installation, folder: Path, subscribers: int, options: argparse.Namespace
) -> None:
    payments = options.payments
    print(f"{payments:,} payments, {subscribers:,} subscribers", flush=True)
    installation.create_tenant()
    installation.add_monthly_plan("Home", price=1)
    write_subscribers(people := folder / "subscribers.csv", subscribers, options.expired_every)
    installation.import_subscribers(people)
    write_statement(file := folder / "statement.csv", payments, subscribers)
    command = [*MANAGE, "reconcile_statement", str(file), "--tenant", "isp", "--method", "mpesa"]
    # Payments that the books lack make a check exit with 1.
    installation.timed("check", "sh", "-c", '"$@"; test $? = 1', "sh", *command, "--json")
    first = installation.timed("apply", *command, "--json", "--apply")
    second = installation.timed("the same file again", *command, "--json", "--apply")
    if (first["applied"], second["applied"], len(second["matched"])) != (payments, 0, payments):
        raise SystemExit("The statement was not applied exactly once.")
    subprocess.run([*MANAGE, "reconcile", "--tenant", "isp"], env=installation.env, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, nargs="+", default=[1_000, 100_000])
    parser.add_argument("--payments", type=int, default=10_000)
    parser.add_argument("--expired-every", type=int, default=5, metavar="N")
    parser.add_argument("--sqlite", action="store_true")
    options = parser.parse_args()
    with Cluster() as cluster:
        for count in options.subscribers:
            with tempfile.TemporaryDirectory() as folder:
                url = "" if options.sqlite else cluster.create_database(f"statement_{count}")
                measure(Installation(Path(folder), url), Path(folder), count, options)


if __name__ == "__main__":
    main()
