"""Brings the database up to date before a node uses it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.core.files import locks
from django.core.management import call_command
from django.db import connection

from tenants.key_check import verify_encryption_key
from xradius.settings.environment import DATA_DIR

MIGRATION_LOCK = 0x58524144  # any positive number will do: the negative ones are wallets'


@contextmanager
def migrated() -> Iterator[None]:
    """Migrate and check the encryption key. Nodes that start together take turns, body and all."""
    with _postgresql_turn() if connection.vendor == "postgresql" else _sqlite_turn():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        verify_encryption_key()
        yield


@contextmanager
def _postgresql_turn() -> Iterator[None]:
    # A session's lock would not hold through PgBouncer, so a second connection keeps a
    # transaction open for as long as the turn lasts.
    with closing(connection.copy()) as holder:
        holder.set_autocommit(False)
        with holder.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = 0")  # a migration or a restore may be long
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
        yield
        holder.rollback()


@contextmanager
def _sqlite_turn() -> Iterator[None]:
    with (DATA_DIR / "migration.lock").open("w") as file:
        locks.lock(file, locks.LOCK_EX)
        yield
