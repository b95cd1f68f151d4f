"""Sends an outbox, so that no destination can hold up another. Webhooks and messages both use it.

The calling thread does all the database work, and never waits for a destination. The attempts
share one event loop, where a slow one costs a socket rather than a database connection.
"""

import asyncio
import random
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Any, Generic, TypeVar

import uvloop
from django.db.models import OuterRef, QuerySet, Subquery

from core import clock
from core.db import write_transaction
from core.jobs import ClaimLost, Job
from core.rows import update_rows
from core.sql import compiled
from core.supervision import start_supervised
from webhooks.models import Destination
from webhooks.outbound import DEADLINE_SECONDS

LEASE = timedelta(seconds=DEADLINE_SECONDS + 10)
JITTER = 0.1
MAX_RETRY_AFTER = timedelta(hours=1)

MAX_IN_FLIGHT = 512
# Failing destinations, and a destination's further attempts, get a slot only below this. The rest
# are kept for the first attempt of each healthy destination.
SHARED_SLOTS = 384
MAX_PER_DESTINATION = 16
# A failed attempt keeps its slot this long for each failing destination, or the backlogs of dead
# ones would keep the database busy. The longest cooldown must fit in the lease.
COOLDOWN_SECONDS = 0.2
MAX_COOLDOWN_SECONDS = 4
ROUND_SECONDS = 0.25
GATHER_SECONDS = 0.02  # for more attempts to end, so that one commit records them all


@dataclass(frozen=True, slots=True)
class Attempt:
    """How one try went. `error` is empty after a success, and never quotes the receiver."""

    error: str = ""
    retry_after_seconds: int = 0
    final: bool = False  # the other side refused it for good
    maybe_arrived: bool = False

    def next_at(self, failures: int, waits: Sequence[timedelta]) -> datetime | None:
        """When to try again after so many earlier failures, or None to give up."""
        if self.final or failures >= len(waits):
            return None
        asked = min(timedelta(seconds=self.retry_after_seconds), MAX_RETRY_AFTER)
        return clock.now() + max(waits[failures] * random.uniform(1, 1 + JITTER), asked)


D = TypeVar("D", bound=Destination)
J = TypeVar("J", bound=Job)


def with_work_due(
    destinations: QuerySet[Any], jobs: QuerySet[J], field: str, now: datetime
) -> QuerySet[Any]:
    """The destinations that `field` of a due job names. The longest waiting comes first."""
    due = jobs.filter(**{field: OuterRef("id")}, due_at__lte=now).order_by("due_at")
    timed: QuerySet[Any] = destinations.alias(due_since=Subquery(due.values("due_at")[:1]))
    return timed.filter(tenant__paused=False, due_since__isnull=False).order_by("due_since")


