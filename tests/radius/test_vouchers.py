"""A voucher's code, typed at a hotspot."""

from dataclasses import replace
from functools import partial

import pytest

from activations.models import Activation
from cards.models import Card, Redemption
from cards.services import redeem
from faults.router import PHONE, PPPOE
from radius import vouchers
from radius.models import RejectReason, Session
from radius.vouchers import DEVICE_GUESSES, ROUTER_GUESSES, remember_device
from tests.radius.router import LAPTOP, add_router, at, body, log_in, report
from tests.support.api import key
from tests.support.racing import at_once
from wallets.models import Subscriber

DAY = 86400


@pytest.fixture
def card(world, noon):
    return world.card(plan=world.plan(), login=True)


@pytest.fixture
def router_limit(monkeypatch):
    monkeypatch.setattr(vouchers, "ROUTER_GUESSES", replace(ROUTER_GUESSES, max_tries=12))
    return 12


def refusal_of(world, code, password=None, **request):
    reply = log_in(world.api(world.radius), code, password or code, **request)
    return reply.get("Reply-Message")


def is_unused(card):
    return Card.unscoped.get(id=card.id).state == "unused" and not Activation.unscoped.exists()


def test_code_is_redeemed_once_and_logs_in_until_its_plan_ends(world, card):
    with at(DAY):
        assert refusal_of(world, card.code.lower(), card.code) is None
    with at(31 * DAY - 1):
        assert refusal_of(world, card.code, card.code.lower()) is None
    with at(31 * DAY):
        assert refusal_of(world, card.code) == RejectReason.EXPIRED.label

    walk_in = Redemption.unscoped.get().subscriber
    assert (walk_in.username, walk_in.walk_in) == (card.serial, True)
    assert refusal_of(world, card.serial, card.code) == RejectReason.WRONG_PASSWORD.label


def test_login_that_fails_does_not_spend_it(world, noon):
    plan = world.plan(router_ids=[add_router(world).id])
    card = world.card(plan=plan, login=True)

    assert refusal_of(world, card.code, "wrong") == RejectReason.WRONG_PASSWORD.label
    assert refusal_of(world, card.code, **PPPOE) == RejectReason.WRONG_PASSWORD.label
    assert refusal_of(world, card.code, source="192.0.2.2") == RejectReason.WRONG_ROUTER.label
    assert is_unused(card)


def test_subscribers_username_comes_first(world, card):
    world.subscriber(username=card.code.lower(), password="theirs")

    assert refusal_of(world, card.code) == RejectReason.WRONG_PASSWORD.label
    assert is_unused(card)


def test_code_that_was_redeemed_at_the_counter_is_no_way_into_that_account(world, card):
    subscriber = world.subscriber()
    redeem(world.actor(), request_id=key(), subscriber_id=subscriber.id, code=card.code)

    assert refusal_of(world, card.code) == RejectReason.VOUCHER_UNUSABLE.label


def test_many_devices_at_once_redeem_it_once(transactional_db, world, card):
    world.api(world.radius)
    typing = [partial(refusal_of, world, card.code, device=f"device {n}") for n in range(6)]

    assert at_once(typing) == [None] * 6
    assert [table.unscoped.count() for table in (Redemption, Activation, Subscriber)] == [1, 1, 1]


def test_guessing_device_is_locked_out_and_no_other(world, card, router_limit):
    for n in range(router_limit + 1):
        refusal = refusal_of(world, f"GUESS{n:03}")
        assert (refusal == RejectReason.TOO_MANY_GUESSES.label) == (n >= DEVICE_GUESSES.max_tries)

    assert refusal_of(world, card.code) == RejectReason.TOO_MANY_GUESSES.label
    assert is_unused(card)
    assert refusal_of(world, card.code, device=LAPTOP) is None
    with at(1200):
        assert refusal_of(world, card.code) is None


def test_guesses_on_a_router_lock_out_nobody_who_logged_in_or_paid(world, noon, router_limit):
    plan = world.plan()
    used, bought, unused = world.cards(3, plan=plan, login=True)
    world.activate(world.subscriber(username="abcd2345", password="secret"), plan)
    assert refusal_of(world, used.code) is None
    remember_device(world.tenant, bought.id, "aa-bb-cc-00-00-02")
    for n in range(router_limit):
        refusal_of(world, f"GUESS{n:03}", device=f"spoofed {n}")

    assert refusal_of(world, unused.code) == RejectReason.TOO_MANY_GUESSES.label
    assert refusal_of(world, used.code, device="spoofed") == RejectReason.TOO_MANY_GUESSES.label
    assert refusal_of(world, used.code, device=PHONE) is None
    assert refusal_of(world, bought.code, device=LAPTOP) is None
    assert refusal_of(world, "abcd2345", "secret") is None
    assert refusal_of(world, unused.code, source="192.0.2.2") is None


def test_use_is_counted_though_the_router_drops_the_class(world, card):
    refusal_of(world, card.code)
    stop = body(report(card.code.lower(), "Stop", 1, 0, 15))
    world.api(world.radius).call("POST", "radius/accounting", stop)

    assert Session.unscoped.get().subscriber.subscription.used_bytes == 15
