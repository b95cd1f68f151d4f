"""An upgrade from release 0.1.0, begun by killing it while jobs are pending."""

import io
import subprocess
import tarfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from faults.checker import Finding, Query
from faults.idle import MAX_STALL_SECONDS
from faults.nodes import CHECKOUT
from faults.programs import find_program, wait_until
from faults.systems import System
from faults.workload import Workload

RELEASE = "0.1.0"
RELEASE_COMMIT = "ff643df"
MISSING = (
    f"Release {RELEASE} is commit {RELEASE_COMMIT}, which this checkout lacks."
    " Fetch the whole history with git, or run with --no-upgrade."
)
# The jobs that must be pending at the kill, and the status in which each must end.
JOBS = {"card_batches": "ready", "exports": "ready", "webhook_deliveries": "delivered"}

PendingJobs = dict[str, set[object]]  # the ids of pending jobs, by table


def has_release() -> bool:
    return bool(find_program("git")) and not _git("cat-file", "-e", RELEASE_COMMIT).returncode


def unpack_release(folder: Path) -> None:
    if not has_release():
        raise FileNotFoundError(MISSING)
    with tarfile.open(fileobj=io.BytesIO(_git("archive", RELEASE_COMMIT).stdout)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # from Python 3.11.4
        archive.extractall(folder)


def upgrade(
    system: System, workload: Workload, python_path: Sequence[Path], log: Callable[[str], object]
) -> PendingJobs:
    """Follow docs/deploy/upgrading.md while the clients go on sending, then replay all old keys."""
    system.worker.kill()
    for node in system.nodes:
        node.suspend_worker()
    workload.wait_for_operations(["make_batch", "export"])
    for node in system.nodes:
        node.kill()
    old = [intent for intent in workload.history if intent.answers]
    pending_jobs = {table: _ids(system.query, table, "pending") for table in JOBS}
    counts = ", ".join(f"{table} {len(ids):,}" for table, ids in pending_jobs.items())
    log(f"Killed release {RELEASE} after {len(workload.history):,} intents. Pending: {counts}")
    system.installation.install(*python_path)
    for node in system.nodes:
        node.start()
    for node in system.nodes:
        node.wait_until_healthy()
    system.worker.start()
    log(f"Upgraded. Replaying {len(old):,} keys")
    workload.replay(old)
    wait_until(  # before any fault, since an export rightly fails on a full disk
        lambda: not pending_jobs["exports"] & _ids(system.query, "exports", "pending"),
        "the exports that were in hand",
        seconds=MAX_STALL_SECONDS,
    )
    return pending_jobs


def check_pending_jobs(pending_jobs: PendingJobs, query: Query) -> Iterator[Finding]:
    for table, ids in pending_jobs.items():
        if not ids:
            yield Finding("upgrade", f"nothing was pending in {table}, so that was not tried")
        if unfinished := ids - _ids(query, table, JOBS[table]):
            yield Finding("upgrade", f"{len(unfinished)} jobs in {table} were never finished")


def _ids(query: Query, table: str, status: str) -> set[object]:
    return {job for (job,) in query(f"SELECT id FROM {table} WHERE status = '{status}'")}


def _git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["git", *arguments], cwd=CHECKOUT, capture_output=True)
