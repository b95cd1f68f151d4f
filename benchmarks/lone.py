"""One caller's deposits, which share no commit, on today's code and on release 0.1.0.

Any pause of the host changes a lone caller's rate. So the two versions take many short turns, each
pair of turns gives a ratio, and the result is the median ratio.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.installation import ROOT, Installation
from benchmarks.load import Run, drive
from benchmarks.throughput import WARM_UP_SECONDS, create_isp, run_after_pause
from faults.postgres import Cluster
from faults.upgrade import RELEASE, has_release, unpack_release

TURNS, TURN_SECONDS = 30, 1


@contextmanager
def lone_caller(cluster: Cluster, database: str, code: Path) -> Iterator[Callable[[], Run]]:
    with TemporaryDirectory() as data:
        installation = Installation(Path(data), cluster.create_database(database), code)
        isp = create_isp(installation)
        with installation.serving(2) as isp.server:
            drive(isp.server.port, isp.deposits(), WARM_UP_SECONDS)
            cluster.query("ANALYZE", database)
            yield partial(drive, isp.server.port, isp.deposits(), TURN_SECONDS, connections=1)
            isp.check_balances()


def main() -> None:
    if not has_release():
        print(f"This clone lacks {RELEASE}, so a lone caller is not compared with it.")
        return
    with Cluster() as cluster, TemporaryDirectory() as code:
        unpack_release(Path(code))
        with (
            lone_caller(cluster, "today", ROOT) as today,
            lone_caller(cluster, "released", Path(code)) as released,
        ):
            turns = [(run_after_pause(today), run_after_pause(released)) for _ in range(TURNS)]
    for name, runs in zip(("Today", RELEASE), zip(*turns, strict=True), strict=True):
        rate, p50 = median(r.rate for r in runs), median(r.percentile_ms(50) for r in runs)
        print(f"{name:8}{rate:6,.0f} deposits a second, p50 {p50:.2f} ms")
    ratio = median(now.rate / before.rate for now, before in turns)
    print(f"A lone caller runs at {ratio:.2f} times the rate of {RELEASE}.")


if __name__ == "__main__":
    main()
