"""Limits how long the current request may wait for PostgreSQL.

A server's own time-outs cannot bound that: the server may hang, PgBouncer may queue, and a COMMIT
waits for a dead standby for ever. So the client stops waiting by itself. Only a web request has a
limit, and only stalls count towards it, so any number of quick statements may run.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

STALL_SECONDS = 0.5


@dataclass(slots=True)
class Deadline:
    seconds_left: float
    stalls_add_up: bool = True

    def spend(self, seconds: float) -> None:
        if self.stalls_add_up and seconds >= min(STALL_SECONDS, self.seconds_left):
            self.seconds_left -= seconds


current: ContextVar[Deadline | None] = ContextVar("database deadline", default=None)


@contextmanager
def database_deadline(seconds: float | None) -> Iterator[None]:
    """Allow `seconds` of stalls in all. None removes the limit, as a long report needs."""
    token = current.set(None if seconds is None else Deadline(seconds))
    try:
        yield
    finally:
        current.reset(token)


def allow_long_work() -> None:
    """Stop adding stalls up. Only a single stall longer than the time left then ends the work."""
    if limit := current.get():
        limit.stalls_add_up = False


lock_wait_ms: ContextVar[int | None] = ContextVar("lock wait", default=None)


@contextmanager
def lock_wait(*, ms: int | None) -> Iterator[None]:
    """Have write transactions on PostgreSQL give up on a lock this soon, to be tried again."""
    token = lock_wait_ms.set(ms)
    try:
        yield
    finally:
        lock_wait_ms.reset(token)
