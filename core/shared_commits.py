"""Lets requests that are waiting at the same moment share one transaction.

Most of a small request's cost is round trips and the commit. A `SharingThread` runs each request
as a greenlet, through the usual middleware and view, until the view calls `share`. When all that
have arrived are there, it does their work together, and each goes on with its own result. No
request goes on before the commit.

Sharing is only a short cut. If the work fails together, it is tried in halves. A request that
still fails, as for a wallet that someone has locked, goes alone on another thread.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from contextvars import Context
from dataclasses import dataclass
from enum import Enum
from functools import partial
from queue import SimpleQueue
from threading import Thread
from time import monotonic, sleep
from typing import Any, TypeVar, cast

from django.conf import settings
from django.db import IntegrityError, OperationalError, close_old_connections, connection
from greenlet import getcurrent, greenlet

from core import deadlines
from core.deadlines import database_deadline, lock_wait
from core.failures import is_lock_failure, would_fail_any_work

logger = logging.getLogger(__name__)

MOST_TOGETHER = 128
GAP_SECONDS = 0.001  # requests that come closer than this belong to one burst
LOCK_WAIT_MS = 100  # long enough for another process's shared transaction to commit
WARY_LOCK_WAIT_MS = 10  # while something is known to stay locked

R = TypeVar("R")
Together = Callable[[Sequence[Any]], Sequence[Any]]


class Alone(Enum):
    """What `together` gives for a call that it has not touched, since it is an unusual one."""

    ALONE = "alone"


ALONE = Alone.ALONE


class CannotShare(Exception):
    """By this, or an `IntegrityError`, `together` says that its calls must be tried apart."""


# A call that goes alone first waits only briefly for its locks. So those of a wallet that stays
# locked move on to the second pool, and cannot take every thread of the first.
_briefly = ThreadPoolExecutor(3, "alone")
_patiently = ThreadPoolExecutor(2, "waiting")
_stuck: set[Future[None]] = set()  # in the second pool


def share(
    alone: Callable[..., R], together: Together, *arguments: Any, group: Hashable = None
) -> R:
    """What `alone(*arguments)` gives or raises, perhaps worked out with others of its `group`.

    `together` takes a list of such argument tuples, and returns for each what `alone` would return
    or raise, or else `ALONE`. It uses at most one transaction.
    """
    request = getcurrent()
    if not isinstance(request, _Request) or connection.in_atomic_block:
        return alone(*arguments)
    request.thread.waiting[together, group].append(_Call(request, alone, arguments))
    result = request.parent.switch()
    if limit := deadlines.current.get():  # for what the view still has to read
        limit.seconds_left = min(limit.seconds_left, max(request.seconds_left(), 1))
    if isinstance(result, Exception):
        raise result
    return cast(R, result)


def apart(work: Callable[[], R]) -> R:
    """What `work` gives. A view that may be on a `SharingThread` must wait for locks only so."""
    return share(work, _each_alone)


def _each_alone(calls: Sequence[Any]) -> list[Alone]:
    return [ALONE] * len(calls)


def is_sharing() -> bool:
    """Whether the caller is on a `SharingThread`, and so holds no thread while it waits."""
    return isinstance(getcurrent(), _Request)


class _Request(greenlet):  # type: ignore[misc]
    """Runs one request after another, since a new greenlet costs a few system calls."""

    thread: "SharingThread"
    arrived_at: float

    def seconds_left(self) -> float:
        """Of its time for the database, since it may have waited for others."""
        return float(settings.DATABASE_WAIT_SECONDS) - (monotonic() - self.arrived_at)

    def run(self, handle: Callable[[], object]) -> None:
        while True:
            try:
                Context().run(handle)
            except Exception:
                logger.exception("A request ended without an answer")
            if len(self.thread.idle) >= MOST_TOGETHER:
                return
            self.thread.idle.append(self)
            del handle
            handle = self.parent.switch()


@dataclass(slots=True)
class _Call:
    request: _Request
    alone: Callable[..., Any]
    arguments: tuple[Any, ...]

    def deadline(self) -> AbstractContextManager[None]:
        if (seconds := self.request.seconds_left()) <= 0:
            raise OperationalError("no answer in time")
        return database_deadline(seconds=seconds)


class SharingThread:
    def __init__(self) -> None:
        self.waiting: dict[tuple[Together, Hashable], list[_Call]] = defaultdict(list)
        self.idle: list[_Request] = []
        self._steps: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._thread = Thread(target=self._run, name="sharing", daemon=True)
        self._thread.start()

    def start(self, handle: Callable[[], object]) -> None:
        """Have `handle` called soon. It must pass on its own answer."""
        self._steps.put(partial(self._start, handle, monotonic()))

    def stop(self) -> None:
        self._steps.put(None)
        self._thread.join()

    def _run(self) -> None:
        while step := self._steps.get():
            step()
            self._take_the_rest_of_the_burst()
            while self.waiting:  # a request may share twice: its token's look-up, then its work
                together, group = next(iter(self.waiting))
                wait_ms = WARY_LOCK_WAIT_MS if _stuck else LOCK_WAIT_MS
                self._do(together, self.waiting.pop((together, group)), wait_ms)
        connection.close()

    def _take_the_rest_of_the_burst(self) -> None:
        for _ in range(MOST_TOGETHER - 1):
            # Not `get(timeout=...)`: in Python 3.11, a short one can run negative and never end.
            if self._steps.empty():
                sleep(GAP_SECONDS)
            if self._steps.empty():
                return
            if (step := self._steps.get()) is None:
                self._steps.put(None)
                return
            step()

    def _start(self, handle: Callable[[], object], arrived_at: float) -> None:
        request = self.idle.pop() if self.idle else _Request()
        request.thread, request.arrived_at = self, arrived_at
        request.switch(handle)

    def _do(self, together: Together, calls: list[_Call], lock_wait_ms: int) -> None:
        try:
            close_old_connections()
            with calls[0].deadline(), lock_wait(ms=lock_wait_ms):
                results = together([call.arguments for call in calls])
            finished = list(zip(calls, results, strict=True))
        except Exception as error:
            if would_fail_any_work(error):
                finished = [(call, error) for call in calls]  # each would only meet it again
            elif half := len(calls) // 2:
                self._do(together, calls[:half], lock_wait_ms=1)
                self._do(together, calls[half:], lock_wait_ms=1)
                return
            else:
                if not (isinstance(error, CannotShare | IntegrityError) or is_lock_failure(error)):
                    logger.exception("A request could not share, and goes alone")
                finished = [(calls[0], ALONE)]
        for call, result in finished:
            if result is ALONE:
                _briefly.submit(self._go_alone, call, LOCK_WAIT_MS)
            else:
                call.request.switch(result)

    def _go_alone(self, call: _Call, lock_wait_ms: int | None) -> None:
        try:
            close_old_connections()
            with call.deadline(), lock_wait(ms=lock_wait_ms):
                result = call.alone(*call.arguments)
        except Exception as error:
            if lock_wait_ms and is_lock_failure(error):
                _stuck.add(waiting := _patiently.submit(self._go_alone, call, None))
                waiting.add_done_callback(_stuck.discard)
                return
            result = error
        self._steps.put(partial(call.request.switch, result))
