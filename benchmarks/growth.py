"""Whether deposits slow down as the journal grows, and whether a web process does, on PostgreSQL.

    python -m benchmarks.growth [--lines 5000000]

Two installations take turns: one starts empty, and one with a year's history in the same tenant.
"""

import argparse
import json
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.installation import Installation
from benchmarks.isp import Isp
from benchmarks.load import drive
from benchmarks.throughput import measure
from faults.postgres import Cluster

WORKERS, SECONDS, ROUNDS = 2, 6, 7


def with_history(installation: Installation, lines: int) -> str:
    """The owner's token."""
    if not lines:
        return installation.create_tenant()
    seed = [sys.executable, "-m", "benchmarks.seed", "--lines", str(lines)]
    return str(json.loads(subprocess.check_output(seed, env=installation.env))["token"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=5_000_000)
    sizes = {f"from {lines:,} lines": lines for lines in (0, parser.parse_args().lines)}
    with Cluster() as cluster, TemporaryDirectory() as folder, ExitStack() as stack:
        isps = {}
        for name, lines in sizes.items():
            installation = Installation(Path(folder), cluster.create_database(f"lines{lines}"))
            token = with_history(installation, lines)
            isps[name] = Isp(stack.enter_context(installation.serving(WORKERS)), token)
        cluster.query("CHECKPOINT")  # or the seeding would be written out during the rounds
        cases = {n: partial(drive, i.server.port, i.deposits(), SECONDS) for n, i in isps.items()}
        for warm_up in cases.values():
            warm_up()
        before = {name: isp.server.memory_mb() for name, isp in isps.items()}
        empty, full = measure(cases, ROUNDS).values()
        for name, isp in isps.items():
            after = isp.server.memory_mb()
            print(f"{name}: a web process went from {before[name]:.1f} to {after:.1f} MB")
            isp.check_balances()
    print(f"With the history, deposits keep {full / empty:.0%} of their rate.")


if __name__ == "__main__":
    main()
