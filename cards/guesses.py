"""Slows down whoever guesses at codes: for each subscriber, and for each caller across them all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from cards.models import Redemption
from core.errors import NotFound
from tenants.actors import Actor
from tenants.rate_limits import RateLimit
from tenants.roles import Role

WINDOW = timedelta(minutes=10)
FOR_A_SUBSCRIBER = RateLimit(
    "cards.subscriber",
    most=10,
    window=WINDOW,
    message=_("Too many unknown codes were tried for this subscriber. Wait a few minutes."),
)
BY_A_MANAGER = RateLimit(
    "cards.manager",
    most=30,
    window=WINDOW,
    message=_("You have tried too many unknown codes. Wait a few minutes."),
)


class UnknownCode(NotFound):
    reason = "card_not_found"


def known_card(actor: Actor, subscriber_id: int, card_id: int | None) -> int:
    """The card that a typed code found. Past a limit, a right code is refused like a wrong one."""
    FOR_A_SUBSCRIBER.check(*_subscribers_key(actor, subscriber_id))
    if _counts_as_managers(actor, subscriber_id):
        BY_A_MANAGER.check(actor.tenant.id, actor.manager_id)
    if card_id is None:
        raise UnknownCode(gettext("No card has this code. Check it and try again."))
    return card_id


def are_past_a_limit(tries: Sequence[tuple[Actor, int]]) -> list[bool]:
    """For managers, each with a subscriber: whether `known_card` might refuse them."""
    subscribers = FOR_A_SUBSCRIBER.are_used_up([_subscribers_key(*each) for each in tries])
    managers = BY_A_MANAGER.are_used_up(
        [(actor.tenant.id, actor.manager_id) for actor, _id in tries]
    )
    return [any(pair) for pair in zip(subscribers, managers, strict=True)]


@contextmanager
def counting_guesses(actor: Actor, subscriber_id: int) -> Iterator[None]:
    """Goes around an operation, since a guess counted inside it would be rolled back with it."""
    try:
        yield
    except UnknownCode:
        FOR_A_SUBSCRIBER.spend(*_subscribers_key(actor, subscriber_id))
        if _counts_as_managers(actor, subscriber_id):
            BY_A_MANAGER.spend(actor.tenant.id, actor.manager_id)
        raise


def _subscribers_key(actor: Actor, subscriber_id: int) -> tuple[int, int, str]:
    """By kind of caller too, so that guesses through a manager never close the portal to them."""
    return actor.tenant.id, subscriber_id, actor.kind


def _counts_as_managers(actor: Actor, subscriber_id: int) -> bool:
    """A gateway passes on what the public types. A stranger must not close it to its customers."""
    if actor.role != Role.GATEWAY:
        return actor.manager_id is not None
    return not Redemption.of(actor.tenant).filter(subscriber_id=subscriber_id).exists()
