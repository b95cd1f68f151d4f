"""Stores the rows that need review, and clears those that a later statement has resolved."""

from core.chunks import chunks
from core.db import write_transaction
from core.money import MAX_AMOUNT
from core.text import match_key
from payments.statements import queries
from payments.statements.models import UNDECIDED, ReviewStatus, StatementRow
from payments.statements.reading.sorting import has_bookable_reference
from payments.statements.reasons import ReviewReason
from payments.statements.results import ComparedPayment, Comparison
from tenants.models import Tenant
from wallets.models import MAX_REFERENCE_LENGTH

UPDATED_FIELDS = (
    "status",
    "reason",
    "message",
    "subscriber_id",
    "line_id",
    "method",
    "digest",
    "match_key",
)
MAX_TEXT_CHARS = 500


def rows_to_keep(comparison: Comparison) -> list[ComparedPayment]:
    """The findings to store for review. A payment in suspense already waits in another list."""
    return [
        finding
        for finding in comparison.needs_review
        if finding.is_reversal or not finding.payment_id
    ]


def keep_for_review(tenant: Tenant, comparison: Comparison, method: str) -> None:
    """Store or update the rows that need review, but never one that a person has decided.

    It is safe to run twice, or concurrently.
    """
    wanted = rows_to_keep(comparison)
    undecided = StatementRow.of(tenant).filter(status__in=UNDECIDED)
    for findings in chunks(sorted(wanted, key=lambda finding: finding.key)):
        fresh = {finding.key: _build_row(tenant, finding, method) for finding in findings}
        with write_transaction():
            StatementRow.unscoped.bulk_create(fresh.values(), ignore_conflicts=True)
            stored = {row.key: row for row in queries.kept_rows(tenant, "key", fresh)}
            for finding in findings:
                row = stored[finding.key]
                finding.row_id = row.id
                values = {name: getattr(fresh[finding.key], name) for name in UPDATED_FIELDS}
                if any(getattr(row, name) != value for name, value in values.items()):
                    undecided.filter(id=row.id).update(**values)
            # A waiting row must not be assigned in full once its money has gone back.
            reversed_keys = [
                row.match_key for row in fresh.values() if row.is_reversal and row.match_key
            ]
            waiting = undecided.filter(match_key__in=reversed_keys, is_reversal=False)
            waiting.update(reason=ReviewReason.TAKEN_BACK, message="")
    _clear_resolved(tenant, comparison, {finding.key for finding in wanted})


def _clear_resolved(tenant: Tenant, comparison: Comparison, kept: set[str]) -> None:
    kept = kept | {finding.key for finding in comparison.missing_in_ledger}
    rows = [
        *queries.kept_rows(tenant, "key", [finding.key for finding in comparison.findings]),
        *queries.kept_rows(tenant, "digest", comparison.statement.digests),
    ]
    settled = {row.id for row in rows if row.status == ReviewStatus.WAITING and row.key not in kept}
    for ids in chunks(sorted(settled)):
        with write_transaction():
            waiting = StatementRow.of(tenant).filter(id__in=ids, status=ReviewStatus.WAITING)
            waiting.update(status=ReviewStatus.CLEARED)


def _build_row(tenant: Tenant, finding: ComparedPayment, method: str) -> StatementRow:
    currency, movement = tenant.currency, None if finding.is_reversal else finding.movement
    is_own = finding.currency == currency.code
    fits = is_own and 0 < finding.amount <= currency.to_decimal(MAX_AMOUNT)
    is_usable = not movement or (
        has_bookable_reference(movement) and finding.reason != ReviewReason.REFERENCE_REUSED
    )
    return StatementRow(
        tenant_id=tenant.id,
        key=finding.key,
        digest=movement.digest if movement else "",
        is_reversal=finding.is_reversal,
        method=method,
        reference=finding.reference[:MAX_REFERENCE_LENGTH],
        match_key=match_key(finding.reference[:MAX_REFERENCE_LENGTH]) if is_usable else "",
        amount=currency.to_minor(finding.amount) if fits else None,
        amount_as_read=f"{finding.amount:f}"[:40],
        currency=finding.currency[:40],
        paid_at=finding.period.start,
        paid_until=finding.period.end,
        account=finding.account[:MAX_TEXT_CHARS],
        phone=movement.phone if movement else "",
        payer_name=movement.payer_name if movement else "",
        description=movement.description[:MAX_TEXT_CHARS] if movement else "",
        reason=finding.reason or "",
        message=finding.detail,
        subscriber_id=finding.user_id,
        line_id=finding.journal_id,
    )
