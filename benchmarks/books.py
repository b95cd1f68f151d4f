"""Times reconciling, a CSV export, backup and restore on a PostgreSQL of its own, with fsync on.

    python -m benchmarks.books [--lines N ...]

There is a subscriber for every ten lines. Each step is a process, timed from its start, and its
memory is that process's peak.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from faults.postgres import Cluster

MANAGE = [str(Path(__file__).resolve().parents[1] / "manage.py")]
EXPORT = """
from books.duties import make_exports
from books.exports.services import order_export
from tenants.actors import Actor
from tenants.services import tenant_named
order_export(Actor.system(tenant_named("isp")), request_id="all", kind="journal")
print(int(make_exports()))
"""
TOTALS = "SELECT count(*), sum(amount), sum(id) FROM manager_journal"


def timed(step: str, arguments: list[str], url: str, folder: Path) -> Any:
    """Print a command's time and peak memory, and return its JSON."""
    env = {**os.environ, "DATABASE_URL": url, "XRADIUS_DATA_DIR": str(folder)}
    started = time.monotonic()
    with subprocess.Popen([sys.executable, *arguments], env=env, stdout=subprocess.PIPE) as process:
        output = process.stdout.read() if process.stdout else b""
        _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{step} failed: {output[:2000]!r}")
    print(
        f"  {step:<20}{time.monotonic() - started:6.1f} s{usage.ru_maxrss // 1024:6} MB", flush=True
    )
    return json.loads(output)


def measure(cluster: Cluster, folder: Path, lines: int) -> None:
    print(f"{lines:,} lines", flush=True)
    old = cluster.create_database(f"old_{lines}"), folder / "old"
    new = cluster.create_database(f"new_{lines}"), folder / "new"
    file = str(folder / "backup.jsonl.gz")
    sizes = ["--lines", str(lines), "--subscribers", str(lines // 10)]
    timed("(seeding)", ["-m", "benchmarks.seed", *sizes], *old)
    timed("reconcile", [*MANAGE, "reconcile", "--json"], *old)
    timed("CSV export", [*MANAGE, "shell", "-v0", "-c", EXPORT], *old)
    timed("backup", [*MANAGE, "backup", "--tenant", "isp", "--output", file, "--json"], *old)
    timed("restore", [*MANAGE, "restore", file, "--json"], *new)
    timed("reconcile, restored", [*MANAGE, "reconcile", "--json"], *new)
    [export] = (folder / "old" / "files" / "exports").iterdir()
    with export.open("rb") as rows:
        exported = sum(1 for _ in rows) - 1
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
