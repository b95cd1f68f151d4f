"""The background worker: calls every app's periodic tasks, so that none waits for another.

A task runs on a thread of its own for as long as it finds work. Idle tasks are started one after
another, so they share a few connections, and seldom while nothing is written to the database.
"""

import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from math import inf
from threading import Event, Thread
from time import monotonic
from typing import Any

from django.db import Error, connection, connections
from django.utils.module_loading import autodiscover_modules

from core.failures import log_failure
from core.jobs import ClaimLost
from core.sql import run
from core.tasks import PERIODIC_TASKS, PeriodicTask

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.1
QUIET_SECONDS = 5  # between an idle task's calls while nothing is written, for what time makes due
HEAD_START_SECONDS = 0.05  # for a task to finish and give back its connection before the next
SPARE_CONNECTIONS = 2
PAUSE_AFTER_ERROR_SECONDS = 1
GRACE_SECONDS = 3  # work that is cut short after this comes due again when its lease runs out
# SQLite gives up the GIL for every row. Beside a thread that only computes, as a PDF's does,
# Python's usual 5 ms to get it back would keep the write lock for seconds.
SWITCH_SECONDS = 0.0001

# Each gives a value that changes whenever another connection commits.
_LAST_WRITE = {"sqlite": "PRAGMA data_version", "postgresql": "SELECT pg_current_snapshot()::text"}


def work_until_signalled() -> None:
    autodiscover_modules("tasks")
    sys.setswitchinterval(SWITCH_SECONDS)
    worker = Worker(PERIODIC_TASKS)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_signal: worker.stop.set())
    Thread(target=worker.schedule, daemon=True).start()
    worker.stop.wait()
    worker.wait_for_tasks(GRACE_SECONDS)


@dataclass(slots=True)
class _Turn:
    """A task's latest turn."""

    task: PeriodicTask
    thread: Thread | None = None
    ended_at: float = -inf
    looked_at: float = -inf
    last_write: object = None  # as it was when the turn began, or at the latest look since

    def is_due(self, last_write: object) -> bool:
        task, now = self.task, monotonic()
        if self.thread and self.thread.is_alive():
            return False
        if now - self.ended_at >= max(task.idle_seconds, QUIET_SECONDS):
            return True
        if last_write == self.last_write or now - self.looked_at < task.idle_seconds:
            return False
        self.looked_at, self.last_write = now, last_write
        return task.may_have_work is None or task.may_have_work()


class Worker:
    def __init__(self, tasks: Sequence[PeriodicTask]) -> None:
        self.stop = Event()
        self._turns = [_Turn(task) for task in tasks]
        self._spare: list[Any] = []

    def schedule(self) -> None:
        """Start each task that is due, until `stop` is set."""
        while not self.stop.wait(TICK_SECONDS):
            try:
                last_write = run(_LAST_WRITE[connection.vendor])
                due = [turn for turn in self._turns if turn.is_due(last_write)]
            except Error as error:
                self._recover("the worker", error)
                self._close_spare(keep=0)  # whatever broke this connection broke those too
                continue
            for turn in due:
                if not self.stop.is_set():
                    thread = Thread(target=self._take, args=[turn], daemon=True)
                    thread.start()
                    turn.thread, turn.last_write = thread, last_write
                    thread.join(HEAD_START_SECONDS)
            self._close_spare(keep=SPARE_CONNECTIONS)
        connection.close()

    def wait_for_tasks(self, seconds: float) -> None:
        deadline = monotonic() + seconds
        for turn in self._turns:
            if turn.thread:
                turn.thread.join(max(deadline - monotonic(), 0))
        self._close_spare(keep=0)

    def _take(self, turn: _Turn) -> None:
        with self._borrowed_connection():
            found_work = True
            while found_work and not self.stop.is_set():
                try:
                    with suppress(ClaimLost):
                        found_work = turn.task.run()
                except Exception as error:
                    self._recover(turn.task.run.__name__, error)
        turn.ended_at = turn.looked_at = monotonic()

    def _recover(self, name: str, error: Exception) -> None:
        log_failure(logger, name, error)
        connection.close()
        self.stop.wait(PAUSE_AFTER_ERROR_SECONDS)

    @contextmanager
    def _borrowed_connection(self) -> Iterator[None]:
        try:
            database = self._spare.pop()
        except IndexError:
            database = connections.create_connection("default")
            database.inc_thread_sharing()
        connections["default"] = database
        try:
            yield
        finally:
            self._spare.append(database)

    def _close_spare(self, *, keep: int) -> None:
        with suppress(IndexError):  # a task took the last one meanwhile
            while len(self._spare) > keep:
                self._spare.pop(0).close()
