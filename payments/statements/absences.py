"""Finds the payments that the books have on a statement's days, but that the statement lacks."""

import calendar
from datetime import date, datetime

from core import clock
from core.text import match_key
from files.reading.dates import CellPeriod
from payments.models import Source, Status
from payments.statements import queries
from payments.statements.coverage import Coverage
from payments.statements.reading.movements import Statement
from payments.statements.results import ComparedPayment
from tenants.models import Tenant


def whole_months(days: tuple[date, date]) -> tuple[date, date]:
    first, last = days
    return first.replace(day=1), last.replace(day=calendar.monthrange(last.year, last.month)[1])


def missing_in_statement(
    tenant: Tenant,
    statement: Statement,
    findings: list[ComparedPayment],
    coverage: Coverage,
    days: tuple[date, date],
) -> list[ComparedPayment]:
    """With no method given, every typed line counts, since a cashier may have chosen any."""
    start, end = clock.start_of(days[0], tenant.zone), clock.end_of(days[1], tenant.zone)
    listed = {key for row in statement.payments for key in row.keys}
    listed |= {match_key(finding.reference) for finding in findings if finding.is_reversal}
    method_key = match_key(coverage.method)
    own_key = match_key(coverage.method_for(tenant, statement))

    def is_absent(key: str, its_method: str, source: str | None) -> bool:
        # A payment that another statement listed is not missing, unless this one says that it
        # failed.
        is_in_another_statement = source == Source.STATEMENT and key not in statement.failed_keys
        is_another_providers = source == Source.PROVIDER and own_key not in (
            "",
            match_key(its_method),
        )
        return (
            key not in listed
            and not is_another_providers
            and not is_in_another_statement
            and method_key in ("", match_key(its_method))
        )

    def make_finding(
        reference: str, minor: int, paid_at: datetime, account: str
    ) -> ComparedPayment:
        amount, period = tenant.currency.to_decimal(minor), CellPeriod(paid_at, paid_at)
        return ComparedPayment(
            reference, amount, tenant.currency.code, period, account, ledger_amount=amount
        )

    absent = []
    lines = queries.lines_with_references(tenant, start, end).values_list(
        *("id", "reference", "match_key", "method", "amount", "paid_at", "created_at"),
        *(
            "subscriber_id",
            "subscriber__username",
            "payment",
            "payment__match_key",
            "payment__source",
            "payment__method",
        ),
        named=True,
    )
    for line in lines.iterator():
        # A line that was linked to a payment may have its reference mistyped.
        key, method = line.payment__match_key or line.match_key, line.payment__method or line.method
        if is_absent(key, method, line.payment__source):
            paid_at, username = line.paid_at or line.created_at, line.subscriber__username or ""
            found = make_finding(line.reference, line.amount, paid_at, username)
            found.user_id, found.journal_id, found.payment_id = (
                line.subscriber_id,
                line.id,
                line.payment,
            )
            absent.append(found)
    for payment in queries.payments_between(tenant, start, end).filter(status=Status.UNASSIGNED):
        if is_absent(payment.match_key, payment.method, payment.source):
            found = make_finding(
                payment.reference, payment.amount, payment.paid_at, payment.account
            )
            found.payment_id = payment.id
            absent.append(found)
    accounted_for = {finding.payment_id for finding in findings} - {None}
    return [found for found in absent if found.payment_id not in accounted_for]
