"""Many deposits in one transaction, each with the result that it would have had alone."""

from collections.abc import Sequence

from django.db import IntegrityError

from core.errors import DomainError
from core.once import Outcome, Result, commit_together, key_conflict, records_of
from core.shared_commits import CannotShare
from tenants.actors import Actor
from wallets.booking import Booking, payers_of
from wallets.events import announce_moves
from wallets.ledger import LockedWallet, lock_wallets
from wallets.models import Kind, Line
from wallets.services import Deposit, make_deposit


def deposit_many(actor: Actor, orders: Sequence[Deposit]) -> list[Result[Line]]:
    """The outcome or refusal of each deposit, as if they had been made one after another."""
    try:
        return deposit_together([(actor, order) for order in orders]) if orders else []
    except (IntegrityError, CannotShare):
        # An IntegrityError means that a concurrent request inserted a key after we read them.
        return [_alone(actor, order) for order in orders]


def deposit_together(calls: Sequence[tuple[Actor, Deposit]]) -> list[Result[Line]]:
    """Deposits by any managers of one tenant, in one transaction. If it raises, make each alone."""
    return commit_together(
        Line, [order.intent for _actor, order in calls], lambda: _post_all(calls)
    )


def _post_all(calls: Sequence[tuple[Actor, Deposit]]) -> list[Result[Line]]:
    first_actor, orders = calls[0][0], [order for _actor, order in calls]
    tenant = first_actor.tenant
    payers = {payer for actor, order in calls for payer in payers_of(actor, [order.tender])}
    subscribers = {order.subscriber_id for order in orders}
    locked = lock_wallets(first_actor, subscribers=subscribers, payers=payers)
    booking = Booking(locked, [order.tender for order in orders])
    bound = records_of(Line, [order.intent for order in orders])
    fresh: list[tuple[Line, LockedWallet]] = []

    def settle(actor: Actor, order: Deposit) -> Result[Line]:
        if first := bound.get(order.intent.key):
            is_replay = first.fingerprint == order.intent.fingerprint
            return Outcome(first, replay=True) if is_replay else key_conflict()
        locked.actor = booking.actor = actor  # each is judged by its own caller's rights
        try:
            wallet = locked.subscriber(order.subscriber_id)
            line = booking.draft(order.intent, Kind.DEPOSIT, order.tender, wallet, order.amount)
        except DomainError as refusal:
            return refusal
        if booking.taken:  # that may renew a plan, which the deposits after it would have to see
            raise CannotShare
        bound[order.intent.key] = line
        fresh.append((line, wallet))
        return Outcome(line, replay=False)

    results = [settle(actor, order) for actor, order in calls]
    booking.post()
    announce_moves(tenant, *fresh)
    return results


def _alone(actor: Actor, order: Deposit) -> Result[Line]:
    try:
        return make_deposit(actor, order)
    except DomainError as refusal:
        return refusal
