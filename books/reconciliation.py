"""Runs every check on one snapshot, and keeps the last result. It repairs nothing."""

import logging
from dataclasses import asdict, dataclass
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any

from django.db.models import F
from django.utils.module_loading import autodiscover_modules

from books.models import Link, Reconciliation
from books.seals import read_seal
from books.snapshots import reading_snapshot
from core import clock
from core.checks import CHECKS, MAX_FINDINGS_PER_CHECK, MONEY_COLUMN_SUFFIXES, Discrepancy
from core.chunks import Progress, no_progress
from core.db import write_transaction
from core.jobs import RENEWABLE_LEASE, claim, holding_claim, renewing_lease
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action
from tenants.signals import attention_needed

logger = logging.getLogger(__name__)

DAILY_AT = time(3)  # on the tenant's clock


@dataclass(frozen=True, slots=True)
class Finding:
    tenant: str
    check: str
    table: str
    id: int | None
    what: str
    expected: str
    found: str


def reconcile(tenant: Tenant, progress: Progress = no_progress) -> list[Finding]:
    """What is wrong with a tenant's books as of one instant: the first findings of each check."""
    autodiscover_modules("checks")
    findings: list[Finding] = []
    with reading_snapshot():
        for done, check in enumerate(CHECKS):
            progress(f"{tenant.slug}: {check.__name__}", done, len(CHECKS))
            discrepancies = islice(check(tenant), MAX_FINDINGS_PER_CHECK)
            findings += [
                _finding(tenant, check.__name__, discrepancy) for discrepancy in discrepancies
            ]
    return findings


def seal_findings(tenant: Tenant, seal: str) -> list[Finding]:
    """Whether the chain still leads to a seal. `reconcile` proves that the lines fit the chain."""
    position, digest = read_seal(seal)
    link = Link.of(tenant).filter(position=position).first()
    if link and link.digest == digest:
        return []
    what, found = f"seal at position {position}", link.seal if link else "no such position"
    table, row_id = Link._meta.db_table, link.id if link else None
    return [Finding(tenant.slug, "seal", table, row_id, what, f"{position}-{digest}", found)]


def save_result(tenant: Tenant, findings: list[Finding], checked_at: datetime) -> None:
    """Store the result for the dashboard, unless a later one is stored already."""
    with write_transaction():
        _schedule_daily_check(tenant)
        last = Reconciliation.of(tenant).select_for_update(no_key=True).get()
        # A result dated in the future was made while the clock was wrong, so it is replaced.
        if last.checked_at and checked_at < last.checked_at <= clock.now():
            return
        last.checked_at, last.findings = checked_at, [asdict(finding) for finding in findings]
        last.save(update_fields=["checked_at", "findings"])
        if findings:
            attention_needed.send(sender=None, tenant=tenant, reason="findings", record_id=last.id)


def last_check(actor: Actor) -> Reconciliation:
    """The tenant's last reconciliation, or an empty one if there has been none."""
    actor.require(Action.AUDIT)
    return Reconciliation.visible_to(actor).first() or Reconciliation()


def ask_for_check(actor: Actor) -> None:
    """Have the worker check the books now. Asking while a check is awaited changes nothing."""
    actor.require(Action.AUDIT)
    # A paused tenant refuses this action, and the worker would never run its check.
    actor.require(Action.EXPORT)
    with write_transaction():
        _schedule_daily_check(actor.tenant)
        idle = Reconciliation.of(actor.tenant).filter(asked_at=None)
        idle.update(asked_at=clock.now(), due_at=clock.now(), claims=F("claims") + 1)


def check_next_due() -> bool:
    """Reconcile the tenant whose check has been due the longest, if there is one."""
    for tenant in Tenant.objects.filter(paused=False).exclude(
        id__in=Reconciliation.unscoped.values("tenant_id")
    ):
        with write_transaction():
            _schedule_daily_check(tenant)
    job = claim(Reconciliation.unscoped.all(), RENEWABLE_LEASE)
    if job is None:
        return False
    started_at = clock.now()
    with renewing_lease(job):
        findings = reconcile(job.tenant)
    with holding_claim(job, due_at=next_daily_check(job.tenant)):
        save_result(job.tenant, findings, started_at)
        Reconciliation.of(job.tenant).update(asked_at=None)
    if findings:
        logger.error("The books of %s have %d findings.", job.tenant.slug, len(findings))
    return True


def _schedule_daily_check(tenant: Tenant) -> None:
    """Give a tenant its daily check, if it has none yet."""
    row = Reconciliation(tenant=tenant, due_at=next_daily_check(tenant))
    Reconciliation.unscoped.bulk_create([row], ignore_conflicts=True)


def next_daily_check(tenant: Tenant) -> datetime:
    now = clock.now().astimezone(tenant.zone)
    day = now.date() + timedelta(days=now.time() >= DAILY_AT)
    return datetime.combine(day, DAILY_AT, tenant.zone)


def _finding(tenant: Tenant, check: str, discrepancy: Discrepancy) -> Finding:
    def text(value: Any) -> str:
        if isinstance(value, int) and discrepancy.what.endswith(MONEY_COLUMN_SUFFIXES):
            return tenant.currency.text(value)
        return "none" if value is None else str(value)

    sides = text(discrepancy.expected), text(discrepancy.found)
    return Finding(tenant.slug, check, discrepancy.table, discrepancy.id, discrepancy.what, *sides)
