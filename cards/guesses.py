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


class Guesses:
    """`known_card` for a round of redemptions. It counts a wrong code at once, in the round's
    transaction, so that the calls after it meet the limit.
    """

    def __init__(self, tries: Sequence[tuple[Actor, int]]) -> None:
        subscribers = [_subscribers_key(actor, subscriber_id) for actor, subscriber_id in tries]
        managers = [(actor.tenant.id, actor.manager_id) for actor, _subscriber_id in tries]
        used_up = FOR_A_SUBSCRIBER.are_used_up(subscribers) + BY_A_MANAGER.are_used_up(managers)
        self._may_be_limited = any(used_up)

    def known_card(self, actor: Actor, subscriber_id: int, card_id: int | None) -> int:
        if card_id and not self._may_be_limited:
            return card_id
        self._may_be_limited = True
        with counting_guesses(actor, subscriber_id):
            return known_card(actor, subscriber_id, card_id)


@contextmanager
def counting_guesses(actor: Actor, subscriber_id: int) -> Iterator[None]:
    """Counts an unknown code. It must be outside any transaction that the refusal rolls back."""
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
