"""Races between real connections. Each is also run with its guard taken out, and must then fail."""

import re
import threading
import time
from datetime import timedelta
from functools import partial

import pytest
from django.db.backends.utils import CursorWrapper

from activations.models import Subscription
from cards.models import Redemption
from invoices.models import Invoice
from tests.support.api import ok
from tests.support.racing import at_once, statuses
from wallets import sql

pytestmark = pytest.mark.django_db(transaction=True)

RACERS = 32


def twins_for_the_last_funds(world):
    user, api = world.subscriber(10_00), world.api()
    answers = at_once(
        [partial(api.do, f"users/{user.id}/withdraw", request_id="k", amount=10)] * 32
    )

    assert statuses(answers) == {200: RACERS}
    assert sorted(answer.json()["replay"] for answer in answers) == [False] + [True] * 31
    assert (world.balance(user), world.lines.count()) == (0, 2)


def twins_for_one_card(world):
    user, card, api = world.subscriber(), world.card(value=5_00), world.api()
    redeem = partial(api.do, "cards/redeem", request_id="k", code=card.code, user_id=user.id)
    answers = at_once([redeem] * RACERS)

    assert statuses(answers) == {200: RACERS}
    assert sum("new_balance" in answer.json() for answer in answers) == 1
    assert world.balance(user) == 5_00


def subscribers_for_one_card(world):
    users, card, api = [world.subscriber() for _ in range(RACERS)], world.card(), world.api()
    answers = at_once(partial(api.do, "cards/redeem", code=card.code, user_id=u.id) for u in users)

    assert statuses(answers) == {200: 1, 409: RACERS - 1}
    assert sum(map(world.balance, users)) == 50_00
    assert Redemption.of(world.tenant).count() == 1


def keys_draining_one_reseller(world):
    reseller = world.manager("reseller", credit_limit=50_00)
    world.deposit(reseller, 55_00)
    users, api = [world.subscriber(of=reseller) for _ in range(RACERS)], world.api(reseller)
    answers = at_once(partial(api.do, f"users/{user.id}/deposit", amount=10) for user in users)

    assert statuses(answers) == {200: 10, 402: RACERS - 10}
    assert (world.balance(reseller), sum(map(world.balance, users))) == (-45_00, 100_00)


