"""Callbacks against a real node: each is stored, whatever else is going on."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from threading import Event
from urllib.parse import urlsplit

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from activations.models import Subscription
from books.reconciliation import reconcile
from core import clock
from faults.proxy import Fate
from notices.models import Message
from payments.models import Payment
from payments.providers import held, tasks
from payments.providers.models import Callback, CallbackStatus
from payments.providers.services import add_provider
from tests.notices.support import Gateway
from tests.payments.statements.support import run
from tests.support.node import Node, Process, eventually, node_behind_proxy
from wallets.models import Wallet

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def confirm(world):
    """Sends a node M-Pesa's confirmation of 100 shillings, and returns the status."""
    provider = add_provider(world.actor(), kind="mpesa", method="M-Pesa", shortcode="600000")
    path = urlsplit(provider.callback_url("http://any")).path

    def send(client, subscriber):
        paid = {"TransID": f"TL{subscriber.id:08}", "TransAmount": "100.00"}
        whose = {"BusinessShortCode": "600000", "BillRefNumber": subscriber.username}
        return client.post(path, json=paid | whose).status_code

    return send


@contextmanager
def node_with_sms(world, lapsed):
    """A node and so many lapsed people. Each must end up renewed, and be told of it once."""
    plan, gateway = world.plan(price=100_00), Gateway()
    with clock.fixed_at(clock.now() - timedelta(days=90)):
        people = [world.subscriber(phone=f"+254722{n:06}") for n in range(lapsed)]
        for person in people:
            world.activate(person, plan)
    gateway.serve(world)

    with Node.on_test_database(workers=2, XRADIUS_WEBHOOK_ALLOWED_HOSTS="127.0.0.1") as node:
        yield node, people
        eventually(lambda: len(gateway.texts) >= lapsed)
    gateway.stop()

    assert Subscription.unscoped.filter(expires_at__gt=clock.now()).count() == lapsed
    assert sorted(call["to"] for call in gateway.calls) == [person.phone for person in people]
    assert Message.unscoped.exclude(event="expired").count() == lapsed
    assert reconcile(world.tenant) == []


def test_64_connections_with_sms_on_are_all_stored_renewed_and_told_once(world, confirm):
    with node_with_sms(world, 192) as (node, people), node.client("none") as client:
        with ThreadPoolExecutor(64) as pool:
            statuses = set(pool.map(partial(confirm, client), people))

        assert (statuses, Callback.unscoped.count()) == ({200}, 192)
        assert '","sys-payment-' in node.output  # the log lists a shared commit's keys on one line


def test_callbacks_are_acknowledged_while_a_statement_of_500_renewals_is_applied(world, confirm):
    with node_with_sms(world, 600) as (node, people), node.client("none") as client:
        now, callers = clock.now().astimezone(world.tenant.zone), iter(people[500:])
        rows = [f"R{p.id:06},{now:%Y-%m-%d %H:%M},100,{p.username}," for p in people[:500]]
        applied = Event()

        def keep_calling():
            """Slowly while the statement is applied, so that the calls outlast it."""
            statuses = []
            for person in callers:
                statuses.append(confirm(client, person))
                applied.wait(0.2)
            return statuses

        with ThreadPoolExecutor(4) as pool:
            calling = [pool.submit(keep_calling) for _ in range(4)]
            run(world, *rows, apply=True)
            applied.set()

        assert Counter(status for calls in calling for status in calls.result()) == {200: 100}


@pytest.mark.only_on("postgresql")
def test_a_callback_for_a_locked_wallet_is_acknowledged_and_the_worker_books_it(
    world, confirm, node
):
    locked, free = world.subscriber(), world.subscriber()
    with node.client("none") as client, transaction.atomic():
        Wallet.unscoped.select_for_update(no_key=True).get(subscriber=locked)
        assert (confirm(client, locked), confirm(client, free)) == (200, 200)
        assert [payment.subscriber_id for payment in Payment.unscoped.all()] == [free.id]

    eventually(lambda: not Callback.unscoped.exclude(status=CallbackStatus.DONE).exists())
    assert (world.balance(locked), world.balance(free)) == (100_00, 100_00)


@pytest.mark.only_on("postgresql")
def test_a_callback_that_comes_while_the_database_is_away_is_stored_once_it_is_back(world, confirm):
    payer = world.subscriber()
    with node_behind_proxy() as (node, proxy), node.client("none") as client:
        proxy.odds = {Fate.DROP_REQUEST: 1}
        assert confirm(client, payer) == 503
        proxy.odds = {}
        eventually(lambda: world.balance(payer) == 100_00 and not held.held_names())


@pytest.mark.only_on("sqlite")
def test_a_callback_outlasts_a_long_write_to_sqlite_and_the_death_of_its_node(world, confirm, node):
    payer = world.subscriber()
    with node.client("none") as client, transaction.atomic():  # as an import holds the write lock
        assert confirm(client, payer) == 503
        node.kill()

    with Process.worker():
        eventually(lambda: world.balance(payer) == 100_00)
        eventually(lambda: not held.held_names())


def test_what_is_held_is_encrypted_limited_and_stored_only_if_genuine(world, mpesa, monkeypatch):
    def request(secret=mpesa.callback_secret, body="a payment"):
        return held.CallbackRequest(secret, None, body, {}, "127.0.0.1", "")

    monkeypatch.setattr(held, "MOST_HELD", 3)
    monkeypatch.setattr(held, "WRITTEN_WITHIN", timedelta(days=-1))
    default_storage.save(f"{held.FOLDER}/0-cut-short", ContentFile(b"{"))
    Path(default_storage.path(f"{held.FOLDER}/0-cut-short")).write_bytes(b"")
    for each in (request(body="x" * 2**15), request("0" * 40), request(), request(body="too many")):
        held.hold(each)
    files = list(Path(default_storage.path(held.FOLDER)).iterdir())
    assert (len(files), any(b"a payment" in file.read_bytes() for file in files)) == (3, False)

    assert (tasks.store_held_callbacks(), tasks.store_held_callbacks()) == (True, False)
    assert ([row.body for row in Callback.unscoped.all()], held.held_names()) == (["a payment"], [])
