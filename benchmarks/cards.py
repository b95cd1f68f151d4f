"""Times the making of the largest batch, on both databases, while deposits keep coming.

python -m benchmarks.cards
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from time import sleep

from benchmarks.installation import Installation
from benchmarks.load import drive
from benchmarks.throughput import create_isp
from faults.postgres import Cluster

COUNT = 100_000


def measure(name: str, installation: Installation) -> None:
    isp, ready = create_isp(installation), Event()
    with installation.serving(2) as isp.server:
        drive(isp.server.port, isp.deposits(), 3)
        order = {"request_id": "batch", "count": COUNT, "mode": "balance", "value": 1}
        path = f"card-batches/{isp.call('card-batches', order)['batch_id']}"

        def watch() -> None:
            while isp.call(path)["status"] != "ready":
                sleep(0.5)
            ready.set()

        Thread(target=watch, daemon=True).start()
        deposits = isp.deposits()
        until_ready = (next(deposits) for _ in iter(ready.is_set, True))
        meanwhile = drive(isp.server.port, until_ready, seconds=300, connections=2)
        made = isp.call(path)["counts"]["unused"]
        peak = isp.server.memory_mb(of_worker=True, field="VmHWM")
        isp.check_balances()
    print(
        f"{name}: {made:,} cards in {meanwhile.seconds:.1f} s, with a worker of {peak:.0f} MB. "
        f"Meanwhile, {meanwhile.rate:,.0f} deposits a second on two connections: p99 "
        f"{meanwhile.percentile_ms(99):.0f} ms, slowest {max(meanwhile.latencies) * 1000:.0f} ms."
    )


def main() -> None:
    with TemporaryDirectory() as folder:
        measure("SQLite", Installation(Path(folder)))
        with Cluster() as cluster:
            measure("PostgreSQL", Installation(Path(folder), cluster.create_database("xradius")))


if __name__ == "__main__":
    main()
