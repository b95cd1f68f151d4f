"""Finds the payments that are in the books, and that a statement says have gone back."""

import hashlib
from collections import defaultdict
from decimal import Decimal

from django.utils.translation import gettext as _

from core.text import match_key
from files.reading.dates import CellPeriod
from payments.models import Payment
from payments.statements import queries
from payments.statements.layouts import RowKind
from payments.statements.reading.movements import Movement, Statement
from payments.statements.reasons import ReviewReason
from payments.statements.results import ComparedPayment
from tenants.models import Tenant


def mark_as_reversal(
    tenant: Tenant, finding: ComparedPayment, payment: Payment | None, returned: Decimal
) -> None:
    """Make the finding a reversal of `returned`. It needs review unless the books show that."""
    known_by = payment.match_key if payment else match_key(finding.reference)
    finding.is_reversal, finding.report, finding.row_id = True, None, None
    finding.key = hashlib.sha256(f"back|{known_by}|{returned.normalize():f}".encode()).hexdigest()
    if payment and (
        not payment.remaining or tenant.currency.to_decimal(payment.returned) >= returned
    ):
        finding.reason, finding.detail = None, ""
    else:
        message = _("The statement takes back %(amount)s of it, which the books do not show.")
        finding.reason, finding.detail = (
            ReviewReason.TAKEN_BACK,
            message % {"amount": f"{returned:f}"},
        )


def reversals_of_earlier_payments(tenant: Tenant, statement: Statement) -> list[ComparedPayment]:
    keys = {key for _row, named in statement.reversals for key in named}
    payments = queries.payments_by_key(tenant, keys)
    lines = queries.standing_lines_by_key(tenant, keys)
    # Leave out this file's own rows. One may have been kept as a payment while its direction was
    # unknown.
    kept = queries.kept_rows(tenant, "match_key", keys)
    waiting = {row.match_key for row in kept if row.is_open and row.digest not in statement.digests}
    by_payment: dict[str, list[Movement]] = defaultdict(list)
    for row, named in statement.reversals:
        if known := {key for key in named if key in payments or key in lines or key in waiting}:
            by_payment[min(known)].append(row)
        elif row.kind == RowKind.TAKEN_BACK and row.amount < 0:
            # Its payment may be in a statement that has not been uploaded yet.
            by_payment[match_key(row.original) or row.key or row.digest].append(row)
    findings = []
    for key, rows in by_payment.items():
        payment = payments[key][0] if key in payments else None
        returned = sum((abs(row.amount) for row in rows), Decimal(0))
        finding = _reversal_finding(tenant, key, rows[0], returned)
        if booked := payment or lines.get(key):
            finding.reference, finding.user_id = booked.reference, booked.subscriber_id
            finding.amount = finding.ledger_amount = tenant.currency.to_decimal(booked.amount)
            finding.currency = tenant.currency.code
            finding.journal_id = payment.line_id if payment else booked.id
            finding.payment_id = payment.id if payment else None
        mark_as_reversal(tenant, finding, payment, returned)
        if not booked:
            finding.detail = _("It takes back a payment that is not in the books.")
        findings.append(finding)
    return findings


def _reversal_finding(
    tenant: Tenant, key: str, row: Movement, returned: Decimal
) -> ComparedPayment:
    assert isinstance(row.period, CellPeriod)
    written = (row.original, row.reference, row.second_reference)
    return ComparedPayment(
        reference=next((text for text in written if match_key(text) == key), key),
        amount=-returned,
        currency=row.currency or tenant.currency.code,
        period=row.period,
        account=row.account,
        line=row.line,
    )
