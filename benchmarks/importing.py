"""Times `import_subscribers` on a PostgreSQL of its own, with fsync on.

    python -m benchmarks.importing [--subscribers N ...]

Every row has a password, an opening balance and a running plan, which is the most work.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.installation import MANAGE, Installation
from faults.postgres import Cluster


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


def measure(cluster: Cluster, folder: Path, count: int) -> None:
    database, file = f"import_{count}", folder / "subscribers.csv"
    print(f"{count:,} subscribers", flush=True)
    installation = Installation(folder, cluster.create_database(database))
    installation.create_tenant()
    installation.add_monthly_plan("Home", price=1)
    total = write_list(file, count)
    command = [*MANAGE, "import_subscribers", str(file), "--tenant", "isp", "--json"]
    first = installation.timed("import", *command, max_mb=200)
    second = installation.timed("the same file again", *command)
    stored = cluster.query(
        "SELECT (SELECT count(*) FROM subscriptions), sum(balance) FROM wallets", database
    )
    if (first["imported"], second["imported"], stored) != (count, 0, [(count, total)]):
        raise SystemExit(f"The books are wrong: {first}, {second}, {stored}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, nargs="+", default=[10_000, 500_000])
    counts = parser.parse_args().subscribers
    with Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        for count in counts:
            measure(cluster, Path(folder), count)


if __name__ == "__main__":
    main()
