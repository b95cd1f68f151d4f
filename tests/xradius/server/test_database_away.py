from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import OperationalError, connection, transaction

from core.deadlines import allow_long_work, database_deadline
from faults.proxy import Fate
from tenants.models import Tenant
from tests.support.node import eventually, node_behind_proxy
from wallets.models import Wallet

on_postgresql = pytest.mark.only_on("postgresql")


def deposit(client, subscriber, key):
    body = {"request_id": key, "amount": "1.00"}
    return client.post(f"/api/v1/users/{subscriber.id}/deposit", json=body)


def withdraw(client, subscriber, key):
    """More than they have, so that it moves nothing if it runs after its 503."""
    body = {"request_id": key, "amount": "1000.00"}
    return client.post(f"/api/v1/users/{subscriber.id}/withdraw", json=body)


def assert_crowd_is_told_in_time(client, subscriber):
    """Some share commits. The others are three for each thread, so most wait behind stuck ones."""
    calls = [(kind, f"k{n}") for n, kind in enumerate([deposit] * 24 + [withdraw] * 18)]
    with ThreadPoolExecutor(len(calls)) as pool:
        answers = list(pool.map(lambda call: call[0](client, subscriber, call[1]), calls))
    told = {(a.status_code, a.json()["code"], a.headers["Retry-After"]) for a in answers}
    assert told == {(503, "ERR_TIMEOUT", "1")}
    assert max(answer.elapsed.total_seconds() for answer in answers) < 10


@on_postgresql
def test_hanging_database_is_a_503_in_time_and_the_node_recovers(transactional_db, world):
    subscriber = world.subscriber()
    with node_behind_proxy() as (node, proxy), node.client(world.token()) as client:
        assert deposit(client, subscriber, "before").status_code == 200
        proxy.freeze()
        assert_crowd_is_told_in_time(client, subscriber)
        proxy.thaw()
        eventually(lambda: deposit(client, subscriber, "k0").status_code == 200)
    assert world.balance(subscriber) == 2_00


def test_lock_that_is_never_released_is_a_503_in_time(node, world):
    subscriber = world.subscriber()
    with node.client(world.token()) as client:
        with transaction.atomic():
            Wallet.of(world.tenant).update(balance=0)
            assert_crowd_is_told_in_time(client, subscriber)
        eventually(lambda: deposit(client, subscriber, "k0").status_code == 200)
    assert world.balance(subscriber) == 1_00


@on_postgresql
def test_lost_reply_to_commit_is_a_503_and_then_a_replay(transactional_db, world):
    subscriber = world.subscriber()
    with node_behind_proxy(only=b"COMMIT\0") as (node, proxy), node.client(world.token()) as client:
        proxy.odds = {Fate.DROP_REPLY: 1}
        assert deposit(client, subscriber, "k").status_code == 503
        proxy.odds = {}
        assert deposit(client, subscriber, "k").json()["replay"] is True
        assert (
            f'unknown table=manager_journal tenant={world.tenant.id} request_id="k"' in node.output
        )
    assert world.balance(subscriber) == 1_00


@on_postgresql
def test_browser_is_told_that_the_database_is_away(transactional_db):
    with node_behind_proxy() as (node, proxy):
        proxy.odds = {Fate.DROP_REQUEST: 1}
        with node.client("none") as browser:
            page = browser.get("/admin/", headers={"Cookie": f"sessionid={'a' * 32}"})
    assert page.status_code == 503
    assert "The database is not answering" in page.text


@on_postgresql
def test_connection_that_the_server_ended_is_replaced_before_it_fails_a_request(transactional_db):
    with closing(connection.copy()) as other, connection.cursor() as cursor:
        other.ensure_connection()
        assert other.is_usable()
        cursor.execute("SELECT pg_terminate_backend(%s)", [other.connection.info.backend_pid])
        eventually(lambda: not other.is_usable())
        other.close_if_unusable_or_obsolete()  # as at the start of a request
        assert other.cursor().execute("SELECT 1").fetchone() == (1,)


@on_postgresql
def test_connection_that_ends_just_after_an_answer_counts_as_away(transactional_db):
    """psycopg runs FETCH and COMMIT this way, and takes the server's last words for a bug."""
    command = "SELECT 1; SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(5)"
    with closing(connection.copy()) as other:
        other.ensure_connection()
        with pytest.raises(OperationalError), other.wrap_database_errors:
            other.connection.wait(other.connection._exec_command(command))


def stall(seconds):
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_sleep(%s)", [seconds])


@on_postgresql
def test_stalls_add_up_and_nothing_waits_again_once_patience_is_gone(transactional_db):
    connection.ensure_connection()
    with database_deadline(seconds=1.1):
        with pytest.raises(OperationalError, match="no answer in time"), transaction.atomic():
            stall(0.6)
            stall(0.6)
        with pytest.raises(OperationalError, match="no answer in time"):
            Tenant.objects.count()
    assert Tenant.objects.count() == 0


@on_postgresql
def test_long_work_is_not_cut_off(transactional_db):
    with database_deadline(seconds=0.1), database_deadline(seconds=None):
        stall(0.3)
        assert Tenant.objects.count() == 0


@on_postgresql
def test_the_stalls_of_long_work_do_not_add_up_but_each_is_bounded(transactional_db):
    with database_deadline(seconds=3):
        allow_long_work()
        for _ in range(4):
            stall(0.9)
        with pytest.raises(OperationalError, match="no answer in time"), transaction.atomic():
            stall(4)


@on_postgresql
def test_cursor_outside_a_transaction_leaves_nothing_on_the_server(transactional_db, world):
    def open_cursors():
        rows = Tenant.objects.iterator(1)
        next(rows)
        with connection.cursor() as cursor:
            return cursor.execute("SELECT count(*) FROM pg_cursors").fetchone()[0]

    assert open_cursors() == 0
    with transaction.atomic():
        assert open_cursors() == 1
