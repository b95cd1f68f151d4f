"""Counts each byte once: a session keeps its highest counters, and only an increase is charged."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import F, QuerySet

from activations.models import Subscription
from cards.logins import find_login_card
from core.db import run_in_transaction
from core.rows import save_rows
from core.shared_commits import share
from core.sql import compiled, rows_where_in
from core.text import fold
from radius.access import Grant, judge, load_subscribers, subscription_loaded_with
from radius.charging import charge, chargeable, find_first_charge
from radius.models import DailyUse, Router, RouterKind, Session
from radius.outdated_configuration import note_if_outdated
from radius.packets import GIGAWORD, UNSAID_DELAY, Counter, Report
from radius.routers import note_heard, routers_of
from radius.sessions import (
    ENDED_WITHOUT_A_STOP,
    close_for_restart,
    is_news,
    lock_candidates,
    session_for,
)
from radius.stamps import Terms
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action
from wallets.ledger import lock_wallets
from wallets.models import Subscriber

logger = logging.getLogger(__name__)

MAX_SESSION_BYTES = 10**15  # a petabyte in one session is a broken counter


def account(actor: Actor, report: Report) -> None:
    """Take in an accounting packet, however often and however late it comes."""
    share(account_together, (actor, report), group=actor.tenant.id)


def account_together(calls: Sequence[tuple[Actor, Report]]) -> list[None]:
    """Take in several of one tenant's packets in one transaction, as if one after another."""
    for actor, _report in calls:
        actor.require(Action.SERVE_RADIUS)
    actor, reports = calls[0][0], [report for _actor, report in calls]
    origins = [report.origin for report in reports]
    note_if_outdated(actor.tenant, origins)
    routers = routers_of(actor.tenant, origins)
    for router in filter(None, routers):
        note_heard(router)
    packets = list(zip(_whose(actor.tenant, reports), routers, reports, strict=True))
    run_in_transaction(lambda: _take_in(actor, packets))
    return [None] * len(calls)


def _whose(tenant: Tenant, reports: list[Report]) -> list[int | None]:
    """The subscriber whom each report names: by our stamp, by username, or by a voucher's code."""
    keys = {fold(report.username) for report in reports if not report.stamp}
    ids = dict(_ids_by_username(tenant, keys))

    def whose(report: Report) -> int | None:
        if report.stamp:
            return report.stamp.subscriber_id
        if subscriber_id := ids.get(fold(report.username)):
            return subscriber_id
        card = find_login_card(tenant, report.username)
        return card.subscriber_id if card else None

    return list(map(whose, reports))


@compiled
def _ids_by_username(tenant: Tenant, keys: set[str]) -> QuerySet[Any, tuple[str, int]]:
    return Subscriber.of(tenant).filter(username_key__in=keys).values_list("username_key", "id")


def _take_in(actor: Actor, packets: list[tuple[int | None, Router | None, Report]]) -> None:
    """Count reports in groups. A group ends where the order of two packets could matter."""
    group: dict[int, tuple[Router | None, Report]] = {}
    for subscriber_id, router, report in packets:
        is_restart = report.status in ("Accounting-On", "Accounting-Off")
        if is_restart or subscriber_id in group:
            _count_group(actor, group)
            group = {}
        if is_restart:
            close_for_restart(actor.tenant, router, report)
        elif subscriber_id and report.total_bytes > MAX_SESSION_BYTES:
            logger.warning("Ignored %d bytes for subscriber %d.", report.total_bytes, subscriber_id)
        elif subscriber_id and report.status in ("Start", "Interim-Update", "Stop"):
            group[subscriber_id] = router, _corrected(report, router)
    _count_group(actor, group)


def _count_group(actor: Actor, group: dict[int, tuple[Router | None, Report]]) -> None:
    if not group:
        return
    # A subscriber's lock makes twins take turns, with each other and with a renewal. A stamp may
    # name somebody who is not this tenant's, and they have no wallet here.
    tenant, ours = actor.tenant, list(lock_wallets(actor, subscribers=list(group)).subscribers)
    stored = rows_where_in(Subscription, "subscriber_id", ours, tenant_id=tenant.id)
    subscriptions = {subscription.subscriber_id: subscription for subscription in stored}
    candidates = lock_candidates(tenant, {whose: group[whose][1] for whose in ours})
    sessions = []
    for whose in ours:
        router, report = group[whose]
        session = session_for(tenant, whose, candidates[whose], router, report)
        _count(tenant, session, subscriptions.get(whose) or Subscription(), router, report)
        sessions.append(session)
    save_rows(sessions)


def _corrected(report: Report, router: Router | None) -> Report:
    if router and router.kind == RouterKind.COOVACHILLI:  # its input is what it sends the device
        report = replace(report, upload=report.download, download=report.upload)
    if report.admitted_at and report.at < report.admitted_at:  # it cannot be older than its stamp
        report = _no_earlier_than(report, report.admitted_at)
    return report


def _no_earlier_than(report: Report, started_at: datetime) -> Report:
    """The report, dated no earlier than its own Acct-Session-Time allows."""
    earliest = started_at + timedelta(seconds=report.seconds)
    return replace(report, at=min(max(report.at, earliest), report.received_at))


