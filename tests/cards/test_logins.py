from datetime import timedelta

import pytest

from activations.models import Subscription
from books.reconciliation import reconcile
from cards import making
from cards.logins import (
    add_voucher_buyer,
    find_login_card,
    issue_login_voucher,
    login_code_of,
    redeem_login_card,
)
from cards.models import Redemption
from core import clock
from core.db import write_transaction
from core.errors import Conflict
from tenants.actors import Actor
from tests.support.api import ok, refusal
from tests.support.racing import at_once
from tests.support.world import World
from wallets.ledger import lock_wallets
from wallets.models import Subscriber


def voucher(world, **details):
    return world.card(plan=world.plan(), login=True, **details)


def bought_voucher(world):
    actor = Actor.system(world.tenant)
    buyer = add_voucher_buyer(world.tenant, phone="0722000111")
    world.deposit(buyer, 20_00)
    with write_transaction():
        wallet = lock_wallets(actor, subscribers=[buyer.id]).subscriber(buyer.id)
        intent = actor.make_intent("batch", "sys-voucher-1")
        return buyer, issue_login_voucher(actor, intent, wallet, world.plan(), 20_00)


def test_a_login_batch_has_short_codes_with_no_look_alikes(world):
    api, plan = world.api(), world.plan()
    order = {"count": 200, "mode": "plan", "plan_id": plan.id, "login": True}
    batch_id = ok(api.do("card-batches", **order))["batch_id"]
    making.make_next_cards()

    codes = {card["code"] for card in api.results(f"card-batches/{batch_id}/cards?page_size=200")}
    assert (len(codes), {len(code) for code in codes}) == (200, {8})
    assert not set("".join(codes)) & set("0O1IL")
    assert ok(api.get(f"card-batches/{batch_id}"))["login"] is True
    money = api.do("card-batches", count=1, mode="balance", value=5, login=True)
    assert refusal(money) == (400, "invalid")


def test_a_code_that_comes_up_twice_is_drawn_again(world, monkeypatch):
    taken = voucher(world).code
    draws = iter([taken, "AAAA2222", "AAAA2222", "CCCC3333"])
    monkeypatch.setattr(making, "new_login_code", lambda: next(draws))
    cards = world.cards(2, plan=world.plan(), login=True)
    assert {card.code for card in cards} == {"AAAA2222", "CCCC3333"}


def test_a_voucher_is_redeemed_for_a_walk_in_of_its_reseller_named_by_its_serial(world):
    world.deposit(world.reseller, 100_00)
    card = voucher(world, by=world.reseller)
    assert find_login_card(world.tenant, card.code.lower()).subscriber_id is None
    assert find_login_card(World().tenant, card.code) is None

    walk_in = redeem_login_card(world.tenant, card.id)

    assert (walk_in.username, walk_in.walk_in, walk_in.password) == (card.serial, True, "")
    assert walk_in.manager_id == world.reseller.id
    assert Subscription.unscoped.get(subscriber=walk_in).plan == card.batch.plan
    found = find_login_card(world.tenant, card.code)
    assert (found.subscriber_id, found.refusal) == (walk_in.id, "")
    assert login_code_of(walk_in) == card.code
    assert card.code not in repr(found)
    assert reconcile(world.tenant) == []


def test_many_devices_at_once_redeem_a_voucher_once(transactional_db, world):
    card = voucher(world)
    walk_ins = at_once([lambda: redeem_login_card(world.tenant, card.id).id] * 6)
    assert set(walk_ins) == {Subscriber.of(world.tenant).get().id}
    assert Redemption.of(world.tenant).count() == 1


def test_a_subscriber_who_has_the_serial_as_a_name_is_left_alone(world):
    card = voucher(world)
    namesake = world.subscriber(username=card.serial.lower())
    assert redeem_login_card(world.tenant, card.id).id != namesake.id


def test_a_void_expired_or_otherwise_spent_voucher_logs_nobody_in(world):
    end, plan = clock.now() + timedelta(hours=1), world.plan()
    void, spent, expired, started = world.cards(4, plan=plan, login=True, expires_at=end)
    ok(world.api().do(f"cards/{void.id}/void"))
    ok(world.api().do("cards/redeem", code=spent.code.lower(), user_id=world.subscriber().id))
    redeem_login_card(world.tenant, started.id)

    with clock.fixed_at(end):
        for card, reason in [(void, "card_void"), (spent, "card_used"), (expired, "card_expired")]:
            found = find_login_card(world.tenant, card.code)
            assert (found.refusal, found.subscriber_id) == (reason, None)
            with pytest.raises(Conflict):
                redeem_login_card(world.tenant, card.id)
        assert find_login_card(world.tenant, started.code).refusal == ""
    assert Subscriber.of(world.tenant).filter(walk_in=True).count() == 1


def test_a_voucher_bought_online_starts_at_its_buyers_first_login(world):
    buyer, card = bought_voucher(world)
    assert (world.balance(buyer), world.api().results("card-batches")) == (0, [])
    assert not Subscription.unscoped.filter(subscriber=buyer).exists()

    walk_in = redeem_login_card(world.tenant, card.id)

    assert (walk_in.id, walk_in.username, walk_in.phone) == (buyer.id, card.serial, "0722000111")
    assert [invoice["total"] for invoice in world.api().results("invoices")] == ["20.00"]
    assert reconcile(world.tenant) == []


def test_voiding_a_voucher_bought_online_gives_its_buyer_the_money_back(world):
    buyer, card = bought_voucher(world)
    ok(world.api().do(f"cards/{card.id}/void"))
    assert (world.balance(buyer), reconcile(world.tenant)) == (20_00, [])
