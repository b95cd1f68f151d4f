"""What the two database backends add to Django's."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from django.db import NotSupportedError, OperationalError, connection, connections

from core import clock
from core.db import default_database, write_transaction
from core.deadlines import database_deadline
from core.rows import insert_new
from core.sql import run
from core.sqlite import base as sqlite
from core.statistics import analyse, analyse_outgrown
from tenants.models import RateCounter, Tenant


@pytest.mark.only_on("postgresql")
@pytest.mark.parametrize("seconds", [0, 10, "10"])
def test_a_long_connect_timeout_works_within_a_requests_deadline(db, seconds):
    with closing(connection.copy()) as other, database_deadline(seconds=7):
        other.settings_dict["OPTIONS"]["connect_timeout"] = seconds
        assert other.cursor().execute("SELECT 1").fetchone() == (1,)


@pytest.mark.only_on("sqlite")
def test_an_sqlite_without_returning_is_refused_by_name(db, monkeypatch):
    monkeypatch.setattr(connections["default"], "get_database_version", lambda: (3, 34, 1))
    with pytest.raises(NotSupportedError, match=r"3\.35 or later .* 3\.34\.1"):
        connection.check_database_version_supported()


@pytest.mark.only_on("sqlite")
def test_the_log_is_checkpointed_only_while_no_other_can_write_and_stays_short(
    db, tmp_path, monkeypatch
):
    path, could_write, connect = tmp_path / "db", [], sqlite3.connect

    def spying(name):
        with closing(connect(name, timeout=0)) as rival:
            try:
                could_write.append(bool(rival.execute("BEGIN IMMEDIATE")))
            except sqlite3.OperationalError:
                could_write.append(False)
        return connect(name)

    with default_database({**connection.settings_dict, "NAME": path}):
        cursor = connection.cursor()
        monkeypatch.setattr(sqlite.sqlite3, "connect", spying)
        cursor.execute("CREATE TABLE blobs (data)")
        for _ in range(30):
            with write_transaction():
                cursor.execute("INSERT INTO blobs VALUES (zeroblob(1000000))")
            assert Path(f"{path}-wal").stat().st_size < sqlite.WAL_BYTES + 1_100_000

        assert cursor.execute("PRAGMA wal_autocheckpoint").fetchone() == (0,)
        assert cursor.execute("SELECT count(*) FROM blobs").fetchone() == (30,)
    assert len(could_write) > 3
    assert not any(could_write)


@pytest.mark.only_on("postgresql")
def test_the_planner_is_told_of_a_table_that_has_outgrown_what_it_knows(db):
    def known_rows():
        analyse_outgrown([RateCounter])
        return run("SELECT reltuples FROM pg_class WHERE relname = 'rate_counters'")[0][0]

    def add(numbers):
        insert_new([RateCounter(key=f"{n:064}", ends_at=clock.now()) for n in numbers])

    analyse([RateCounter])
    add(range(2000))
    assert known_rows() == 2000
    add(range(2000, 3000))
    assert known_rows() == 2000


@pytest.mark.only_on("postgresql")
@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_connection_lost_as_an_iterator_ends_is_a_failure_that_passes(transactional_db, world):
    with pytest.raises(OperationalError), write_transaction(), closing(connection.copy()) as other:
        rows = Tenant.objects.iterator()
        next(rows)
        backend = connection.connection.info.backend_pid
        other.cursor().execute("SELECT pg_terminate_backend(%s, 60000)", [backend])
        rows.close()
