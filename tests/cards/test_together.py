"""Redemptions that share a transaction leave what they would have left one after another."""

from cards import guesses
from cards.bulk import redeem_together
from cards.services import Redeeming, make_redemption
from core import clock
from tests.support.sharing import assert_same_as_alone, listen
from tests.support.world import World


def test_ordinary_redemptions_are_shared_and_every_other_is_left_alone(world):
    listen(world)
    cards, keys = iter(world.cards(25)), iter(range(100))
    contested, used = next(cards), next(cards)
    twice, guessed_for = world.subscriber(), world.subscriber()

    def redemption(to=None, by=None, code=None, key=None):
        whose, code = (to or world.subscriber()).id, code or next(cards).code
        return world.actor(by), Redeeming(key or f"k{next(keys)}", whose, code)

    make_redemption(*redemption(code=used.code, key="bound"))
    for _ in range(guesses.FOR_A_SUBSCRIBER.most):
        guesses.FOR_A_SUBSCRIBER.spend(world.tenant.id, guessed_for.id, "manager")
    for _ in range(guesses.BY_A_MANAGER.most):
        guesses.BY_A_MANAGER.spend(world.tenant.id, world.cashier.id)
    ordinary = [
        redemption(twice, key="first"),
        redemption(by=world.gateway, code=contested.code),
        redemption(world.subscriber(of=world.reseller), world.reseller),
    ]
    unusual = [
        redemption(twice),
        redemption(key="first"),
        redemption(key="bound"),
        redemption(code=contested.code),
        redemption(code=used.code),
        redemption(code=world.card(plan=world.plan()).code),
        redemption(world.subscriber(enabled=False)),
        redemption(by=world.reseller),  # not theirs to see
        redemption(guessed_for),
        redemption(by=world.cashier),  # who has guessed too often
        redemption(code="0" * 16),
        redemption(),  # the guess before it may have been the last that is allowed
        redemption(code="no code"),
        redemption(code=World().card().code),
    ]

    with clock.fixed_at(clock.now()):
        calls = [*ordinary, *unusual, redemption(by=world.gateway)]
        shared = assert_same_as_alone(world, make_redemption, redeem_together, calls)

    assert shared == len(ordinary) + 1
