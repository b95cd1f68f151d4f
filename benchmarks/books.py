"""Times reconciling, a CSV export, backup and restore on a PostgreSQL of its own, with fsync on.

    python -m benchmarks.books [--lines N ...]

There is a subscriber for every ten lines. Each step is a process, timed from its start, and its
memory is that process's peak.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.installation import MANAGE, Installation
from faults.postgres import Cluster

EXPORT = """
from books.tasks import make_exports
from books.exports.services import order_export
from tenants.actors import Actor
from tenants.services import tenant_named
order_export(Actor.system(tenant_named("isp")), request_id="all", kind="journal")
print(int(make_exports()))
"""
# Stored files are encrypted, so the export is read as the product reads it.
COUNT_EXPORTED = """
from django.core.files.storage import default_storage
from books.models import Export
with default_storage.open(Export.unscoped.get().stored_as) as file:
    print(file.read().count(b"\\n") - 1)
"""
TOTALS = "SELECT count(*), sum(amount), sum(id) FROM manager_journal"


def measure(cluster: Cluster, folder: Path, lines: int) -> None:
    print(f"{lines:,} lines", flush=True)
    old, new = (
        Installation(folder / name, cluster.create_database(f"{name}_{lines}"))
        for name in ("old", "new")
    )
    file = str(folder / "backup.jsonl.gz")
    sizes = ["--lines", str(lines), "--subscribers", str(lines // 10)]
    old.timed("(seeding)", sys.executable, "-m", "benchmarks.seed", *sizes)
    old.timed("reconcile", *MANAGE, "reconcile", "--json")
    old.timed("CSV export", *MANAGE, "shell", "-v0", "-c", EXPORT)
    old.timed("backup", *MANAGE, "backup", "--tenant", "isp", "--output", file, "--json")
    new.timed("restore", *MANAGE, "restore", file, "--json")
    new.timed("reconcile, restored", *MANAGE, "reconcile", "--json")
    exported = old.timed("(counting its rows)", *MANAGE, "shell", "-v0", "-c", COUNT_EXPORTED)
    before, after = (cluster.query(TOTALS, f"{name}_{lines}") for name in ("old", "new"))
    if before != after or not exported == before[0][0] == lines:
        raise SystemExit(f"Lines were lost: {exported} exported, {before} became {after}")
    print(f"  the backup is {Path(file).stat().st_size / 1e6:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[100_000, 1_000_000])
    counts = parser.parse_args().lines
    with Cluster() as cluster:
        for lines in counts:
            with tempfile.TemporaryDirectory() as folder:
                measure(cluster, Path(folder), lines)


if __name__ == "__main__":
    main()
