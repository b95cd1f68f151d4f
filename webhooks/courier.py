"""Sends the outbox, so that no receiver can hold up another.

The calling thread does all the database work, and never waits for a receiver. The attempts share
one event loop, where a slow one costs a socket rather than a thread or a database connection.
"""

import asyncio
import time
from collections import Counter
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from datetime import timedelta
from threading import Thread

from django.conf import settings
from django.db.models import OuterRef, QuerySet, Subquery

from core import clock
from core.jobs import ClaimLost, claim
from webhooks.attempts import record_attempt
from webhooks.models import Delivery, Endpoint
from webhooks.sending import DEADLINE_SECONDS, Attempt, send

LEASE = timedelta(seconds=DEADLINE_SECONDS + 10)
MAX_IN_FLIGHT = 512
# Failing endpoints, and an endpoint's further attempts, get a place only below this. The rest are
# kept for the first attempt of each endpoint that is well.
SHARED_PLACES = 128
MAX_PER_ENDPOINT = 8
REST_AFTER_FAILURE_SECONDS = 0.2  # or a dead receiver's backlog would keep the database busy
ROUND_SECONDS = 0.25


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
        ended, _running = wait(self.in_flight, ROUND_SECONDS, FIRST_COMPLETED)
        for future in ended:
            # If this fails, the lease runs out and the delivery is sent again.
            with suppress(ClaimLost):
                record_attempt(self.in_flight.pop(future), future.result())
        return True

    def close(self) -> None:
        """Wait for what is in flight, without recording it, and stop."""
        wait(self.in_flight)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _start_due(self) -> None:
        busy = Counter(delivery.endpoint_id for delivery in self.in_flight.values())
        # Claiming stops in time to record the results that wait, well within their leases.
        until = time.monotonic() + ROUND_SECONDS
        waiting = sorted(_endpoints_with_work(), key=lambda e: (busy[e.id], bool(e.failing_since)))
        for endpoint in waiting:
            while self._has_place(endpoint, busy[endpoint.id]):
                delivery = claim(Delivery.unscoped.filter(endpoint=endpoint), LEASE)
                if delivery is None:
                    break
                attempt = _attempt(endpoint, delivery)
                self.in_flight[asyncio.run_coroutine_threadsafe(attempt, self._loop)] = delivery
                busy[endpoint.id] += 1
                if time.monotonic() > until:
                    return

    def _has_place(self, endpoint: Endpoint, busy: int) -> bool:
        if endpoint.failing_since:
            return not busy and len(self.in_flight) < SHARED_PLACES
        places = SHARED_PLACES if busy else MAX_IN_FLIGHT
        return busy < MAX_PER_ENDPOINT and len(self.in_flight) < places


def _endpoints_with_work() -> QuerySet[Endpoint]:
    """Those that have waited longest come first."""
    due = Delivery.unscoped.filter(endpoint=OuterRef("id"), due_at__lte=clock.now())
    return (
        Endpoint.unscoped.filter(Endpoint.listening(), tenant__paused=False)
        .alias(due_since=Subquery(due.order_by("due_at").values("due_at")[:1]))
        .filter(due_since__isnull=False)
        .order_by("due_since")
    )


async def _attempt(endpoint: Endpoint, delivery: Delivery) -> Attempt:
    attempt = await send(
        url=endpoint.url,
        secret=endpoint.secret,
        delivery_id=str(delivery.uuid),
        body=delivery.body,
        allowed_hosts=settings.WEBHOOK_ALLOWED_HOSTS,
    )
    if attempt.error:
        await asyncio.sleep(REST_AFTER_FAILURE_SECONDS)
    return attempt
