import sqlite3
from contextlib import closing, suppress
from math import inf
from pathlib import Path
from threading import Lock
from time import monotonic
from typing import Any

from django.conf import settings
from django.db.backends.sqlite3 import base, features

from core import deadlines

WAL_BYTES = 4 * 2**20  # the write-ahead log is copied into the database once it is larger
CHECKPOINT_PAUSE_SECONDS = 0.1  # after one that a reader kept from finishing

_BUSY_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_BUSY_RECOVERY)
_writer_queue_lock = Lock()


class DatabaseFeatures(features.DatabaseFeatures):
    minimum_database_version = (3, 35)  # for RETURNING


class DatabaseWrapper(base.DatabaseWrapper):
    features_class = DatabaseFeatures
    transaction_mode: str
    _no_checkpoint_until = 0.0

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.execute("PRAGMA wal_autocheckpoint = 0")  # see `_checkpoint`
        self.connection.execute(f"PRAGMA journal_size_limit = {WAL_BYTES}")

    def _start_transaction_under_autocommit(self) -> None:
        """Queue for the write lock.

        SQLite's own wait tries ever less often, down to ten times a second, so under load those
        who have waited longest lose to newcomers until they time out. Here a process's writers
        form a queue, and the first of them tries every millisecond.
        """
        if self.transaction_mode != "IMMEDIATE":
            self.cursor().execute("BEGIN")
            return
        limit = deadlines.current.get()
        seconds = min(settings.LOCK_WAIT_SECONDS, limit.seconds_left if limit else inf)
        deadline = monotonic() + seconds
        with self.wrap_database_errors:
            if not _writer_queue_lock.acquire(timeout=seconds):
                raise sqlite3.OperationalError("database is locked")
            try:
                _begin(self.connection, deadline)
                if self._is_checkpoint_due():
                    self._checkpoint()
                    # Only a transaction that begins after a checkpoint can start the log afresh.
                    self.connection.rollback()
                    _begin(self.connection, deadline)
            finally:
                _writer_queue_lock.release()

    def _is_checkpoint_due(self) -> bool:
        with suppress(FileNotFoundError):
            is_long = Path(f"{self.settings_dict['NAME']}-wal").stat().st_size > WAL_BYTES
            return is_long and monotonic() >= self._no_checkpoint_until
        return False

    def _checkpoint(self) -> None:
        """Copy the log into the database, while this connection holds the write lock.

        SQLite's own checkpoints run after the lock is let go. Before 3.51.3 (and 3.50.7, 3.44.6),
        another writer who restarts the log at that instant can make a later checkpoint skip
        committed pages: the "WAL-reset bug". Nobody can restart the log while the lock is held.
        """
        pages_left = 1
        # If it fails, as on a full disk, the log still holds everything.
        with suppress(sqlite3.Error), closing(sqlite3.connect(self.settings_dict["NAME"])) as other:
            other.execute("PRAGMA synchronous = FULL")
            _busy, pages, copied = other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            pages_left = pages - copied
        if pages_left:
            self._no_checkpoint_until = monotonic() + CHECKPOINT_PAUSE_SECONDS


def _begin(connection: Any, deadline: float) -> None:
    connection.execute("PRAGMA busy_timeout = 1")
    try:
        while not connection.in_transaction:
            try:
                connection.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode not in _BUSY_CODES or monotonic() > deadline:
                    raise
    finally:
        connection.execute(f"PRAGMA busy_timeout = {settings.LOCK_WAIT_SECONDS * 1000}")