def transfers_in_opposite_directions(world, racers=RACERS):
    one, other, api = world.subscriber(100_00), world.subscriber(100_00), world.api()
    there = partial(api.do, f"users/{one.id}/transfer", to_user_id=other.id, amount=1)
    back = partial(api.do, f"users/{other.id}/transfer", to_user_id=one.id, amount=2)

    assert statuses(at_once([there, back] * (racers // 2))) == {200: racers}
    moved = racers // 2 * 1_00
    assert (world.balance(one), world.balance(other)) == (100_00 + moved, 100_00 - moved)


def activations_at_once(world):
    plan, api = world.plan(price=1_00, duration=1, duration_unit="hours"), world.api()
    users = [world.subscriber(100_00) for _ in range(2)]
    calls = [partial(api.do, f"users/{user.id}/activation", plan_id=plan.id) for user in users]

    assert statuses(at_once(calls * 16)) == {200: RACERS}
    for held in Subscription.of(world.tenant):
        assert held.expires_at - held.started_at == timedelta(hours=16)
    assert [world.balance(user) for user in users] == [84_00, 84_00]
    numbers = Invoice.of(world.tenant).values_list("number", flat=True)
    assert sorted(numbers) == list(range(1, RACERS + 1))


def redemptions_against_voids(world):
    reseller, api, calls = world.reseller, world.api(), []
    world.deposit(reseller, 16 * 50_00)
    users = [world.subscriber() for _ in range(16)]
    for user, card in zip(users, world.cards(16, by=reseller), strict=True):
        calls.append(partial(api.do, "cards/redeem", code=card.code, user_id=user.id))
        calls.append(partial(api.do, f"cards/{card.id}/void"))

    assert statuses(at_once(calls)) == {200: 16, 409: 16}
    assert world.balance(reseller) + sum(map(world.balance, users)) == 16 * 50_00


def reversals_of_one_line(world):
    user, api = world.subscriber(100_00), world.api()
    line = world.deposit(user, 1_00)
    answers = at_once([partial(api.do, f"journal/{line.id}/reversal")] * 8)

    assert statuses(answers) == {200: 1, 409: 7}
    assert world.balance(user) == 100_00


def one_reference_for_many_subscribers(world):
    users, api = [world.subscriber() for _ in range(16)], world.api()
    paid = {"amount": 1, "method": "mpesa", "reference": "R1"}
    answers = at_once(partial(api.do, f"users/{user.id}/deposit", **paid) for user in users)

    assert statuses(answers) == {200: 1, 409: 15}
    assert sum(map(world.balance, users)) == 1_00


def guesses_at_once(world):
    user, api = world.subscriber(), world.api()
    answers = at_once([partial(api.do, "cards/redeem", code="0" * 16, user_id=user.id)] * RACERS)

    assert statuses(answers) == {404: 10, 429: RACERS - 10}


def owners_disabling_each_other(world):
    owners = [world.owner, *(world.manager("owner") for _ in range(7))]
    apis = [world.api(owner) for owner in owners]
    pairs = zip(apis, owners, strict=True)
    answers = at_once(partial(api.patch, f"managers/{o.id}", enabled=False) for api, o in pairs)

    assert statuses(answers) == {200: 7, 422: 1}


def bulk_calls_in_opposite_order(world):
    users, api = [world.subscriber() for _ in range(50)], world.api()
    items = [{"request_id": f"k{user.id}", "user_id": user.id, "amount": 1} for user in users]
    answers = at_once(partial(api.post, "deposits", deposits=d) for d in [items, items[::-1]] * 2)

    results = [result for answer in answers for result in ok(answer)["results"]]
    assert {result["status"] for result in results} == {200}
    assert sum(not result["body"]["replay"] for result in results) == 50
    assert {world.balance(user) for user in users} == {1_00}


def bulk_calls_for_other_wallets_under_the_same_keys(world):
    users, api = [world.subscriber() for _ in range(4)], world.api()
    keys = [f"k{n}" for n in range(20)]
    calls = [
        [{"request_id": key, "user_id": user.id, "amount": 1} for key in keys[:: (-1) ** n]]
        for n, user in enumerate(users)
    ]
    answers = at_once(partial(api.post, "deposits", deposits=items) for items in calls)

    results = [result["status"] for answer in answers for result in ok(answer)["results"]]
    assert sorted(results) == [200] * 20 + [409] * 60
    assert sum(map(world.balance, users)) == 20_00


def without_row_locks(monkeypatch):
    """Each locking read becomes a plain one, and each racer dawdles so that the others read too."""
    execute = CursorWrapper.execute

    def unlocked(cursor, statement, params=None):
        statement, locks = re.subn(r'FOR NO KEY UPDATE( OF "?\w+"?)?', "", statement)
        statement = statement.replace("pg_advisory_xact_lock", "greatest")
        time.sleep(1 if "INSERT INTO manager_journal" in statement and is_a_racer() else 0)
        result = execute(cursor, statement, params)
        if locks and is_a_racer():
            # Whoever has read a card waits the longest, so that a void surely comes in between.
            time.sleep(2 if 'FROM "cards"' in statement else 0.3)
        return result

    monkeypatch.setattr(CursorWrapper, "execute", unlocked)


def is_a_racer():
    return threading.current_thread() is not threading.main_thread()


def without_replay_after_a_refusal(monkeypatch):
    monkeypatch.setattr("core.once.DomainError", type("NeverRaised", (Exception,), {}))


def without_reading_keys(monkeypatch):
    monkeypatch.setattr("core.once._records_by_key", lambda _table, _intents: {})


def without_lock_order(monkeypatch):
    lock = sql.select_for_update

    def as_named(tenant_id, subscriber_ids, manager_ids):
        rows = []
        for subscriber_id in subscriber_ids:
            rows += lock(tenant_id, [subscriber_id], manager_ids)
            time.sleep(0.3)
        return rows

    monkeypatch.setattr(sql, "select_for_update", as_named)


GUARDS = {
    twins_for_the_last_funds: without_replay_after_a_refusal,
    twins_for_one_card: without_reading_keys,
    subscribers_for_one_card: without_row_locks,
    keys_draining_one_reseller: without_row_locks,
    transfers_in_opposite_directions: without_lock_order,
    activations_at_once: without_row_locks,
    redemptions_against_voids: without_row_locks,
    reversals_of_one_line: without_row_locks,
}
RACES = [
    *GUARDS,
    one_reference_for_many_subscribers,
    guesses_at_once,
    owners_disabling_each_other,
    bulk_calls_for_other_wallets_under_the_same_keys,
    bulk_calls_in_opposite_order,
]


@pytest.fixture(autouse=True)
def _a_deadlock_shows(request, monkeypatch):
    """Only rival keys, which no lock orders, may rely on a deadlock's victim being redone."""
    if request.getfixturevalue("race") is not bulk_calls_for_other_wallets_under_the_same_keys:
        monkeypatch.setattr("core.db.DEADLOCK_RETRIES", 0)


@pytest.mark.parametrize("race", RACES)
def test_the_race_ends_well(world, race):
    race(world)


@pytest.mark.only_on("postgresql")  # SQLite's writers take turns, so it has no lock to take out
@pytest.mark.parametrize("race", GUARDS)
def test_the_race_ends_badly_without_its_guard(world, race, monkeypatch):
    GUARDS[race](monkeypatch)
    # Each deadlock takes PostgreSQL a second to find, so that race is run with few.
    few = {"racers": 4} if race is transfers_in_opposite_directions else {}
    with pytest.raises(AssertionError):
        race(world, **few)
