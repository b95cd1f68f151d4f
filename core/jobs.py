"""Background work. A job is a row; a worker leases it, and may die at any moment.

A claim moves the row's `due_at` ahead, so a dead worker's job comes due again by itself. A result
commits only while its claim is the latest, so a worker that was merely slow does no harm.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from threading import Event
from typing import Any, ClassVar, TypeVar

from django.apps import apps
from django.db import Error, connection, models

from core import clock
from core.db import write_transaction
from core.rows import update_rows
from core.sql import compiled
from core.supervision import start_supervised

MAX_CLAIM_CANDIDATES = 20  # due jobs that a worker tries for, before it leaves them to others
RENEWABLE_LEASE = timedelta(seconds=20)
RENEW_SECONDS = 5.0


class Job(models.Model):
    due_at = models.DateTimeField(null=True, blank=True)  # null once there is nothing left to do
    claims = models.PositiveIntegerField(default=0)

    # The furthest ahead that `due_at` is ever set. See `recover_from_clock_jump`.
    longest_wait: ClassVar[timedelta] = timedelta(days=8)

    class Meta:
        abstract = True


J = TypeVar("J", bound=Job)


class ClaimLost(Exception):
    """The lease ran out, and another worker has claimed the job."""


def claim(jobs: models.QuerySet[J], lease: timedelta) -> J | None:
    """Lease the job that has been due the longest. A paused tenant's jobs are left alone."""
    now = clock.now()
    due = jobs.filter(due_at__lte=now, tenant__paused=False).order_by("due_at")
    for job in due[:MAX_CLAIM_CANDIDATES]:
        with write_transaction():
            unclaimed = _row_if_claim_unchanged(job).filter(due_at__lte=now)
            if unclaimed.update(claims=job.claims + 1, due_at=now + lease):
                job.claims, job.due_at = job.claims + 1, now + lease
                return job
    return None


def claim_many(jobs: models.QuerySet[J], lease: timedelta, count: int) -> list[J]:
    """`claim` for several jobs at once, passing over those that another worker is claiming."""
    now = clock.now()
    due = jobs.filter(due_at__lte=now, tenant__paused=False).order_by("due_at")
    if not due.exists():
        return []
    with write_transaction():
        claimed = list(due.select_for_update(skip_locked=True, no_key=True, of=["self"])[:count])
        for job in claimed:
            job.claims, job.due_at = job.claims + 1, now + lease
        update_rows(claimed, "claims", "due_at")
    return claimed


@contextmanager
def holding_claim(job: Job, *, due_at: datetime | None) -> Iterator[None]:
    """A transaction for `job`'s result, after which it is next due at `due_at`, or never."""
    with write_transaction():
        if not _row_if_claim_unchanged(job).update(due_at=due_at):
            raise ClaimLost
        job.due_at = due_at
        yield


def any_due(model: type[models.Model], column: str = "due_at") -> Callable[[], bool]:
    """A quick look for a due row, to give a periodic task as its `may_have_work`."""

    @compiled
    def due(now: datetime) -> models.QuerySet[Any, Any]:
        rows = model._base_manager.filter(**{f"{column}__lte": now})
        return rows.order_by(column).values_list("id")[:1]

    return lambda: bool(due(clock.now()))


def job_models() -> list[Any]:
    return [model for model in apps.get_models() if issubclass(model, Job)]


def recover_from_clock_jump(model: type[Job]) -> None:
    """Make due now the jobs that were scheduled while the clock was far ahead."""
    now = clock.now()
    stranded = model._base_manager.filter(due_at__gt=now + model.longest_wait)
    if stranded.exists():
        with write_transaction():
            stranded.update(due_at=now)


def _row_if_claim_unchanged(job: Job) -> models.QuerySet[Job]:
    return type(job)._base_manager.filter(pk=job.pk, claims=job.claims)


@contextmanager
def renewing_lease(job: Job) -> Iterator[None]:
    """Keep a job's short lease through work of any length.

    It renews from a thread, because the work's own connection is in a read-only snapshot.
    """
    done = Event()

    def renew() -> None:
        with suppress(ClaimLost):
            while not done.wait(RENEW_SECONDS):
                with suppress(Error), holding_claim(job, due_at=clock.now() + RENEWABLE_LEASE):
                    pass
                connection.close()
        connection.close()

    renewer = start_supervised(renew, "lease-renewer")
    try:
        yield
    finally:
        done.set()
        renewer.join()
