"""Requests that share a transaction get the answers that they would have got alone."""

from functools import partial

import pytest
from django.db import OperationalError, transaction
from psycopg.errors import LockNotAvailable

from books.reconciliation import reconcile
from core import once, shared_commits
from tests.support.api import Api, ok, refusal
from tests.support.node import eventually
from tests.support.world import World
from wallets import bulk, sql
from wallets.models import Line, Wallet


def deposit(api, subscriber, key, amount=1, **more):
    return lambda: api.post(f"users/{subscriber.id}/deposit", request_id=key, amount=amount, **more)


def mixed_requests(world):
    """Callers of each kind, and every way in which one deposit can bear on the next."""
    reseller, rival, owner = world.api(world.reseller), world.api(world.rival), world.api()
    world.deposit(world.reseller, 10_00)
    theirs, other = world.subscriber(of=world.reseller), world.subscriber()
    disabled, receipt = world.subscriber(enabled=False), {"method": "mpesa", "reference": "R1"}
    return [
        deposit(reseller, theirs, "a", 6),
        deposit(reseller, theirs, "a", 6),  # a twin
        deposit(owner, theirs, "a", 6),  # another manager's key
        deposit(reseller, theirs, "b", 6),  # more than is left
        deposit(rival, theirs, "c"),  # not theirs to see
        deposit(reseller, other, "d"),
        deposit(owner, theirs, "e", 100),  # from cash, though a reseller came first
        deposit(world.api(world.gateway), other, "f", **receipt),
        deposit(world.api(world.cashier), theirs, "g", **receipt),
        deposit(owner, disabled, "h"),
        deposit(owner, other, "i", -1),
        deposit(world.api(world.auditor), other, "j"),
        deposit(Api("xr_unknown"), other, "k"),
        deposit(reseller, theirs, "l", 4),
    ]


def essence(response):
    if response.status_code != 200:
        return refusal(response), sorted(response.json()["details"])
    body = response.json()
    return body["new_balance"], body["replay"], response.get("Idempotent-Replayed")


def books(world):
    return list(world.lines.values_list("amount", "source_account", "actor__role", "reference"))


def test_one_transaction_gives_each_the_answer_that_it_would_get_alone(together, monkeypatch):
    lone_world, world = World(), World()
    alone = [essence(request()) for request in mixed_requests(lone_world)]
    requests, transactions, begin = mixed_requests(world), [], once.run_in_transaction
    monkeypatch.setattr(once, "run_in_transaction", lambda w: transactions.append(w) or begin(w))

    shared = [essence(future.result(60)) for future in together(*requests)]

    assert (shared, books(world)) == (alone, books(lone_world))
    assert len({str(answer) for answer in shared}) >= 11
    assert (len(transactions), reconcile(world.tenant)) == (1, [])


def test_tenants_do_not_share_keys_or_wallets(together):
    first, second = World(), World()
    ours, theirs = first.subscriber(), second.subscriber()

    futures = together(
        deposit(first.api(), ours, "k"),
        deposit(second.api(), theirs, "k"),
        deposit(second.api(), ours, "abroad"),
    )

    assert [future.result(60).status_code for future in futures] == [200, 200, 404]
    assert (first.balance(ours), second.balance(theirs)) == (1_00, 1_00)


def test_a_request_that_breaks_the_transaction_fails_alone(together, world, monkeypatch):
    subscriber, store = world.subscriber(), sql.store

    def store_unless_poisoned(lines):
        store(lines)
        assert all(line.request_id != "poison" for line in lines)

    monkeypatch.setattr(sql, "store", store_unless_poisoned)

    futures = together(*(deposit(world.api(), subscriber, key) for key in ("a", "poison", "b")))

    a, poison, b = (future.result(60) for future in futures)
    assert (ok(a)["replay"], poison.status_code, ok(b)["replay"]) == (False, 500, False)
    assert world.balance(subscriber) == 2_00


