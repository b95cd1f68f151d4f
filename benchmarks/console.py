"""Times the admin UI's pages for a large tenant on PostgreSQL, and counts their queries.

    python -m benchmarks.console [--subscribers N] [--lines M]

Exits 1 if a page's median is over its budget in `pages.py`, or if it makes more queries than for a
tenant a twentieth of the size. Requests go through all of Django in this process, with no socket.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from benchmarks.installation import Installation
from faults.postgres import Cluster

SMALLER_BY = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subscribers", type=int, default=100_000)
    parser.add_argument("--lines", type=int, default=1_000_000)
    options = parser.parse_args()
    with TemporaryDirectory() as folder, Cluster() as cluster:
        os.environ.update(Installation(Path(folder), cluster.create_database("xradius")).env)
        for slug, part in (("small", SMALLER_BY), ("large", 1)):
            size = [
                f"--subscribers={options.subscribers // part}",
                f"--lines={options.lines // part}",
            ]
            seed = [sys.executable, "-m", "benchmarks.seed", f"--tenant={slug}", *size]
            subprocess.run(seed, check=True, stdout=subprocess.DEVNULL)
        os.environ.update(DJANGO_SETTINGS_MODULE="xradius.settings", ALLOWED_HOSTS="testserver")
        django.setup()
        from benchmarks.pages import compare

        sys.exit(0 if compare("small", "large") else 1)


if __name__ == "__main__":
    main()
