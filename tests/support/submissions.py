"""Shortcuts for setting a scene with submissions. Amounts are cents."""

from submissions.purchases import ask_for_credits
from submissions.rates import set_rate
from submissions.services import submit
from tests.support.api import key


def offer(world, price=30_00, type="install"):
    return set_rate(world.actor(), type=type, price=price)


def queued(world, by=None, payload=None):
    """A job at 30.00, whose maker, the reseller unless another is given, was funded for it."""
    maker = by or world.reseller
    offer(world)
    world.deposit(maker, 30_00)
    order = {"request_id": key(), "type": "install", "payload": payload or {}}
    return submit(world.actor(maker), **order).record


def pending(world, by=None, amount=200_00):
    buyer = world.actor(by or world.reseller)
    return ask_for_credits(buyer, request_id=key(), amount=amount).record