def test_when_the_commit_fails_nobody_is_told_that_it_worked(together, world, monkeypatch, caplog):
    subscriber = world.subscriber()

    def fail_at_the_end(work):
        with transaction.atomic():
            work()
            raise OperationalError("the connection was lost")

    monkeypatch.setattr(once, "run_in_transaction", fail_at_the_end)

    futures = together(*(deposit(world.api(), subscriber, key) for key in "ab"))

    assert [refusal(future.result(60)) for future in futures] == [(503, "timeout")] * 2
    assert not Line.unscoped.exists()
    assert (
        f'unknown table=manager_journal tenant={world.tenant.id} request_id="a","b"' in caplog.text
    )


@pytest.mark.only_on("postgresql")
def test_a_locked_wallet_holds_up_only_its_own_requests(together, world, settings):
    settings.LOCK_WAIT_SECONDS = settings.DATABASE_WAIT_SECONDS = 120
    world.deposit(world.reseller, 14_00)  # whose own wallet pays for both
    locked, free = (world.subscriber(of=world.reseller) for _ in range(2))
    api, plan = world.api(world.reseller), world.plan()
    by_card = {"plan_id": plan.id, "pay_with": "card", "card_code": world.card(plan=plan).code}

    with transaction.atomic():
        Wallet.unscoped.select_for_update().get(subscriber=locked)
        *waiting, beside = together(
            *(deposit(api, locked, f"locked {number}") for number in range(12)),
            partial(api.do, f"users/{locked.id}/activation", **by_card),
            deposit(api, free, "beside"),
        )
        assert ok(beside.result(60))["replay"] is False
        eventually(lambda: len(shared_commits._stuck) == 13)
        assert ok(together(deposit(api, free, "later"))[0].result(60))["new_balance"] == "2.00"
        assert not any(future.done() for future in waiting)

    assert [ok(future.result(60))["replay"] for future in waiting] == [False] * 13
    assert world.balance(locked) == 12_00


@pytest.mark.only_on("postgresql")
def test_a_wallet_that_is_locked_briefly_does_not_queue_behind_one_that_stays_locked(
    together, world, settings, monkeypatch
):
    settings.LOCK_WAIT_SECONDS = settings.DATABASE_WAIT_SECONDS = 120
    stuck, busy, api = world.subscriber(), world.subscriber(), world.api()
    post_all = bulk._post_all

    def finds_it_locked(calls):
        """As when another process holds it at the instant of the shared attempt."""
        if any(order.subscriber_id == busy.id for _actor, order in calls):
            raise OperationalError from LockNotAvailable()
        return post_all(calls)

    monkeypatch.setattr(bulk, "_post_all", finds_it_locked)
    with transaction.atomic():
        Wallet.unscoped.select_for_update().get(subscriber=stuck)
        *waiting, behind = together(
            *(deposit(api, stuck, f"stuck {number}") for number in range(12)),
            deposit(api, busy, "behind"),
        )
        assert ok(behind.result(60))["replay"] is False
        assert not any(future.done() for future in waiting)

    assert all(ok(future.result(60)) for future in waiting)


def test_a_request_that_raises_leaves_the_thread_working(together, world, caplog):
    _never, answered = together(lambda: 1 / 0, deposit(world.api(), world.subscriber(), "k"))

    assert ok(answered.result(60))["replay"] is False
    assert "ended without an answer" in caplog.text


def test_sales_cards_and_payments_each_take_one_transaction(together, world, monkeypatch):
    plan, api, users = world.plan(), world.api(), [world.subscriber() for _ in range(9)]
    world.activate(world.subscriber(), plan)
    requests = []
    for first, second, third, card in zip(*[iter(users)] * 3, world.cards(3), strict=True):
        receipt = {"method": "mpesa", "reference": f"R{third.id}", "amount": 7}
        requests += [
            partial(api.do, f"users/{first.id}/activation", plan_id=plan.id, pay_with="manager"),
            partial(api.do, "cards/redeem", user_id=second.id, code=card.code),
            partial(api.do, "payments", account=third.username, **receipt),
        ]
    transactions, begin = [], once.run_in_transaction
    monkeypatch.setattr(once, "run_in_transaction", lambda w: transactions.append(w) or begin(w))

    answers = [ok(future.result(60)) for future in together(*requests)]

    assert [answer["invoice_number"] for answer in answers[::3]] == [2, 3, 4]
    assert [world.balance(user) for user in users] == [0, 50_00, 7_00] * 3
    assert (len(transactions), reconcile(world.tenant)) == (3, [])
