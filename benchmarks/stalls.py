"""Deposits a second while 200 requests are stalled halfway through their bodies.

    python -m benchmarks.stalls [--seconds S] [--rounds N]

Rounds with and without the stalled requests take turns. It then waits to see those ended, and
measures what the idle worker costs.
"""

import argparse
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.installation import Installation, cpu_seconds
from benchmarks.isp import Isp
from benchmarks.load import drive, post
from faults.postgres import Cluster
from faults.programs import HOST

STALLED = 200
IDLE_SECONDS = 15


@contextmanager
def stalled(isp: Isp) -> Iterator[list[socket.socket]]:
    request = post("users/1/deposit", isp.resellers[0][1], {"request_id": "k", "amount": "1.00"})
    with ExitStack() as stack:
        address = (HOST, isp.server.port)
        callers = [stack.enter_context(socket.create_connection(address)) for _ in range(STALLED)]
        for caller in callers:
            caller.sendall(request[:-15])
        yield callers


def measure(isp: Isp, seconds: float, rounds: int) -> None:
    port, usual, beside_stalls = isp.server.port, [], []
    drive(port, isp.deposits(), 2)
    for _ in range(rounds):
        usual.append(drive(port, isp.deposits(), seconds).rate)
        with stalled(isp):
            beside_stalls.append(drive(port, isp.deposits(), seconds).rate)
    free, hindered = median(usual), median(beside_stalls)
    print(f"Deposits a second: {free:,.0f}, and {hindered:,.0f} beside {STALLED} stalled requests.")
    print(f"They keep {hindered / free:.0%} of their rate.")
    if hindered < 0.8 * free:
        raise SystemExit("Stalled requests must leave deposits 80% of their rate.")

    with stalled(isp) as callers:
        started_at = time.monotonic()
        statuses = {caller.recv(12)[-3:].decode() for caller in callers}
        print(f"The stalled were answered {statuses} in {time.monotonic() - started_at:.0f} s.")
    isp.check_balances()
    time.sleep(5)
    worker = isp.server.processes(of_worker=True)
    before = cpu_seconds(worker)
    time.sleep(IDLE_SECONDS)
    share = (cpu_seconds(worker) - before) / IDLE_SECONDS
    print(f"The idle worker takes {share:.1%} of a core.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with Cluster() as cluster, TemporaryDirectory() as folder:
        installation = Installation(Path(folder), cluster.create_database("xradius"))
        token = installation.create_tenant()
        with installation.serving(2) as server:
            measure(Isp(server, token), options.seconds, options.rounds)


if __name__ == "__main__":
    main()
