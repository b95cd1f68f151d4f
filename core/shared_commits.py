"""Lets requests that are waiting at the same moment share one transaction.

Most of a small request's cost is round trips and the commit. A `SharingThread` runs each request
as a greenlet, through the usual middleware and view, until it calls `share`. Once all that have
arrived are paused there, the thread does their work as one batch, and resumes each with its own
result. No request is resumed before its commit.

A batch that fails is tried in halves. A call that is still blocked by a lock waits for it on
another thread, so that it holds up only the calls that need the same lock.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from threading import Thread
from time import monotonic, sleep
from typing import Any, TypeVar, cast

from django.conf import settings
from django.db import OperationalError, close_old_connections, connection
from greenlet import getcurrent, greenlet

from core import deadlines
from core.blocked_calls import BlockedCalls
from core.deadlines import database_deadline, lock_wait
from core.failures import is_lock_failure, would_fail_any_work
from core.supervision import start_supervised

MAX_BATCH_SIZE = 128
BURST_GAP_SECONDS = 0.001  # requests that come closer than this belong to one burst
BATCH_LOCK_WAIT_MS = 200  # long enough for another process's batch to commit
CONTENDED_LOCK_WAIT_MS = 10  # for the halves of a batch, and while a lock is known to be held
TURN_LOCK_WAIT_MS = 250  # one turn of a blocked call on a waiting thread
TIMEOUT_MESSAGE = "no answer in time"

C = TypeVar("C")
R = TypeVar("R")
RunBatch = Callable[[Sequence[Any]], Iterable[Any]]


def share(
    run_batch: Callable[[Sequence[C]], Iterable[R | Exception]],
    call: C,
    *,
    group: Hashable = None,
    caller: Hashable = None,
    subject: Hashable = None,
) -> R:
    """The result of `call`, perhaps worked out in one batch with others of its `group`.

    `run_batch` gives each call's result, in order, once it is committed. A result that is an
    exception is raised here. If `run_batch` raises, it must be safe to run again for the calls that
    it had not answered. `caller` and `subject`, such as a manager's id and a subscriber's, say
    where the call waits if it is blocked by a lock.
    """
    request, limit = getcurrent(), deadlines.current.get()
    result: object
    if not isinstance(request, _RequestGreenlet) or connection.in_atomic_block:
        [result] = run_batch([call])
    else:
        started_at = monotonic()
        seconds = limit.seconds_left if limit else settings.DATABASE_WAIT_SECONDS
        subject = object() if subject is None else subject
        shared = _SharedCall(request, run_batch, call, group, caller, subject, started_at + seconds)
        request.thread.add_to_batch(shared)
        result = request.parent.switch()
        if limit:  # a second is left for what the view still has to read
            limit.spend(min(monotonic() - started_at, limit.seconds_left - 1))
    if isinstance(result, Exception):
        raise result
    return cast(R, result)


def run_unshared(work: Callable[[], R], *, subject: Hashable = None) -> R:
    """Run `work` alone. On a `SharingThread`, a transaction must go through this or `share`."""

    def run_alone(_calls: Sequence[None]) -> list[R | Exception]:
        return [work()]

    return share(run_alone, None, subject=subject)


class _RequestGreenlet(greenlet):  # type: ignore[misc]
    """Runs one request after another, since a new greenlet costs a few system calls."""

    thread: "SharingThread"

    def run(self, future: Future[Any], handle: Callable[[], object]) -> None:
        while True:
            try:
                future.set_result(Context().run(handle))
            except Exception as error:
                future.set_exception(error)
            if len(self.thread.idle) >= MAX_BATCH_SIZE:
                return
            self.thread.idle.append(self)
            del future, handle
            future, handle = self.parent.switch()


@dataclass(slots=True)
class _SharedCall:
    request: _RequestGreenlet
    run_batch: RunBatch
    argument: Any
    group: Hashable
    caller: Hashable
    subject: Hashable
    give_up_at: float


class SharingThread(Executor):
    """An executor for requests whose views call `share`. Its thread starts with the first."""

    def __init__(self, name: str, *, waiting_threads: int = 1) -> None:
        self.idle: list[_RequestGreenlet] = []
        self._name, self._thread = name, cast(Thread | None, None)
        self._steps: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._waiting_threads = waiting_threads
        self._waiting_pool = ThreadPoolExecutor(waiting_threads, f"{name}-waiting")
        # Only the sharing thread itself touches these.
        self._batches: dict[tuple[RunBatch, Hashable], list[_SharedCall]] = defaultdict(list)
        self._halves: list[list[_SharedCall]] = []  # of batches that failed. The last goes first
        self._blocked: BlockedCalls[_SharedCall] = BlockedCalls()

    def submit(self, fn: Callable[..., R], /, *args: Any, **kwargs: Any) -> Future[R]:
        self._thread = self._thread or start_supervised(self._run, self._name)
        future: Future[R] = Future()
        self._steps.put(partial(self._start, future, partial(fn, *args, **kwargs)))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._steps.put(None)
        if wait and self._thread:
            self._thread.join()
        self._waiting_pool.shutdown(wait)

    def add_to_batch(self, call: _SharedCall) -> None:
        self._batches[call.run_batch, call.group].append(call)

    def _run(self) -> None:
        had_burst = False
        while True:
            # New requests go ahead of the halves of a failed batch, which may be many.
            if self._halves and self._steps.empty():
                self._run_or_split(self._halves.pop(), CONTENDED_LOCK_WAIT_MS)
            elif step := self._steps.get():
                step()
                had_burst = self._take_rest_of_burst(wait_for_gap=had_burst) > 0
                if self._halves:
                    self._run_or_split(self._halves.pop(), CONTENDED_LOCK_WAIT_MS)
            else:
                break
            while self._batches:  # a request may share several times: for its token, then its work
                is_contended = self._halves or self._blocked.stuck_count
                calls = self._batches.pop(next(iter(self._batches)))
                self._run_or_split(
                    calls, CONTENDED_LOCK_WAIT_MS if is_contended else BATCH_LOCK_WAIT_MS
                )
        connection.close()

    def _take_rest_of_burst(self, *, wait_for_gap: bool) -> int:
        """Returns how many more steps it took. A caller who comes alone is not kept waiting."""
        for taken in range(MAX_BATCH_SIZE - 1):
            # Not `get(timeout=...)`: in Python 3.11, a short one can run negative and never end.
            if self._steps.empty() and (wait_for_gap or taken):
                sleep(BURST_GAP_SECONDS)
            if self._steps.empty():
                return taken
            if (step := self._steps.get()) is None:
                self._steps.put(None)
                return taken
            step()
        return MAX_BATCH_SIZE - 1

    def _start(self, future: Future[Any], handle: Callable[[], object]) -> None:
        if future.set_running_or_notify_cancel():
            request = self.idle.pop() if self.idle else _RequestGreenlet()
            request.thread = self
            request.switch(future, handle)

    def _run_or_split(self, calls: list[_SharedCall], lock_wait_ms: int) -> None:
        calls = [call for call in calls if not self._expire_or_queue(call)]
        if not calls:
            return
        results, error = _try_batch(calls, lock_wait_ms)
        for call, result in zip(calls, results, strict=False):
            call.request.switch(result)
        rest = calls[len(results) :]
        if error is None or not rest:
            return
        if would_fail_any_work(error):  # a smaller batch would fail in the same way
            for call in rest:
                call.request.switch(error)
        elif half := len(rest) // 2:
            self._halves += [rest[half:], rest[:half]]
        elif is_lock_failure(error):
            self._blocked.add(rest[0])
            self._start_turns()
        else:
            rest[0].request.switch(error)

    def _expire_or_queue(self, call: _SharedCall) -> bool:
        """End a call whose time has run out, and queue one whose subject is known to be locked."""
        if monotonic() >= call.give_up_at:
            call.request.switch(OperationalError(TIMEOUT_MESSAGE))
        elif self._blocked.has_queue_for(call):
            self._blocked.add(call)
        else:
            return False
        return True

    def _start_turns(self) -> None:
        while self._blocked.turns_under_way < self._waiting_threads:
            if (call := self._blocked.start_turn()) is None:
                return
            self._waiting_pool.submit(self._take_turn, call)

    def _take_turn(self, call: _SharedCall) -> None:
        """On a waiting thread. Turns are short, so any number of locked subjects get theirs."""
        results, error = _try_batch([call], TURN_LOCK_WAIT_MS)
        self._steps.put(partial(self._end_turn, call, results[0] if results else error))

    def _end_turn(self, call: _SharedCall, result: object) -> None:
        if isinstance(result, Exception) and is_lock_failure(result):
            self._blocked.end_turn_still_blocked(call)
        else:
            for behind in self._blocked.end_turn(call):
                self.add_to_batch(behind)
            call.request.switch(result)
        for expired in self._blocked.take_expired(monotonic()):
            expired.request.switch(OperationalError(TIMEOUT_MESSAGE))
        self._start_turns()


def _try_batch(calls: list[_SharedCall], lock_wait_ms: int) -> tuple[list[Any], Exception | None]:
    """The results of the first calls, and the error that stopped the others.

    The batch has its newest call's deadline, so that no call times out because another is older.
    """
    results: list[Any] = []
    seconds = max(call.give_up_at for call in calls) - monotonic()
    try:
        if seconds <= 0:
            raise OperationalError(TIMEOUT_MESSAGE)
        close_old_connections()
        with database_deadline(seconds=seconds), lock_wait(ms=lock_wait_ms):
            for result in calls[0].run_batch([call.argument for call in calls]):
                results.append(result)
        if len(results) != len(calls):
            raise ValueError(f"{len(calls)} calls got {len(results)} results.")
    except Exception as error:
        return results, error
    return results, None
