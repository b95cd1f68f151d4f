"""`make test`: the suite on SQLite and, side by side with it, on a throwaway PostgreSQL cluster."""

import os
import subprocess
import sys
from contextlib import ExitStack
from tempfile import TemporaryFile

from faults.postgres import Cluster
from faults.programs import find_program

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *sys.argv[1:]]


def on(url):
    return {**os.environ, "TEST_DATABASE_URL": url}


def main():
    if not find_program("initdb"):
        failed = subprocess.call(PYTEST, env=on(""))
        print("Skipped the PostgreSQL pass: it needs initdb and postgres, which are not installed.")
        return failed or bool(os.environ.get("CI"))
    with ExitStack() as stack:
        cluster = stack.enter_context(Cluster(fsync="off", max_connections=200))
        log = stack.enter_context(TemporaryFile("w+"))
        second = subprocess.Popen(PYTEST, env=on(cluster.url()), stdout=log, stderr=log)
        stack.callback(second.terminate)
        print("== SQLite (the PostgreSQL pass runs meanwhile, and reports after)", flush=True)
        statuses = [subprocess.call(PYTEST, env=on("")), second.wait()]
        log.seek(0)
        print(f"== PostgreSQL\n{log.read()}", end="")
    return any(statuses)


if __name__ == "__main__":
    sys.exit(int(main()))
