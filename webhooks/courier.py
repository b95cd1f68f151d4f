"""Sends the outbox, so that no receiver can hold up another.

The calling thread does all the database work, and never waits for a receiver. The attempts share
one event loop, where a slow one costs a socket rather than a thread or a database connection.
"""

import asyncio
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from threading import Thread

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery

from core import clock
from core.jobs import ClaimLost
from webhooks.attempts import claim_due, record_failure, record_successes
from webhooks.models import Delivery, Endpoint
from webhooks.sending import Attempt, send

MAX_IN_FLIGHT = 512
# Failing endpoints, and an endpoint's further attempts, get a place only below this. The rest are
# kept for the first attempt of each endpoint that is well.
SHARED_PLACES = 384
MAX_PER_ENDPOINT = 16
# A failed attempt keeps its place this long for each failing endpoint, or the backlogs of dead
# receivers would keep the database busy. The longest rest must fit in the lease.
REST_SECONDS = 0.2
MAX_REST_SECONDS = 4
ROUND_SECONDS = 0.25
GATHER_SECONDS = 0.02  # for more attempts to end, so that one commit records them all


class Courier:
    def __init__(self) -> None:
        self.in_flight: dict[Future[Attempt], Delivery] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="webhook-sender", daemon=True)
        self._thread.start()

    def round(self) -> bool:
        """Start what is due and record what has ended. Returns whether anything was in flight."""
        self._start_due()
        if not self.in_flight:
            return False
        wait(self.in_flight, ROUND_SECONDS, FIRST_COMPLETED)
        self._record(wait(self.in_flight, GATHER_SECONDS).done)
        return True

    def close(self) -> None:
        """Wait for what is in flight, without recording it, and stop."""
        wait(self.in_flight)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _start_due(self) -> None:
        waiting = list(_endpoints_with_work())
        places = self._places(waiting)
        failing = sum(bool(endpoint.failing_since) for endpoint in waiting)
        rest_seconds = min(REST_SECONDS * max(failing, 1), MAX_REST_SECONDS)
        for delivery in claim_due(places) if places else []:
            attempt = _attempt(delivery.endpoint, delivery, rest_seconds)
            self.in_flight[asyncio.run_coroutine_threadsafe(attempt, self._loop)] = delivery

    def _places(self, waiting: list[Endpoint]) -> dict[Endpoint, int]:
        """How many more attempts each endpoint may start: an equal share, or one if it fails."""
        busy = Counter(delivery.endpoint_id for delivery in self.in_flight.values())
        active = len({*busy, *(endpoint.id for endpoint in waiting)})
        taken, places = len(self.in_flight), {}
        for endpoint in sorted(waiting, key=lambda e: (busy[e.id], bool(e.failing_since))):
            share = 1 if endpoint.failing_since else min(SHARED_PLACES // active, MAX_PER_ENDPOINT)
            count = min(share - busy[endpoint.id], SHARED_PLACES - taken)
            if not (busy[endpoint.id] or endpoint.failing_since) and taken < MAX_IN_FLIGHT:
                count = max(count, 1)
            if count > 0:
                places[endpoint] = count
                taken += count
        return places

    def _record(self, futures: set[Future[Attempt]]) -> None:
        """If this fails, the leases run out and the deliveries are sent again."""
        ended = {future: self.in_flight.pop(future) for future in futures}
        if sent := [d for f, d in ended.items() if not (f.exception() or f.result().error)]:
            record_successes(sent)
        for future, delivery in ended.items():
            if (attempt := future.result()).error:
                with suppress(ClaimLost):
                    record_failure(delivery, attempt)


def _endpoints_with_work() -> QuerySet[Endpoint]:
    """Those that have waited longest come first."""
    due = Delivery.unscoped.filter(endpoint=OuterRef("id"), due_at__lte=clock.now())
    return (
        Endpoint.unscoped.filter(Endpoint.listening(), tenant__paused=False)
        .alias(due_since=Subquery(due.order_by("due_at").values("due_at")[:1]))
        .filter(due_since__isnull=False)
        .order_by("due_since")
    )


async def _attempt(endpoint: Endpoint, delivery: Delivery, rest_seconds: float) -> Attempt:
    attempt = await send(
        url=endpoint.url,
        secret=endpoint.secret,
        delivery_id=str(delivery.uuid),
        body=delivery.body,
        allowed_hosts=settings.WEBHOOK_ALLOWED_HOSTS,
    )
    if attempt.error:
        await asyncio.sleep(rest_seconds)
    return attempt
