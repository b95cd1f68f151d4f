"""Transactions, as both databases need them opened."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from django.conf import settings
from django.db import OperationalError, connection, connections, transaction
from psycopg.errors import DeadlockDetected

T = TypeVar("T")

DEADLOCK_RETRIES = 3


def run(statement: str, parameters: Sequence[Any] = ()) -> Any:
    """Run a hand-written statement, prepared where that is possible. Read its cursor at once."""
    database: Any = connections["default"]
    cursor = database.cursor() if database.vendor == "sqlite" else database.preparing_cursor()
    cursor.execute(statement, parameters)
    return cursor


@contextmanager
def writing() -> Iterator[None]:
    """A transaction whose waits for a lock are bounded. On SQLite, the busy timeout does that."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            # Per transaction, because PgBouncer keeps no setting from one to the next.
            run(f"SET LOCAL lock_timeout = '{settings.LOCK_WAIT_SECONDS}s'")
        yield


def transact(work: Callable[[], T]) -> T:
    """Commit `work`, doing it again if the database picks it as the victim of a deadlock."""
    retries = DEADLOCK_RETRIES
    while True:
        try:
            with writing():
                return work()
        except OperationalError as error:
            if not retries or not isinstance(error.__cause__, DeadlockDetected):
                raise
            retries -= 1


@contextmanager
def snapshot() -> Iterator[None]:
    """Read the database as of one instant, without holding up any writer."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        sqlite: Any = connection
        sqlite.ensure_connection()
        usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            sqlite.transaction_mode = usual
