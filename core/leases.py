"""Keeps a job's lease through work of any length, so that a dead worker's still runs out soon."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event

from django.db import Error, connection

from core import clock
from core.jobs import ClaimLost, Job, holding_claim
from core.supervision import start_supervised

LEASE = timedelta(seconds=20)
RENEW_SECONDS = 5.0


@contextmanager
def renewing_lease(job: Job) -> Iterator[None]:
    """Renews from a thread, because the work's own connection is in a read-only snapshot."""
    done = Event()

    def renew() -> None:
        with suppress(ClaimLost):
            while not done.wait(RENEW_SECONDS):
                with suppress(Error), holding_claim(job, due_at=clock.now() + LEASE):
                    pass
                connection.close()
        connection.close()

    renewer = start_supervised(renew, "lease-renewer")
    try:
        yield
    finally:
        done.set()
        renewer.join()
