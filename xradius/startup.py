"""Brings the database up to date before a node uses it."""

import fcntl
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.core.management.commands import migrate
from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder

from core import triggers
from core.schema import create_schema, pending_migrations
from core.storage import seal_clear_files
from tenants.key_check import adopt_encryption_key, verify_encryption_key
from xradius.settings.environment import DATA_DIR, KEY_FILES, read_key, store_key_if_absent

MIGRATION_LOCK = 0x58524144  # any number will do


@contextmanager
def migrated() -> Iterator[None]:
    """Check the keys and migrate. Other nodes that are starting wait until the block ends."""
    with _migration_lock():
        _check_keys_and_migrate(
            lambda: call_command(migrate.Command(), verbosity=0, skip_checks=True)
        )
        yield


def upgrade_in_a_child() -> None:
    """If the database is an older release's, have `migrate` upgrade it.

    Migrating takes tens of megabytes, which `serve` would pass on to every web process.
    """
    with _migration_lock():
        is_older = MigrationRecorder(connection).applied_migrations() and pending_migrations()
    command = [sys.executable, "-m", "xradius", "migrate", "--verbosity=0"]
    if is_older and (status := subprocess.call(command)):
        sys.exit(status)  # the child has printed the reason


def run_migrations(apply: Callable[[], object]) -> None:
    """Call `apply`, which runs Django's `migrate`, with the same care as a node that starts."""
    with _migration_lock():
        _check_keys_and_migrate(apply, even_if_current=True)


def _check_keys_and_migrate(apply: Callable[[], object], *, even_if_current: bool = False) -> None:
    # Every refusal comes before the first write.
    is_behind = bool(pending_migrations())
    for variable in KEY_FILES:  # a node that held the lock before this one may have made them
        setattr(settings, variable, read_key(variable) or getattr(settings, variable))
    verify_encryption_key()
    for variable in KEY_FILES:
        setattr(settings, variable, store_key_if_absent(variable, getattr(settings, variable)))
    applied = len(MigrationRecorder(connection).applied_migrations())
    if is_behind and applied and connection.vendor == "sqlite":
        _copy_sqlite_database(f"before-upgrade-{applied}")
    if is_behind or even_if_current:
        with _upgrade_transaction():
            if not applied:
                create_schema()
            apply()
    triggers.install()
    adopt_encryption_key()
    seal_clear_files()


@contextmanager
def _upgrade_transaction() -> Iterator[None]:
    """One transaction for the whole upgrade, so that one which is killed leaves no trace.

    By itself, Django commits each migration, and may record that it did so only afterwards.
    """
    # SQLite rebuilds tables with its foreign keys off, and cannot turn them off in a transaction.
    with connection.constraint_checks_disabled(), transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                # It refuses to alter a table whose changed rows are still to be checked.
                cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        yield


def _copy_sqlite_database(suffix: str) -> None:
    """Keep the SQLite database as it was before this upgrade, for going back."""
    database = Path(connection.settings_dict["NAME"])
    copy = database.with_name(f"{database.name}.{suffix}")
    draft = database.with_name(f"{database.name}.copying")
    draft.unlink(missing_ok=True)
    try:
        with connection.wrap_database_errors, closing(sqlite3.connect(draft)) as target:
            connection.connection.backup(target)
        draft.replace(copy)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _migration_lock() -> Iterator[None]:
    with (
        _postgresql_migration_lock()
        if connection.vendor == "postgresql"
        else _sqlite_migration_lock()
    ):
        yield


@contextmanager
def _postgresql_migration_lock() -> Iterator[None]:
    # A session's lock would not hold through PgBouncer, so a second connection keeps a
    # transaction open for as long as the lock is held.
    with closing(connection.copy()) as holder:
        holder.set_autocommit(False)
        with holder.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = 0")  # a migration or a restore may be long
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [MIGRATION_LOCK])
        yield
        holder.rollback()


@contextmanager
def _sqlite_migration_lock() -> Iterator[None]:
    with (DATA_DIR / "migration.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
