"""Replays each pause, move and loan from the terms before it. `activations.checks` reports it."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import (
    BigIntegerField,
    Case,
    DateTimeField,
    F,
    Field,
    OuterRef,
    QuerySet,
    Subquery,
    Sum,
    When,
)
from django.db.models.functions import Coalesce

from activations.models import Activation, Extension, ExtensionKind, Loan
from activations.pause_history import pause_history
from activations.pauses import LONGEST_PAUSE
from activations.periods import DAY, SECOND, Span, moved, share_of
from core.checks import Discrepancies, Discrepancy
from tenants.models import Tenant

# A row's times are whole seconds, and lent days are the tenant's, which may be 23 or 25 hours long.
ROUNDING, CLOCK_CHANGE = SECOND, timedelta(hours=2)


def with_terms_before(tenant: Tenant, *kinds: ExtensionKind) -> QuerySet[Any]:
    """These extensions, each with the terms that it changed, as `TERM_before`."""
    earlier = Extension.unscoped.alias(on=Coalesce("activation_id", 0)).filter(
        subscriber=OuterRef("subscriber"),
        on=Coalesce(OuterRef("activation_id"), 0),
        id__lt=OuterRef("id"),
    )

    def of_earlier(term: str) -> Subquery:
        return Subquery(earlier.order_by((F("id") + 0).desc()).values(term)[:1])

    def before(term: str, field: "Field[Any, Any]") -> Case:
        sold = When(earlier_id=None, then=f"activation__{term}")
        return Case(sold, default=of_earlier(term), output_field=field)

    rows = Extension.of(tenant).filter(kind__in=kinds).annotate(earlier_id=of_earlier("id"))
    return rows.annotate(
        paused_until_before=of_earlier("paused_until"),
        expires_at_before=before("expires_at", DateTimeField()),
        plan_before=before("plan", BigIntegerField()),
        quota_bytes_before=before("quota_bytes", BigIntegerField()),
    )


def wrong_moves(tenant: Tenant) -> Discrepancies:
    kinds = ExtensionKind.PAUSE, ExtensionKind.UNPAUSE, ExtensionKind.MOVE
    for row in with_terms_before(tenant, *kinds).select_related("refund").iterator():
        yield from _differences(
            row,
            given_from=row.expires_at_before,
            expires_at=_moved_expiry(row),
            plan_id=row.plan_before,
            quota_bytes=row.quota_bytes_before,
        )


def _moved_expiry(row: Any) -> datetime | None:
    """None if the subscription was in no state for such a row."""
    before, at = row.expires_at_before, row.moved_at
    if before and row.kind == ExtensionKind.MOVE and row.refund:
        history = pause_history(row.subscriber_id).before_extension(row.id)
        return moved(before, history.since_activation(row.refund.activation_id))
    if not (before and at):
        return None
    if row.kind == ExtensionKind.UNPAUSE:
        was_paused = row.paused_until_before and not row.paused_until
        return before - Span(at, row.paused_until_before).length if was_paused else None
    is_allowed = (
        row.paused_until
        and not row.paused_until_before
        and (row.lent_until or at) <= at < before
        and at < row.paused_until <= at + LONGEST_PAUSE
    )
    return before + (row.paused_until - at) if is_allowed else None


def wrong_loans(tenant: Tenant) -> Discrepancies:
    for row in with_terms_before(tenant, ExtensionKind.LOAN).iterator():
        if not row.expires_at_before or row.expires_at_before > row.started_at + ROUNDING:
            yield _discrepancy(row, "started_at", row.expires_at_before, row.started_at)
    for loan in Loan.of(tenant).select_related("plan").iterator():
        lent, plan = loan.days * DAY, loan.plan
        yield from _differences(
            loan,
            quota_bytes=share_of(plan.quota_bytes, lent, plan.nominal_length),
            online_seconds=share_of(plan.online_seconds, lent, plan.nominal_length),
        )
        if abs(loan.span.length - lent) > CLOCK_CHANGE:
            yield _discrepancy(loan, "expires_at", loan.started_at + lent, loan.expires_at)


def wrong_repayments(tenant: Tenant) -> Discrepancies:
    """A period starts early by the lent time used, and late by no more than was left of gifts."""
    repaid = Loan.of(tenant).exclude(repaid_by=None)
    for loan in repaid.select_related("repaid_by__previous_extension").iterator():
        sale = loan.repaid_by
        terms = sale and sale.previous_extension
        if sale and terms and terms.lent_until and terms.loan_id == loan.id:
            elapsed = loan.span.length - Span(sale.started_at, terms.lent_until).length
            yield from _differences(loan, elapsed_seconds=max(elapsed // SECOND, 0))
    sales = Activation.of(tenant).filter(id__in=repaid.values("repaid_by"))
    sales = sales.annotate(owed=Sum("repaid_loans__elapsed_seconds"))
    for sale in sales.select_related("previous", "previous_extension").iterator():
        earliest = sale.started_at - sale.owed * SECOND
        if not earliest <= sale.counted_from <= earliest + _most_given_before(sale):
            yield _discrepancy(sale, "counted_from", earliest, sale.counted_from)


def _most_given_before(sale: Activation) -> timedelta:
    terms = sale.previous_extension or sale.previous
    if terms is None:
        return timedelta(0)
    lent_until = getattr(terms, "lent_until", None) or sale.started_at
    return Span(max(sale.started_at, lent_until), terms.expires_at).length


def _differences(row: Any, **expected: Any) -> Iterator[Discrepancy]:
    for column, value in expected.items():
        if getattr(row, column) != value:
            yield _discrepancy(row, column, value, getattr(row, column))


def _discrepancy(row: Any, column: str, expected: Any, found: Any) -> Discrepancy:
    return Discrepancy(row._meta.db_table, row.id, column, expected, found)
