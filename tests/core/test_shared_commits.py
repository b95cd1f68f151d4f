"""Requests that share a transaction get the answers that they would have got alone."""

from contextlib import closing, contextmanager
from functools import partial

import pytest
from django.db import OperationalError, connection, transaction

from books.reconciliation import reconcile
from core import once
from core.deadlines import database_deadline
from core.shared_commits import share
from tests.support.api import Api, ok, refusal
from tests.support.node import eventually
from tests.support.world import World
from wallets import sql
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


def test_a_batch_gives_each_the_answer_that_it_would_get_alone(together, monkeypatch):
    lone_world, world = World(), World()
    alone = [essence(request()) for request in mixed_requests(lone_world)]
    requests, transactions, begin = mixed_requests(world), [], once.run_in_transaction
    monkeypatch.setattr(once, "run_in_transaction", lambda w: transactions.append(w) or begin(w))

    shared = [essence(future.result(60)) for future in together(*requests)]

    assert (shared, books(world)) == (alone, books(lone_world))
    assert len({str(answer) for answer in shared}) >= 11
    # A new round begins at each of the two repeats of a key, and at the repeat of a receipt.
    assert (len(transactions), reconcile(world.tenant)) == (4, [])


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
def test_a_locked_wallet_holds_up_only_its_own_requests(together, sharing, world, settings):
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
        eventually(lambda: sharing._blocked.stuck_count)
        assert ok(together(deposit(api, free, "later"))[0].result(60))["new_balance"] == "2.00"
        assert not any(future.done() for future in waiting)

    assert [ok(future.result(60))["replay"] for future in waiting] == [False] * 13
    assert world.balance(locked) == 12_00


@contextmanager
def wallets_locked(*subscribers):
    """By a connection of its own, so that two sets of locks can end apart."""
    with closing(connection.copy()) as other:
        other.set_autocommit(False)
        ids = [subscriber.id for subscriber in subscribers]
        other.cursor().execute(
            "SELECT 1 FROM wallets WHERE subscriber_id = ANY(%s) FOR UPDATE", [ids]
        )
        yield
        other.rollback()


@pytest.mark.only_on("postgresql")
@pytest.mark.parametrize("wallets", [1, 5], ids=["one_stays_locked", "more_than_waiting_threads"])
def test_a_wallet_that_is_locked_briefly_does_not_wait_for_those_that_stay_locked(
    together, sharing, world, settings, wallets
):
    settings.LOCK_WAIT_SECONDS = settings.DATABASE_WAIT_SECONDS = 120
    stuck, brief, api = (
        [world.subscriber() for _ in range(wallets)],
        world.subscriber(),
        world.api(),
    )

    with wallets_locked(*stuck):
        waiting = together(*(deposit(api, s, f"{s.id}-{n}") for s in stuck for n in range(4)))
        eventually(lambda: sharing._blocked.stuck_count == wallets)
        with wallets_locked(brief):
            [behind] = together(deposit(api, brief, "behind"))
            eventually(lambda: len(sharing._blocked) == wallets + 1)
        assert ok(behind.result(60))["new_balance"] == "1.00"
        assert not any(future.done() for future in waiting)

    assert [ok(future.result(60))["replay"] for future in waiting] == [False] * 4 * wallets
    assert [world.balance(subscriber) for subscriber in stuck] == [4_00] * wallets


@pytest.mark.only_on("postgresql")
def test_a_young_call_is_tried_although_the_oldest_in_its_batch_is_out_of_time(together):
    def stall_and_answer(names):
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_sleep(1)")
        return names

    def call(name, seconds_left):
        with database_deadline(seconds=seconds_left):
            return share(stall_and_answer, name)

    expired, _old, young = together(
        partial(call, "expired", 0), partial(call, "old", 0.5), partial(call, "young", 60)
    )

    assert young.result(60) == "young"
    assert str(expired.exception(60)) == "no answer in time"


def test_a_new_request_goes_ahead_of_the_halves_of_a_batch_that_failed(together, sharing):
    batches, newcomers = [], []

    def fail_unless_alone(names):
        batches.append("".join(names))
        if not newcomers:
            newcomers.append(sharing.submit(share, fail_unless_alone, "N"))
        [name] = names
        return [name]

    answers = [
        future.result(60)
        for future in together(*(partial(share, fail_unless_alone, name) for name in "abcdefgh"))
    ]

    assert (answers, newcomers[0].result(60)) == (list("abcdefgh"), "N")
    assert batches[:3] == ["abcdefgh", "abcd", "N"]


def test_a_request_that_raises_leaves_the_thread_working(together, world):
    failed, answered = together(lambda: 1 / 0, deposit(world.api(), world.subscriber(), "k"))

    assert ok(answered.result(60))["replay"] is False
    assert isinstance(failed.exception(), ZeroDivisionError)


def test_a_batch_that_fails_halfway_keeps_the_results_that_it_gave(together):
    batches = []

    def answer_until_poison(names):
        batches.append("".join(names))
        for name in names:
            yield {"a": "A", "c": "C"}[name]

    a, b, c = together(*(partial(share, answer_until_poison, name) for name in "abc"))

    assert (a.result(60), type(b.exception(60)), c.result(60)) == ("A", KeyError, "C")
    assert batches == ["abc", "b", "c"]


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
