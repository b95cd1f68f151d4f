"""A worker that fails is replaced or carries on, and one that is not working is shown."""

import os
from datetime import timedelta

import httpx
import pytest
from django.test import Client

from cards.batches import order_batch
from cards.models import Batch, BatchStatus
from core import clock
from tests.support.api import key
from tests.support.console import Operator, text_of
from tests.support.node import ROOT, Node, eventually
from tests.xradius.server.test_watching import SCRAPER, samples
from xradius.heartbeats import record_heartbeat
from xradius.models import WorkerHeartbeat

# Python runs this as each process starts, so every worker of the node has the task.
FAULTY_TASK = """
import os, pathlib, sys, threading
from core.tasks import periodic_task

def is_first_time():
    mark = pathlib.Path(__file__).with_name("happened")
    is_first = not mark.exists()
    mark.touch()
    return is_first

def raise_value_error():
    raise ValueError("a bug")

def raise_database_error():
    from django.db import connection
    connection.cursor().execute("SELECT * FROM no_such_table")

def end_the_thread():
    return is_first_time() and sys.exit()

def hang():
    if is_first_time():
        sys.modules["xradius.worker"].HUNG_AFTER_SECONDS = 3
        threading.Event().wait()

def fail_for_long():
    sys.modules["xradius.worker"].FAILING_AFTER_SECONDS = 0
    raise ValueError("a bug")

def never_finish():
    sys.modules["xradius.worker"].UNFINISHED_AFTER_SECONDS = 0
    threading.Event().wait()

def look():
    print("looked", flush=True)
    return {look}()

@periodic_task(idle_seconds=0, may_have_work=look)
def faulty():
    return {run}()
"""


def node_with_faulty_task(folder, *, look="bool", run="bool"):
    (folder / "sitecustomize.py").write_text(FAULTY_TASK.format(look=look, run=run))
    path = os.pathsep.join([str(folder), str(ROOT)])
    return Node.on_test_database(PYTHONPATH=path, XRADIUS_METRICS_TOKEN="scraper")


def scrape(node):
    return samples(httpx.get(f"{node.url}/metrics", headers=SCRAPER, trust_env=False).text)


def assert_cards_are_made(world):
    batch = order_batch(world.actor(), request_id=key(), count=1, value=1).record
    eventually(Batch.unscoped.filter(id=batch.id, status=BatchStatus.READY).exists, seconds=45)


def write_until_looked(world, node):
    eventually(lambda: world.subscriber() and "looked" in node.output)


@pytest.mark.parametrize("look", ["raise_value_error", "raise_database_error"])
def test_a_task_whose_quick_look_always_fails_stops_no_other(
    transactional_db, world, tmp_path, look
):
    with node_with_faulty_task(tmp_path, look=look) as node:
        write_until_looked(world, node)
        assert_cards_are_made(world)
        assert "The quick look of faulty" in node.output
        assert "Starting another" not in node.output


@pytest.mark.parametrize("look", ["end_the_thread", "hang"])
def test_a_worker_whose_scheduler_dies_or_hangs_is_replaced(
    transactional_db, world, tmp_path, look
):
    with node_with_faulty_task(tmp_path, look=look) as node:
        write_until_looked(world, node)
        eventually(lambda: "ended with status 1. Starting another" in node.output, seconds=45)
        assert_cards_are_made(world)


@pytest.mark.parametrize("run", ["fail_for_long", "never_finish"])
def test_a_stalled_task_is_shown_and_stops_no_other(transactional_db, world, tmp_path, run):
    with node_with_faulty_task(tmp_path, run=run) as node:
        assert_cards_are_made(world)
        eventually(lambda: scrape(node).get(("xradius_worker_task_stalled", "faulty")))
        assert scrape(node)["xradius_worker_up",] == 1
    assert "keeps failing or does not finish: faulty" in home(world)


def home(world, manager=None):
    return text_of(Operator(manager or world.owner).open("index"))


@pytest.fixture
def worker_up(settings):
    settings.METRICS_TOKEN = "scraper"
    return lambda: samples(Client().get("/metrics", headers=SCRAPER).text)["xradius_worker_up",]


def test_a_worker_that_never_started_is_shown_while_the_node_stays_healthy(world, worker_up):
    assert "No background worker has run yet" in home(world)
    assert "background worker" not in home(world, world.reseller)
    assert (worker_up(), Client().get("/healthz").status_code) == (0, 200)


def test_a_worker_that_falls_silent_is_shown_until_any_worker_is_heard(world, worker_up):
    record_heartbeat("first", stalled_tasks=["make_cards"])
    assert worker_up() == 1

    with clock.fixed_at(clock.now() + timedelta(minutes=2)):
        assert "The background worker has not been heard from since" in home(world)
        assert worker_up() == 0
        record_heartbeat("second", stalled_tasks=[])
        assert "background worker" not in home(world)
        assert worker_up() == 1


def test_a_worker_that_is_replaced_again_and_again_is_shown(world, worker_up):
    start = clock.now()
    for number in range(10):
        with clock.fixed_at(start + number * timedelta(seconds=20)):
            record_heartbeat(f"worker {number}", stalled_tasks=[])

    with clock.fixed_at(start + timedelta(seconds=200)):
        assert "The background worker keeps ending" in home(world)
        assert worker_up() == 0
    for seconds in (210, 500):
        with clock.fixed_at(start + timedelta(seconds=seconds)):
            record_heartbeat("worker 9", stalled_tasks=[])
            assert worker_up() == 1
    assert WorkerHeartbeat.objects.count() == 1
