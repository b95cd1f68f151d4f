"""Checks running sessions against what a login would get now, and marks those that must end.

No signal announces a change. Changes are found by reading the tables, so a crash loses none.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from django.db.models import (
    BinaryField,
    BooleanField,
    Expression,
    ExpressionWrapper,
    Q,
    QuerySet,
    TextField,
)
from django.db.models.functions import Cast

from activations.models import Subscription
from core import clock
from core.chunks import chunks
from core.db import run_in_transaction, snapshot
from radius.access import Grant, decide_access, loaded_subscription
from radius.models import DisconnectReason, Router, Session
from wallets.models import Subscriber


class SessionWatcher:
    """Keeps a hash of each subscriber's state, and checks their sessions when it changes."""

    def __init__(self) -> None:
        self._checked_states: dict[int, int] = {}

    def mark_outdated_sessions(self) -> bool:
        """Look at every running session once, and say whether any mark changed."""
        now = clock.now()
        marks: dict[str, list[int]] = defaultdict(list)
        with snapshot():
            states = _state_hashes(now)
            changed = [
                key for key, state in states.items() if self._checked_states.get(key) != state
            ]
            for subscriber_ids in chunks(changed):
                for session, reason in _disconnect_reasons(subscriber_ids, now):
                    if session.disconnect_reason not in (reason, DisconnectReason.BY_HAND):
                        marks[reason].append(session.id)
                        # Check them again next time, since their state may change before the mark
                        # is written.
                        states.pop(session.subscriber_id, None)
        for reason, marked in marks.items():
            for session_ids in chunks(marked):
                run_in_transaction(partial(_mark, session_ids, reason, now))
        self._checked_states = states
        return bool(marks)


def watched_sessions(now: datetime) -> QuerySet[Session]:
    """Every tenant's sessions that may be running on a router that we can ask to end them."""
    routers = Router.unscoped.filter(disconnect_port__isnull=False, tenant__paused=False)
    return Session.unscoped.filter(Session.may_be_running_at(now), router__in=routers)


def _state_hashes(now: datetime) -> dict[int, int]:
    """A hash of all that `_disconnect_reasons` depends on. It needs no models or decryption."""
    subscription = "subscriber__subscription__"
    plan_columns = ["id", "upload_kbps", "download_kbps", "devices", "service", "address_pool"]
    rows = watched_sessions(now).values_list(
        "subscriber_id",
        "id",
        "terms_digest",
        "disconnect_reason",
        _as_boolean(Session.online_at(now)),
        "router_id",
        "router__enabled",
        "router__kind",
        "tenant__expired_pool",
        "subscriber__enabled",
        "subscriber__ip_address",
        Cast("subscriber__password", BinaryField()),
        _as_boolean(Subscription.running_at(now, subscription)),
        Cast(f"{subscription}expires_at", TextField()),
        *(f"{subscription}plan__{column}" for column in plan_columns),
        Cast(f"{subscription}plan__router_ids", TextField()),
        Cast(f"{subscription}plan__reply_attributes", TextField()),
    )
    states: dict[int, int] = defaultdict(int)
    for row in rows:
        states[row[0]] += hash(row)
    return dict(states)


def _as_boolean(condition: Q) -> Expression:
    return ExpressionWrapper(condition, BooleanField())


def _disconnect_reasons(
    subscriber_ids: Sequence[int], now: datetime
) -> Iterator[tuple[Session, str]]:
    """Each of these subscribers' sessions, and why it must end, or "" if it may go on."""
    subscribers = Subscriber.unscoped.select_related("subscription__plan").in_bulk(subscriber_ids)
    theirs = watched_sessions(now).filter(subscriber_id__in=subscriber_ids).defer("username")
    devices: dict[int, set[str]] = defaultdict(set)
    for session in theirs.prefetch_related("tenant", "router").order_by("started_at", "id"):
        subscriber = subscribers[session.subscriber_id]
        verdict = decide_access(session.tenant, subscriber, session.router, session.service, now)
        if not isinstance(verdict, Grant):
            yield session, DisconnectReason.NOT_ALLOWED
        elif _has_other_terms(session, verdict):
            yield session, DisconnectReason.TERMS_CHANGED
        elif not session.is_online(now):
            yield session, ""
        elif len(devices[subscriber.id] | {session.device}) > verdict.plan.devices:
            yield session, DisconnectReason.TOO_MANY_DEVICES  # the newest session is the one to end
        else:
            devices[subscriber.id].add(session.device)
            yield session, ""


def _has_other_terms(session: Session, grant: Grant) -> bool:
    if not session.terms_digest:
        return bool(grant.expired_pool)
    if session.terms_digest != grant.digest:
        return True
    # After a refund, the Session-Timeout that the router was given may be later than the expiry.
    expires_at = loaded_subscription(grant.subscriber).expires_at
    if grant.expired_pool or not (session.timeout_at and expires_at):
        return False
    return session.timeout_at > expires_at


def _mark(session_ids: list[int], reason: str, now: datetime) -> None:
    running = Session.unscoped.filter(id__in=session_ids, ended_at=None)
    unasked = running.exclude(disconnect_reason=DisconnectReason.BY_HAND)
    if not reason:
        unasked.update(disconnect_asked_at=None)
    unasked.update(
        disconnect_reason=reason, disconnect_due_at=now if reason else None, disconnect_attempts=0
    )
