"""Stops a running plan's clock, and starts it again.

A pause moves the expiry by its whole length at once, so it ends on time with no worker.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from django.utils.translation import gettext as _

from activations.events import SUBSCRIPTION_PAUSED, SUBSCRIPTION_UNPAUSED
from activations.gifts import extension_of
from activations.models import Extension, ExtensionKind, Refund, Status, Subscription
from activations.offers import check_limits
from activations.queries import subscription_of
from activations.results import favour_result
from core import clock
from core.db import write_transaction
from core.errors import Invalid, NotAllowedNow
from core.once import Intent, Outcome, at_most_once
from core.rows import insert_new, update_rows
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action
from wallets.ledger import LockedWallet, lock_wallets
from webhooks.outbox import OutboxEvent, announce, announce_all

LONGEST_PAUSE = timedelta(days=366)
USUAL_LONGEST_PAUSE = timedelta(days=365)


def pause(
    actor: Actor,
    *,
    request_id: str,
    subscriber_id: int,
    until: datetime | None = None,
    note: str = "",
) -> Outcome[Extension]:
    """Pause a running plan until an instant or, with none, for a year."""
    actor.require(Action.PAUSE)
    until = until and until.astimezone(UTC)
    meaning = {"user": subscriber_id, "until": until and until.isoformat()}
    intent = actor.make_intent("pause", request_id, note, **meaning)

    def effect() -> Extension:
        wallet = lock_wallets(actor, subscribers=[subscriber_id]).subscriber(subscriber_id)
        subscription, now = subscription_of(actor, subscriber_id).after_takeover(), _now()
        end = _checked_end(until or now + USUAL_LONGEST_PAUSE, now)
        if refusal := pause_refusal(subscription):
            raise refusal
        end_pauses(actor.tenant, [(subscription, wallet, now)])  # one that has just ended by itself
        record = _store(_start_pause(intent, subscription, end, now), subscription)
        announce(actor.tenant, _event(SUBSCRIPTION_PAUSED, record, wallet))
        return record

    return at_most_once(Extension, intent, effect)


def _checked_end(until: datetime, now: datetime) -> datetime:
    until = until.replace(microsecond=0)
    if until <= now:
        raise Invalid.field("until", _("A pause must end in the future."))
    if until - now > LONGEST_PAUSE:
        raise Invalid.field("until", _("A pause lasts at most a year."))
    return until


def pause_refusal(subscription: Subscription) -> NotAllowedNow | None:
    """Why it cannot be paused now, or None if it can."""
    current, now = subscription.after_takeover(), clock.now()
    if current.status(now) == Status.PAUSED:
        message = _("This plan is paused already. To change the date, end that pause first.")
        return NotAllowedNow(message, "already_paused")
    if not current.is_running(now):
        return NotAllowedNow(_("No plan is running, so there is nothing to pause."), "not_running")
    if current.is_on_lent_days(now):
        return NotAllowedNow(_("Lent days cannot be paused."), "lent_days")
    return None


def _start_pause(
    intent: Intent, subscription: Subscription, until: datetime, now: datetime
) -> Extension:
    """Change the subscription, and return the unsaved record."""
    assert subscription.expires_at
    expiry = subscription.expires_at
    subscription.expires_at, subscription.paused_until = expiry + (until - now), until
    check_limits(subscription.expires_at)
    record = extension_of(intent, subscription, expiry, kind=ExtensionKind.PAUSE)
    record.moved_at = now
    return record


def _store(record: Extension, subscription: Subscription) -> Extension:
    record.save()
    subscription.extension = record
    subscription.save()
    return record


def unpause(
    actor: Actor, *, request_id: str, subscriber_id: int, note: str = ""
) -> Outcome[Extension]:
    """End a pause now."""
    actor.require(Action.PAUSE)
    intent = actor.make_intent("unpause", request_id, note, user=subscriber_id)

    def effect() -> Extension:
        wallet = lock_wallets(actor, subscribers=[subscriber_id]).subscriber(subscriber_id)
        subscription, now = subscription_of(actor, subscriber_id), _now()
        if not subscription.is_paused(now):
            raise NotAllowedNow(_("This plan is not paused. Nothing was changed."), "not_paused")
        record = _store(_end_pause(intent, subscription, now), subscription)
        announce(actor.tenant, _event(SUBSCRIPTION_UNPAUSED, record, wallet))
        return record

    return at_most_once(Extension, intent, effect)


def end_pauses(
    tenant: Tenant,
    ending: Sequence[tuple[Subscription, LockedWallet, datetime]],
) -> None:
    """End any pause of these subscriptions, each at its instant. The caller saves them."""
    paused = [each for each in ending if each[0].paused_until]
    if not paused:
        return
    records = [_end_pause(_own_intent(tenant, row), row, at) for row, _wallet, at in paused]
    insert_new(records)
    events = []
    for (subscription, wallet, _at), record in zip(paused, records, strict=True):
        subscription.extension = record
        events.append(_event(SUBSCRIPTION_UNPAUSED, record, wallet))
    announce_all(tenant, events)


def _own_intent(tenant: Tenant, paused: Subscription) -> Intent:
    return Actor.system(tenant).make_intent("unpause", f"sys-unpause-{paused.extension_id}")


@contextmanager
def pause_lifted(
    intent: Intent, refund: Refund, subscription: Subscription, wallet: LockedWallet, now: datetime
) -> Iterator[None]:
    """Let a refund work on a running plan. Any pause then goes on, if a plan is left to pause."""
    until, tenant = subscription.paused_until, refund.tenant
    if until is None:
        yield
        return
    lifted = _end_pause(_own_intent(tenant, subscription), subscription, now)
    lifted.refund = refund
    _store(lifted, subscription)
    yield
    if now < until and not pause_refusal(subscription):
        again = _start_pause(intent.leg("pause"), subscription, until, now)
        again.refund = refund
        _store(again, subscription)
    else:
        announce(
            tenant,
            _event(SUBSCRIPTION_UNPAUSED, lifted, wallet, expires_at=subscription.expires_at),
        )


def record_ended_pauses(tenant: Tenant, subscriber_ids: Collection[int]) -> list[Subscription]:
    """For the worker: record and announce the end of pauses that have ended by themselves."""
    with write_transaction():
        wallets = lock_wallets(Actor.system(tenant), subscribers=subscriber_ids).subscribers
        theirs, now = Subscription.of(tenant).filter(subscriber_id__in=subscriber_ids), _now()
        ended = list(theirs.filter(paused_until__lte=now, takeover_at=None))
        end_pauses(tenant, [(row, wallets[row.subscriber_id], now) for row in ended])
        update_rows(ended, "paused_until", "extension_id")
    return ended


def _end_pause(intent: Intent, subscription: Subscription, at: datetime) -> Extension:
    """Change the subscription, and return the unsaved record."""
    assert subscription.expires_at and subscription.paused_until
    expiry, at = subscription.expires_at, min(at, subscription.paused_until)
    subscription.expires_at, subscription.paused_until = subscription.expiry_if_unpaused(at), None
    record = extension_of(intent, subscription, expiry, kind=ExtensionKind.UNPAUSE)
    record.moved_at = at
    return record


def _event(
    event_type: str, record: Extension, wallet: LockedWallet, **changed: object
) -> OutboxEvent:
    data = {
        **favour_result(Outcome(record, replay=False)),
        "request_id": record.request_id,
        "user_id": record.subscriber_id,
        **({"until": record.paused_until} if record.paused_until else {}),
        **changed,
    }
    return OutboxEvent(event_type, data, [wallet.manager_id])


def _now() -> datetime:
    return clock.now().replace(microsecond=0)
