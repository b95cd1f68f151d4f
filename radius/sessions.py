"""Tells which session a report is about, though routers reuse their session ids.

A router that sends our `Class` back has named the login exactly. For any other, time decides.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from operator import attrgetter

from django.db.models import F, Q, QuerySet

from activations.models import Activation, PayWith
from core.rows import new_row, update_rows
from core.sql import compiled
from radius.access import LONGEST_UNWATCHED_SESSION
from radius.models import Router, Session
from radius.packets import UNSAID_DELAY, Report
from tenants.models import Tenant

ROUNDING = timedelta(seconds=5)  # what whole seconds, added up hop by hop, may be out by

# The first of these causes is RADIUS's own word.
REBOOT, RECONNECTED, DISCONNECTED = "NAS-Reboot", "Reconnected", "Disconnected"
ENDED_WITHOUT_A_STOP = (REBOOT, RECONNECTED, DISCONNECTED)


def lock_candidates(tenant: Tenant, reports: Mapping[int, Report]) -> dict[int, list[Session]]:
    """A step: for each subscriber, their running sessions and those with their report's id.

    They are locked because restarts and disconnects close sessions without subscribers' locks.
    """
    session_ids = {report.session_id for report in reports.values()}
    sessions = _lock_sessions(tenant, list(reports), session_ids)
    candidates = defaultdict(list)
    for session in sorted(sessions, key=attrgetter("started_at", "id")):
        candidates[session.subscriber_id].append(session)
    return candidates


@compiled
def _lock_sessions(tenant: Tenant, subscriber_ids: list[int], ids: set[str]) -> QuerySet[Session]:
    theirs = Session.of(tenant).filter(subscriber_id__in=subscriber_ids)
    found = theirs.filter(Q(ended_at=None) | Q(acct_session_id__in=ids))
    return found.select_for_update().order_by(F("id") + 0)  # or the planner may walk them by id


def session_for(
    tenant: Tenant,
    subscriber_id: int,
    candidates: list[Session],
    router: Router | None,
    report: Report,
) -> Session:
    """A step, under the subscriber's lock: the report's session, unsaved if it is new."""
    namesakes = [session for session in candidates if session.acct_session_id == report.session_id]
    if session := _among(namesakes, router, report):
        return session
    started_at = _login_time(report) or _reported_start(tenant, subscriber_id, report)
    if report.device:
        same_device = [s for s in candidates if s.device == report.device and not s.ended_at]
        earlier = [session for session in same_device if session.last_seen_at <= started_at]
        ending = {"ended_at": started_at, "end_cause": RECONNECTED, "disconnect_due_at": None}
        for session in earlier:
            vars(session).update(ending)
        update_rows(earlier, *ending)
    return new_row(
        Session,
        tenant_id=tenant.id,
        subscriber_id=subscriber_id,
        acct_session_id=report.session_id,
        admitted_at=report.admitted_at,
        router_name=report.origin.name,
        router_address=report.origin.address,
        device=report.device,
        started_at=started_at,
        last_seen_at=report.at,
    )


def is_news(session: Session, report: Report) -> bool:
    return (
        report.seconds > session.seconds
        or report.upload.value > session.upload_bytes
        or report.download.value > session.download_bytes
    )


def close_for_restart(tenant: Tenant, router: Router | None, report: Report) -> None:
    """A step: end a router's sessions, but not those heard from since it restarted.

    Its names count as well as its address, since several routers may be behind one NAT.
    """
    names = {"router_name": report.origin.name, "router_address": report.origin.address}
    if not (named := {column: name for column, name in names.items() if name}):
        return
    until = report.at - ROUNDING if report.at < report.received_at else report.at
    its_own = Session.of(tenant).filter(Q(router=router) | Q(router=None), **named)
    before = its_own.filter(last_seen_at__lte=until, router_restarted_at=None)
    before.filter(ended_at__gt=until - UNSAID_DELAY).update(router_restarted_at=until)
    before.filter(ended_at=None).update(
        router_restarted_at=until, ended_at=report.at, end_cause=REBOOT, disconnect_due_at=None
    )


def _among(namesakes: list[Session], router: Router | None, report: Report) -> Session | None:
    if report.admitted_at:
        stamped = next((s for s in namesakes if s.admitted_at == report.admitted_at), None)
        if stamped or _login_time(report):
            return stamped
    names = (report.origin.name, report.origin.address)
    here = [
        session
        for session in namesakes
        if (session.router_name, session.router_address) == names
        # A session may have begun before its router was added.
        if router is None or session.router_id in (router.id, None)
    ]
    begun = [session for session in here if session.started_at <= report.at + ROUNDING]
    session = begun[-1] if begun else next(iter(here), None)
    return None if session is None or _began_after(session, report) else session


def _began_after(session: Session, report: Report) -> bool:
    if session.router_restarted_at and report.started_at >= session.router_restarted_at:
        return True
    # Counters that the session has already passed may be a repeat, so they prove nothing yet.
    # Nor does a report that leaves its Acct-Session-Time out.
    is_telling = report.status == "Start" or (report.seconds > 0 and is_news(session, report))
    return is_telling and report.started_at > session.last_seen_at + UNSAID_DELAY


def _login_time(report: Report) -> datetime | None:
    """When we let the session in, unless the stamp is from a later check of a running session."""
    if report.admitted_at and report.admitted_at <= report.started_at + UNSAID_DELAY:
        return report.admitted_at
    return None


def _reported_start(tenant: Tenant, subscriber_id: int, report: Report) -> datetime:
    """The router's word, but nobody was let in before their first plan was sold.

    An imported plan, or a session that is days old when we first hear of it, shows that another
    server let them in.
    """
    first = Activation.of(tenant).filter(subscriber_id=subscriber_id).order_by("id").first()
    if first is None or first.pay_with == PayWith.IMPORT or first.started_at > report.at:
        return report.started_at
    if report.at - report.started_at > LONGEST_UNWATCHED_SESSION:
        return report.started_at
    return max(report.started_at, first.started_at)
