"""Times the queueing of a reminder for every subscriber, on SQLite and on a PostgreSQL of its own.

    python -m benchmarks.reminders [--subscribers N] [--only sqlite|postgresql]

Every subscriber's plan ends the day after tomorrow. No worker runs, so nothing is sent.
"""

import argparse
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.installation import MANAGE, Installation
from faults.postgres import Cluster

SET_UP = """
from activations.plans import add_plan
from notices.services import add_channel
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.services import edit_tenant
system = Actor.system(Tenant.objects.get())
edit_tenant(system, timezone="Africa/Nairobi")
add_plan(system, name="Home", price=1500, duration=1, duration_unit="months")
add_channel(system, kind="sms", url="kannel://isp:secret@127.0.0.1:9")
"""
REMIND = """
from notices.models import Message
from notices.tasks import remind_subscribers
remind_subscribers()
print(Message.unscoped.filter(event="expiring", status="pending").count())
"""


def measure(folder: Path, database_url: str, subscribers: int) -> None:
    installation = Installation(folder, database_url)
    installation.create_tenant()
    installation.run_python(SET_UP)
    expiry = (datetime.now(UTC) + timedelta(days=2)).isoformat(timespec="seconds")
    file = folder / "subscribers.csv"
    with file.open("w") as rows:
        rows.write("username,name,phone,plan,expires\n")
        for n in range(subscribers):
            rows.write(f"user{n},Customer {n},0722{n:06},Home,{expiry}\n")
    installation.import_subscribers(file)
    for step in ("queue them all", "look again"):
        queued = installation.timed(step, *MANAGE, "shell", "-v0", "-c", REMIND)
        if queued != subscribers:
            raise SystemExit(f"{queued:,} reminders are queued, for {subscribers:,} subscribers.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, default=100_000)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    options = parser.parse_args()
    for database in [options.only] if options.only else ["sqlite", "postgresql"]:
        print(f"{database}, {options.subscribers:,} subscribers")
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            cluster = database == "postgresql" and stack.enter_context(Cluster())
            measure(
                folder, cluster.create_database("reminders") if cluster else "", options.subscribers
            )


if __name__ == "__main__":
    main()