class Courier(ABC, Generic[D, J]):
    """Leases the due jobs of an outbox, attempts them side by side, and records how each went."""

    def __init__(self) -> None:
        self.in_flight: dict[Future[Attempt], tuple[D, J]] = {}
        self._lock_due = cache(self._compile_lock_due)
        self._loop = uvloop.new_event_loop()
        self._thread = start_supervised(self._loop.run_forever, "courier")

    @abstractmethod
    def due_destinations(self) -> list[D]:
        """The destinations that have a job due."""

    @abstractmethod
    def jobs_of(self, destination: D) -> QuerySet[J]:
        """This is compiled, so it may use only the destination's id."""

    def store_leased(self, destination: D, jobs: list[J]) -> list[J]:
        """Store the leases of these locked jobs, and return those that are to be sent.

        It runs in the caller's transaction.
        """
        update_rows(jobs, "claims", "due_at")
        return jobs

    @abstractmethod
    async def attempt(self, destination: D, job: J) -> Attempt:
        """Send one job, within `DEADLINE_SECONDS` and without the database."""

    @abstractmethod
    def record_successes(self, sent: Collection[tuple[D, J]]) -> None: ...

    @abstractmethod
    def record_failure(self, destination: D, job: J, attempt: Attempt) -> None:
        """Set the next attempt, or give up. Raises `ClaimLost` if another worker has the job."""

    def run_round(self) -> bool:
        """Start what is due and record what has ended. Returns whether there was any work."""
        leased = self._start_due()
        if not self.in_flight:
            return leased
        wait(self.in_flight, ROUND_SECONDS, FIRST_COMPLETED)
        self._record_ended(wait(self.in_flight, GATHER_SECONDS).done)
        return True

    def close(self) -> None:
        """Wait for what is in flight, without recording it, and stop."""
        wait(self.in_flight)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _start_due(self) -> bool:
        waiting = self.due_destinations()
        slots = self._allot_slots(waiting)
        if not slots:
            return False
        with write_transaction():
            leased = [(to, self.lease(to, count)) for to, count in slots]
            to_send = [
                (to, job) for to, jobs in leased if jobs for job in self.store_leased(to, jobs)
            ]
        failing = sum(bool(destination.failing_since) for destination in waiting)
        cooldown_seconds = min(COOLDOWN_SECONDS * max(failing, 1), MAX_COOLDOWN_SECONDS)
        for destination, job in to_send:
            attempt = self._attempt_then_cool_down(destination, job, cooldown_seconds)
            self.in_flight[asyncio.run_coroutine_threadsafe(attempt, self._loop)] = destination, job
        return any(jobs for _destination, jobs in leased)

    def lease(self, destination: D, count: int) -> list[J]:
        """`core.jobs.claim` for several rows. `store_leased` must then store them.

        It runs in the caller's transaction.
        """
        now = clock.now()
        leased = self._lock_due(count)(destination, now)
        for job in leased:
            job.claims, job.due_at = job.claims + 1, now + LEASE
        return leased

    def _compile_lock_due(self, count: int) -> Callable[[D, datetime], list[J]]:
        """A query for the `count` jobs due longest, passing over those that others have locked."""

        @compiled
        def lock_due(destination: D, now: datetime) -> QuerySet[J]:
            due = self.jobs_of(destination).filter(due_at__lte=now).order_by("due_at")
            return due.select_for_update(skip_locked=True, no_key=True)[:count]

        return lock_due

    def _allot_slots(self, waiting: list[D]) -> list[tuple[D, int]]:
        """How many more attempts each destination may start: an equal share, or one if it fails."""
        busy = Counter(destination.pk for destination, _job in self.in_flight.values())
        active = len({*busy, *(destination.pk for destination in waiting)})
        taken, slots = len(self.in_flight), []
        for to in sorted(waiting, key=lambda to: (busy[to.pk], bool(to.failing_since))):
            share = 1 if to.failing_since else min(SHARED_SLOTS // active, MAX_PER_DESTINATION)
            count = min(share - busy[to.pk], SHARED_SLOTS - taken)
            if not (busy[to.pk] or to.failing_since) and taken < MAX_IN_FLIGHT:
                count = max(count, 1)
            if count > 0:
                slots.append((to, count))
                taken += count
        return slots

    async def _attempt_then_cool_down(
        self, destination: D, job: J, cooldown_seconds: float
    ) -> Attempt:
        attempt = await self.attempt(destination, job)
        if attempt.error:
            await asyncio.sleep(cooldown_seconds)
        return attempt

    def _record_ended(self, futures: set[Future[Attempt]]) -> None:
        """If this fails, the leases run out and the jobs come due again."""
        ended = {future: self.in_flight.pop(future) for future in futures}
        if sent := [pair for f, pair in ended.items() if not (f.exception() or f.result().error)]:
            self.record_successes(sent)
        for future, (destination, job) in ended.items():
            if (attempt := future.result()).error:
                with suppress(ClaimLost):
                    self.record_failure(destination, job, attempt)
