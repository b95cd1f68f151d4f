from contextlib import contextmanager
from datetime import timedelta
from threading import Event, Thread

import pytest
from django.db import connection, connections

from cards.batches import order_batch
from cards.models import Batch
from cards.tasks import make_cards
from core import clock
from core.jobs import any_due
from core.tasks import PeriodicTask
from tenants.models import Tenant
from tests.support.node import eventually
from xradius import heartbeats, worker
from xradius.models import WorkerHeartbeat
from xradius.tasks import recover_schedules


@contextmanager
def working(*functions, idle_seconds=0.01, with_heartbeat=False, **options):
    running = worker.Worker(
        [PeriodicTask(function, idle_seconds, **options) for function in functions]
    )
    if with_heartbeat:
        running.add_heartbeat()
    thread = Thread(target=running.schedule)
    thread.start()
    try:
        yield
    finally:
        running.stop.set()
        thread.join()
        running.wait_for_tasks(60)


def test_idle_tasks_share_a_connection(transactional_db, monkeypatch):
    monkeypatch.setattr(worker, "HEAD_START_SECONDS", 60)  # so that a busy machine changes nothing
    used = []

    def idle():
        used.append(connections["default"])
        return Tenant.objects.exists()

    with working(*[idle] * 25):
        eventually(lambda: len(used) >= 25)
    assert len(set(used)) == 1


def test_a_long_task_and_a_failing_one_hold_up_no_other(transactional_db, caplog):
    done = Event()

    def failing():
        raise ValueError("a bug")

    with working(lambda: not done.wait(60), failing, lambda: done.set()):
        assert done.wait(60)
        eventually(lambda: "failing failed" in caplog.text)


def test_an_idle_task_rests_until_something_is_written(transactional_db, world, monkeypatch):
    monkeypatch.setattr(worker, "QUIET_SECONDS", 3600)
    names, ticks = [], []
    query = worker.run
    monkeypatch.setattr(worker, "run", lambda statement: ticks.append(1) or query(statement))

    with working(lambda: names.append(Tenant.objects.get().name)):
        eventually(lambda: names and len(ticks) > 5)
        if connection.vendor == "sqlite":  # PostgreSQL also counts writes to its other databases
            assert len(names) == 1
        Tenant.objects.update(name="Renamed")
        eventually(lambda: names[-1] == "Renamed")


@pytest.mark.only_on("sqlite")  # PostgreSQL also counts writes to its other databases
def test_a_heartbeat_wakes_an_idle_task_once_and_no_more(transactional_db, monkeypatch):
    monkeypatch.setattr(worker, "QUIET_SECONDS", 3600)
    monkeypatch.setattr(heartbeats, "HEARTBEAT_EVERY", timedelta(hours=1))
    turns, ticks, query = [], [], worker.run
    monkeypatch.setattr(worker, "run", lambda statement: ticks.append(1) or query(statement))

    with working(lambda: turns.append(1), with_heartbeat=True):
        eventually(WorkerHeartbeat.objects.exists)
        ticks.clear()
        eventually(lambda: len(ticks) > 10)
    assert len(turns) <= 2


def test_a_task_rests_while_its_table_has_nothing_due(transactional_db, world, monkeypatch):
    monkeypatch.setattr(worker, "QUIET_SECONDS", 3600)
    turns, looks, is_due = [], [], any_due(Batch)

    with working(lambda: turns.append(1), may_have_work=lambda: looks.append(1) or is_due()):
        eventually(lambda: world.subscriber() and len(looks) > 2)
        assert len(turns) == 1
        order_batch(world.actor(), request_id="k", count=1, value=1)
        eventually(lambda: len(turns) > 1)


def test_a_job_from_when_the_clock_was_a_year_ahead_is_done_once_it_is_back(world):
    with clock.fixed_at(clock.now() + timedelta(days=365)):
        order_batch(world.actor(), request_id="ahead", count=1, value=1)
    assert not make_cards()

    recover_schedules()

    assert make_cards()


def test_a_job_that_is_rightly_in_the_future_stays_there(world):
    with clock.fixed_at(clock.now() + timedelta(hours=1)):
        order_batch(world.actor(), request_id="soon", count=1, value=1)
    recover_schedules()
    assert not make_cards()
