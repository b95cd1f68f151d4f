import sqlite3
from threading import Lock
from time import monotonic
from typing import Any

from django.conf import settings
from django.db.backends.sqlite3 import base

_WORTH_A_WAIT = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)
_first_in_line = Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    transaction_mode: str

    def _start_transaction_under_autocommit(self) -> None:
        """Queue for the write lock.

        SQLite's own wait tries ever less often, down to ten times a second, so under load those
        who have waited longest lose to newcomers until they time out. Here a process's writers
        stand in line, and the first of them tries every millisecond.
        """
        if self.transaction_mode != "IMMEDIATE":
            self.cursor().execute("BEGIN")
            return
        deadline = monotonic() + settings.LOCK_WAIT_SECONDS
        with self.wrap_database_errors:
            if not _first_in_line.acquire(timeout=settings.LOCK_WAIT_SECONDS):
                raise sqlite3.OperationalError("database is locked")
            try:
                _begin(self.connection, deadline)
            finally:
                _first_in_line.release()


def _begin(connection: Any, deadline: float) -> None:
    connection.execute("PRAGMA busy_timeout = 1")
    try:
        while not connection.in_transaction:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in _WORTH_A_WAIT or monotonic() > deadline:
                    raise
    finally:
        connection.execute(f"PRAGMA busy_timeout = {settings.LOCK_WAIT_SECONDS * 1000}")