def _count(
    tenant: Tenant,
    session: Session,
    subscription: Subscription,
    router: Router | None,
    report: Report,
) -> None:
    """Bring the session up to date, without saving it, and charge what is new."""
    if report.started_at < session.started_at - UNSAID_DELAY and session.admitted_at:
        report = _no_earlier_than(report, session.started_at)
    # A report that leaves out its time, or a Stop that has lost its counts, shows no wrap.
    is_telling = report.seconds > 0 and (report.total_bytes > 0 or report.status != "Stop")
    seconds_later = report.seconds - session.seconds if is_telling else 0
    report = replace(
        report,
        upload=_unwrapped(report.upload, session.upload_bytes, seconds_later),
        download=_unwrapped(report.download, session.download_bytes, seconds_later),
    )
    upload_now, download_now = report.upload, report.download
    if _cross(session, upload_now, download_now) and not _cross(session, download_now, upload_now):
        # Its router's kind has changed since it began, and with that which counter is which.
        report = replace(report, upload=download_now, download=upload_now)
    _describe(tenant, session, router, report)

    period_at = subscription.started_at
    bytes_before, seconds_before = chargeable(session, period_at)
    find_first_charge(session, report, period_at)
    upload = max(report.upload.value - session.upload_bytes, 0)
    download = max(report.download.value - session.download_bytes, 0)
    if is_news(session, report):
        session.last_seen_at = max(session.last_seen_at, report.at)
        session.seconds = max(session.seconds, report.seconds)
        session.upload_bytes += upload
        session.download_bytes += download
    _follow_status(session, report)

    if session.in_expired_pool:
        return
    bytes_now, seconds_now = chargeable(session, period_at)
    charge(subscription, report, bytes_now - bytes_before, seconds_now - seconds_before)
    if upload or download:
        _add_to_day(session, report.at.astimezone(tenant.zone).date(), upload, download)


def _cross(session: Session, upload: Counter, download: Counter) -> bool:
    """Whether one count has risen and the other fallen, as those of one session never do."""
    return (upload.value - session.upload_bytes) * (download.value - session.download_bytes) < 0


def _unwrapped(counter: Counter, known_bytes: int, seconds_later: int) -> Counter:
    """The whole count, for a router whose counters start again at 2^32.

    A counter never falls, so a later report with a lower value has wrapped in between.
    """
    if not counter.wraps:
        return counter
    if seconds_later < 0:  # an old report, which may reveal a wrap that we missed
        return Counter(known_bytes + GIGAWORD if counter.value > known_bytes else 0)
    wraps, remainder = divmod(known_bytes, GIGAWORD)
    if seconds_later > 0 and counter.value < remainder:
        wraps += 1
    return Counter(wraps * GIGAWORD + counter.value)


def _describe(tenant: Tenant, session: Session, router: Router | None, report: Report) -> None:
    """Keep what is needed to judge the session later, and to name it to its router."""
    session.router_id = router.id if router else session.router_id
    session.address = session.address or report.address
    session.username = report.raw_username.decode("latin-1") or session.username
    terms = report.stamp.terms if report.stamp else None
    if session.terms_digest and not is_news(session, report):
        return
    if terms is None and not session.terms_digest:
        terms = _presumed_terms(tenant, session, router, report)
    if terms:
        session.terms_digest, session.timeout_at = terms.digest, terms.timeout_at
        session.service = terms.service
        if session.pk is None:  # its use was, or was not, charged from its first report
            session.in_expired_pool = terms.in_expired_pool


def _presumed_terms(
    tenant: Tenant, session: Session, router: Router | None, report: Report
) -> Terms | None:
    """With no stamp to say what a session was granted, it is what a login would get now."""
    [subscriber] = load_subscribers(tenant, "id", [session.subscriber_id])
    verdict = judge(tenant, subscriber, router, report.service, report.received_at)
    if not isinstance(verdict, Grant):
        return None
    if verdict.expired_pool:
        expires_at = subscription_loaded_with(subscriber).expires_at
        began_since = report.status == "Start" or (expires_at and session.started_at >= expires_at)
        if report.stamp or session.pk or not began_since:
            return None
    return verdict.terms


def _follow_status(session: Session, report: Report) -> None:
    if report.status == "Stop" and session.ended_at is None:
        session.ended_at, session.end_cause = report.at, report.cause
        session.disconnect_due_at = None
    if report.status != "Interim-Update":
        return
    # We may have taken it for ended without a Stop. If it has run on since, it must be watched.
    ran_until = session.started_at + timedelta(seconds=report.seconds)
    ended_at = session.ended_at if session.end_cause in ENDED_WITHOUT_A_STOP else None
    if ended_at and ran_until > ended_at + UNSAID_DELAY:
        session.ended_at, session.end_cause, session.router_restarted_at = None, "", None
    if session.disconnect_reason and not session.ended_at:
        session.disconnect_due_at = session.disconnect_due_at or report.received_at


def _add_to_day(session: Session, day: date, upload: int, download: int) -> None:
    whose = {"tenant_id": session.tenant_id, "subscriber_id": session.subscriber_id, "day": day}
    if not DailyUse.unscoped.filter(**whose).update(
        upload_bytes=F("upload_bytes") + upload, download_bytes=F("download_bytes") + download
    ):
        DailyUse.unscoped.create(**whose, upload_bytes=upload, download_bytes=download)
