"""Sends Disconnect-Requests for the marked sessions, and repeats them until the router confirms.

The sessions are not leased. If two workers send the same request, the session still ends once.
"""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db.models import F
from django.utils.translation import gettext as _

from cards.logins import login_code_of
from core import clock
from core.db import run_in_transaction, write_transaction
from core.errors import NotAllowedNow
from radius.events import SESSION_DISCONNECTED
from radius.models import DisconnectProblem, DisconnectReason, Router, Session
from radius.sender import LISTEN_SECONDS, DisconnectAnswer, DisconnectSender, SessionNames
from radius.sessions import DISCONNECTED
from tenants import audit
from tenants.actors import Actor
from tenants.roles import Action
from webhooks.outbox import OutboxEvent, announce

MAX_REQUESTS_AT_ONCE = 900
LONGEST_PAUSE = timedelta(seconds=30)

_PROBLEMS = {
    DisconnectAnswer.ENDED: "",
    DisconnectAnswer.REFUSED: DisconnectProblem.REFUSED,
    DisconnectAnswer.NONE: DisconnectProblem.NO_ANSWER,
}


def request_disconnect(actor: Actor, session_id: int) -> Session:
    """Have the worker end a session. For one that has ended already, nothing changes."""
    actor.require(Action.DISCONNECT)
    with write_transaction():
        session = Session.find(actor, session_id, lock=True)
        if session.ended_at:
            return session
        if session.router is None:
            message = _("This session's router has not been added, so it cannot be asked.")
            raise NotAllowedNow(message, "router_unknown")
        if session.router.disconnect_port is None:
            message = _("This session's router has no disconnect port, so it cannot be asked.")
            raise NotAllowedNow(message, "no_disconnect_port")
        if session.disconnect_reason != DisconnectReason.BY_HAND:
            audit.record(actor, "session.disconnected", session)
        session.disconnect_reason = DisconnectReason.BY_HAND
        session.disconnect_due_at, session.disconnect_attempts = clock.now(), 0
        session.save()
    return session


def send_disconnects(sender: DisconnectSender[Session]) -> bool:
    """Send what is due, store the answers that have come, and say whether there is more to do."""
    for session in _due_sessions(sender):
        assert session.router
        if sender.room_for(session.router.id):
            names = SessionNames(_username_of(session), session.acct_session_id, session.address)
            sender.send(session.router, session, names)
    if answers := sender.collect(LISTEN_SECONDS):
        run_in_transaction(lambda: _store_answers(answers))
    return bool(answers or sender.waiting_for)


def _due_sessions(sender: DisconnectSender[Session]) -> list[Session]:
    """The sessions to send now, taken from each router in turn so that a dead one delays none."""
    now = clock.now()
    # A due time beyond the longest pause was set before the clock went back, so it counts as due.
    due = Session.unscoped.filter(
        disconnect_due_at__isnull=False, router__disconnect_port__isnull=False, tenant__paused=False
    ).exclude(disconnect_due_at__gt=now, disconnect_due_at__lte=now + 2 * LONGEST_PAUSE)
    queues: dict[int, list[int]] = defaultdict(list)
    for session_id, router_id in due.order_by("disconnect_due_at").values_list("id", "router_id"):
        if session_id not in sender.waiting_for:
            queues[router_id].append(session_id)
    turns = sorted(
        (turn, session_id)
        for router_id, queue in queues.items()
        for turn, session_id in enumerate(queue[: sender.room_for(router_id)])
    )
    chosen = [session_id for _turn, session_id in turns[:MAX_REQUESTS_AT_ONCE]]
    return list(due.filter(id__in=chosen).prefetch_related("router"))


def _username_of(session: Session) -> bytes:
    if session.username:
        return session.username.encode("latin-1")
    # The spool leaves a voucher's code out of the packets that it keeps.
    return (login_code_of(session.subscriber) or session.subscriber.username).encode()


def _store_answers(answers: list[tuple[Session, DisconnectAnswer]]) -> None:
    now = clock.now()
    _end_and_announce(
        [session.id for session, answer in answers if answer == DisconnectAnswer.ENDED], now
    )
    retries: dict[timedelta, list[int]] = defaultdict(list)
    for session, answer in answers:
        if answer != DisconnectAnswer.ENDED:
            retries[_pause_after(session, answer)].append(session.id)
    for pause, session_ids in retries.items():
        marked = Session.unscoped.filter(id__in=session_ids, disconnect_due_at__isnull=False)
        marked.update(
            disconnect_due_at=now + pause, disconnect_attempts=F("disconnect_attempts") + 1
        )
        # Give up on a session whose timeout has passed, since its router has ended it.
        marked.exclude(Session.may_be_running_at(now)).update(disconnect_due_at=None)
    problems = {session.router: _PROBLEMS[answer] for session, answer in answers}
    for router, problem in problems.items():
        if router and router.disconnect_problem != problem:
            Router.unscoped.filter(id=router.id).update(disconnect_problem=problem)


def _pause_after(session: Session, answer: DisconnectAnswer) -> timedelta:
    """A packet or two may simply have been lost. After that, the pauses double."""
    attempts = session.disconnect_attempts
    if answer == DisconnectAnswer.NONE and attempts < 3:
        return timedelta()
    return min(timedelta(seconds=2 ** min(max(attempts - 2, 0), 8)), LONGEST_PAUSE)


def _end_and_announce(session_ids: list[int], now: datetime) -> None:
    # The router's Stop may have come before its answer, and another worker's answer before ours.
    unconfirmed = Session.unscoped.filter(id__in=session_ids).exclude(end_cause=DISCONNECTED)
    locked = unconfirmed.select_for_update(no_key=True, of=["self"]).order_by("id")
    sessions = list(locked.select_related("subscriber").prefetch_related("tenant"))
    unconfirmed.filter(ended_at=None).update(ended_at=now)
    unconfirmed.update(end_cause=DISCONNECTED, disconnect_due_at=None)
    for session in sessions:
        data = {
            "session_id": session.id,
            "user_id": session.subscriber_id,
            "router_id": session.router_id,
            "reason": session.disconnect_reason,
        }
        announce(
            session.tenant, OutboxEvent(SESSION_DISCONNECTED, data, [session.subscriber.manager_id])
        )
