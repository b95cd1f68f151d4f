"""The upgrade itself: all or nothing, with a copy kept, and never under an older node."""

import gzip
import multiprocessing
import os
import signal
import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.recorder import MigrationRecorder

from core import clock, triggers
from core.errors import DomainError
from core.schema import pending_migrations
from tenants.models import KeyCheck
from tests.upgrades.released import (
    VERSIONS,
    Database,
    Release,
    from_releases,
    unpacked,
    upgraded_database,
)
from tests.upgrades.test_released_data import changed_reads
from xradius.startup import migrated


@pytest.fixture
def old(django_db_blocker):
    """The first release's database, not yet upgraded."""
    database = Database("0.1.0")
    with django_db_blocker.unblock(), database.as_default():
        yield database
    database.drop()


def everything():
    """Each table's columns and rows, and the guards that are missing."""
    with connection.cursor() as cursor:
        tables = {
            table: sorted(map(repr, cursor.execute(f"SELECT * FROM {table}").fetchall()))
            for table in connection.introspection.table_names()
        }
    return tables, triggers.missing()


def upgrade_and_die(after_migrations):
    """Die when a migration has run but is not yet recorded, the worst moment for Django."""
    record, recorded = MigrationRecorder.record_applied, []

    def record_or_die(recorder, *migration):
        recorded.append(migration)
        if len(recorded) == after_migrations:
            os.kill(os.getpid(), signal.SIGKILL)
        record(recorder, *migration)

    MigrationRecorder.record_applied = record_or_die
    with migrated():
        pass


def test_an_upgrade_that_is_killed_leaves_no_trace_and_the_next_completes(old, settings, tmp_path):
    release, before = Release("0.1.0", connection.vendor), everything()
    settings.MEDIA_ROOT = tmp_path
    for name, content in release.files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(bytes.fromhex(content))

    for after_migrations in (1, 5):
        connection.close()
        fork = multiprocessing.get_context("fork")
        node = fork.Process(target=upgrade_and_die, args=[after_migrations])
        node.start()
        node.join()
        assert node.exitcode == -signal.SIGKILL
        assert everything() == before
    call_command("migrate", verbosity=0)

    assert (pending_migrations(), triggers.missing()) == (set(), {})
    with clock.fixed_at(release.now):
        assert changed_reads(release) == []
        download = release.api().get(f"backups/{release.ids['backup']}/download")
    # The files that the release kept in clear are now encrypted, and still download.
    assert b"pw-ann" in gzip.decompress(b"".join(download.streaming_content))
    stored = [path.read_bytes() for path in tmp_path.glob("*/*")]
    assert [content[:14] for content in stored] == [b"xradius-sealed"] * 2

    if connection.vendor == "sqlite":
        [copy] = old.folder.glob("*.before-upgrade-*[0-9]")
        (tmp_path / "original").write_bytes(unpacked("0.1.0", "database.sqlite3.gz"))
        assert dump(copy) == dump(tmp_path / "original")


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def test_the_wrong_key_is_refused_before_anything_is_upgraded(old, monkeypatch, settings):
    settings.XRADIUS_ENCRYPTION_KEY = "another key"
    monkeypatch.setenv("XRADIUS_ENCRYPTION_KEY", "another key")
    before = everything()

    with pytest.raises(DomainError, match="not the encryption key"), migrated():
        pass

    assert (everything(), list(old.folder.glob("*before*"))) == (before, [])


@pytest.mark.parametrize("command", [["worker"], ["reconcile"], ["resume", "--tenant", "acme"]])
def test_a_command_that_does_not_upgrade_refuses_an_older_database(old, command):
    with pytest.raises(CommandError, match="run `xradius migrate`"):
        call_command(*command)


@pytest.mark.parametrize(
    "command", [["migrate"], ["worker"], ["reconcile"], ["resume", "--tenant", "acme"]]
)
def test_a_database_that_a_later_release_upgraded_is_refused(released, command):
    MigrationRecorder(connection).record_applied("wallets", "9999_from_the_future")

    with pytest.raises(CommandError, match=r"newer X-Radius.*wallets\.9999_from_the_future"):
        call_command(*command)


@from_releases(*VERSIONS)
def test_the_first_release_cannot_start_on_an_upgraded_database(released):
    with pytest.raises(DatabaseError, match="a newer X-Radius has upgraded this database"):
        KeyCheck.objects.get_or_create(id=1, defaults={"sealed": b""})  # as it does at its start


def schema():
    """Every table's columns, constraints, indexes and triggers, but not their names or order."""
    inspect, found = connection.introspection, set()
    with connection.cursor() as cursor:
        for table in set(inspect.table_names()) - {"auth_group_permissions"}:  # Django's, unused
            for column in inspect.get_table_description(cursor, table):
                kind = (column.type_code, column.display_size, column.null_ok, column.default)
                found.add((table, column.name, *kind))
            for constraint in inspect.get_constraints(cursor, table).values():
                facts = {k: v for k, v in constraint.items() if k != "definition"}
                if facts["check"]:
                    facts["columns"] = sorted(facts["columns"])
                found.add((table, repr(sorted(facts.items()))))
        if connection.vendor == "sqlite":
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        else:
            cursor.execute("SELECT tgname FROM pg_trigger WHERE NOT tgisinternal")
        return found | set(cursor.fetchall())


@pytest.mark.parametrize("version", VERSIONS)
def test_a_new_database_has_the_same_schema_as_an_upgraded_one(db, version):
    new = schema()
    with upgraded_database(version).as_default():
        upgraded = schema()

    assert (new - upgraded, upgraded - new) == (set(), set())
    assert ("turn_away_first_release",) in new
