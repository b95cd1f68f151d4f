"""Times `import_subscribers` on a PostgreSQL of its own, with fsync on.

    python -m benchmarks.importing [--subscribers N ...]

Every row has a password, an opening balance and a running plan, which is the most work.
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

MANAGE = [sys.executable, str(Path(__file__).resolve().parents[1] / "manage.py")]
ADD_PLAN = """
from activations.plans import add_plan
from tenants.actors import Actor
from tenants.services import tenant_named
system = Actor.system(tenant_named("isp"))
add_plan(system, name="Home", price=1, duration=1, duration_unit="months")
"""


def write_list(path: Path, count: int) -> int:
    """Return the sum of the balances, in cents."""
    with path.open("w", encoding="utf-8") as file:
        file.write("username,password,full_name,phone,email,balance,plan,expires_at\n")
        for n in range(count):
            file.write(
                f"user{n},{n:08},Zoë Number {n},07{n:08},user{n}@example.com,"
                f"{n % 900}.50,Home,{28 - n % 28}/03/2099\n"
            )
    return sum(n % 900 * 100 + 50 for n in range(count))


def timed(command: list[str], env: dict[str, str]) -> tuple[Any, str]:
    """A command's JSON, and its time and peak memory."""
    started = time.monotonic()
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE) as process:
        output = process.stdout.read() if process.stdout else b""
        _pid, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"The import failed: {output[:2000]!r}")
    seconds, cpu_seconds = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    cost = f"{seconds:.1f} s ({cpu_seconds:.1f} s of its own CPU), {usage.ru_maxrss // 1024} MB"
    return json.loads(output), cost


def measure(cluster: Cluster, folder: Path, count: int) -> None:
    database, file = f"import_{count}", folder / "subscribers.csv"
    url = cluster.create_database(database)
    env = {**os.environ, "DATABASE_URL": url, "XRADIUS_DATA_DIR": str(folder)}
    for step in (["create_tenant", "isp", "--currency", "USD"], ["shell", "-c", ADD_PLAN]):
        subprocess.run([*MANAGE, *step], env=env, check=True, stdout=subprocess.DEVNULL)
    total = write_list(file, count)
    command = [*MANAGE, "import_subscribers", str(file), "--tenant", "isp", "--json"]
    first, first_cost = timed(command, env)
    second, second_cost = timed(command, env)
    stored = cluster.query(
        "SELECT (SELECT count(*) FROM subscriptions), sum(balance) FROM wallets", database
    )
    if (first["imported"], second["imported"], stored) != (count, 0, [(count, total)]):
        raise SystemExit(f"The books are wrong: {first}, {second}, {stored}")
    print(f"{count:,} subscribers: {first_cost}; the same file again: {second_cost}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, nargs="+", default=[10_000, 100_000])
    counts = parser.parse_args().subscribers
    with Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        for count in counts:
            measure(cluster, Path(folder), count)


if __name__ == "__main__":
    main()
