"""Compares a statement's payments with the books. Nothing here writes.

`payments.matching` decides whose a payment is. This module adds what is particular to a statement:
the doubts that its file raised, and people's earlier decisions about its rows.
"""

import hashlib
from collections import Counter

from core import clock
from core.db import snapshot
from core.money import MAX_AMOUNT
from core.text import match_key
from payments.matching import Verdict, judge_payments
from payments.models import Source, Status
from payments.reports import PaymentReport
from payments.statements import queries
from payments.statements.absences import missing_in_statement, whole_months
from payments.statements.coverage import Coverage
from payments.statements.models import ReviewStatus
from payments.statements.reading.movements import Movement, Statement
from payments.statements.reading.sorting import has_bookable_reference
from payments.statements.reasons import ReviewReason
from payments.statements.results import ComparedPayment, Comparison
from payments.statements.reversals import reversals_of_earlier_payments
from payments.statements.stored_matches import StoredMatches, generated_reference, references_in
from tenants.models import Tenant
from wallets.models import Account


def compare(tenant: Tenant, statement: Statement, coverage: Coverage) -> Comparison:
    with snapshot():
        comparison = Comparison(statement, [], method=coverage.method_for(tenant, statement))
        findings = comparison.findings
        findings += _findings_from_file(
            tenant, statement, comparison.booking_method, any_method=not coverage.method
        )
        books = StoredMatches(tenant, statement, findings)
        reported = [finding for finding in findings if finding.report]
        reports = [finding.report for finding in reported if finding.report]
        verdicts = judge_payments(tenant, reports, listed=references_in(statement))
        for finding, verdict in zip(reported, verdicts, strict=True):
            apply_verdict(tenant, finding, verdict)
            books.add_doubts(finding, verdict)
        for finding in findings:
            books.apply_earlier_decision(finding)
        findings += reversals_of_earlier_payments(tenant, statement)
        _apply_earlier_dismissals(tenant, [finding for finding in findings if finding.is_reversal])
        _add_absences(tenant, comparison, coverage)
    return comparison


def _add_absences(tenant: Tenant, comparison: Comparison, coverage: Coverage) -> None:
    statement = comparison.statement
    days = comparison.days = coverage.days_of(tenant, statement)
    if days is None:
        return
    is_stated = statement.stated_days or coverage.first_day or coverage.last_day
    searched = days if is_stated else whole_months(days)
    absent = missing_in_statement(tenant, statement, comparison.findings, coverage, searched)
    start, end = clock.start_of(days[0], tenant.zone), clock.end_of(days[1], tenant.zone)
    comparison.missing_in_statement = [one for one in absent if start <= one.period.start < end]
    comparison.unchecked = len(absent) - len(comparison.missing_in_statement)


def _findings_from_file(
    tenant: Tenant, statement: Statement, method: str, *, any_method: bool
) -> list[ComparedPayment]:
    """A finding for each of the file's payments, before the books are consulted."""
    currency, seen = tenant.currency, Counter[str]()
    step, most = currency.to_decimal(1), currency.to_decimal(MAX_AMOUNT)
    findings = []
    for row in statement.payments:
        assert row.period
        finding = ComparedPayment(
            reference=row.reference,
            amount=row.amount if row.currency else row.amount.quantize(step),
            currency=row.currency or currency.code,
            period=row.period,
            account=row.account,
            line=row.line,
            movement=row,
        )
        identity = _identity(tenant, row, finding)
        seen[identity] += 1
        finding.key = hashlib.sha256(f"{identity}|{seen[identity]}".encode()).hexdigest()
        if not row.currency and row.amount > most:
            finding.reason = ReviewReason.TOO_LARGE
        elif not row.currency:
            finding.report = PaymentReport(
                method=method,
                reference=row.reference
                if has_bookable_reference(row)
                else generated_reference(finding.key),
                amount=currency.to_minor(row.amount),
                account=row.account,
                phone=row.phone,
                payer_name=row.payer_name,
                paid_at=row.period.start,
                paid_until=row.period.end,
                source=Source.STATEMENT,
                any_method=any_method,
            )
        if row.doubt:
            finding.reason, finding.detail = row.doubt
        findings.append(finding)
    return findings


def _identity(tenant: Tenant, row: Movement, finding: ComparedPayment) -> str:
    """Text that identifies the row in any export. Its hash is stored, so it must not change."""
    paid_at = finding.period.start.astimezone(tenant.zone)
    text = match_key(" ".join([row.reference, row.account, row.payer_name, row.description]))
    known_by = (
        f"{row.key}|{paid_at:%F}" if has_bookable_reference(row) else f"|{paid_at:%F %T}|{text}"
    )
    return f"{known_by}|{row.amount.normalize():f}|{row.currency}"


def apply_verdict(tenant: Tenant, finding: ComparedPayment, verdict: Verdict) -> None:
    """Copy a verdict into a finding. A reason that the file itself raised is kept."""
    line, payment = verdict.line, verdict.payment
    finding.user_id, finding.manager_id = verdict.subscriber_id, verdict.manager_id
    finding.journal_id = line.id if line else None
    finding.payment_id = payment.id if payment else None
    if booked := payment or (verdict.reason != ReviewReason.LOOKS_BOOKED and line):
        finding.ledger_amount = tenant.currency.to_decimal(booked.amount)
    finding.reason = finding.reason or _reason(verdict)
    if finding.reason == ReviewReason.VOIDED:  # so the books do not hold it
        finding.payment_id = finding.ledger_amount = None
    if payment or finding.reason or verdict.status == Status.UNASSIGNED:
        finding.report = None


def _reason(verdict: Verdict) -> ReviewReason | None:
    line, payee, payment = verdict.line, verdict.payee, verdict.payment
    is_booked_to_another = bool(
        line
        and payee
        and line.destination_id != payee.wallet_id
        and (line.subscriber_id or 0) != payee.subscriber_id
    )
    if verdict.status == Status.VOID:
        return ReviewReason.VOIDED
    if payment and verdict.status != Status.UNASSIGNED:
        # If the payment first named this same wallet, a person has since moved it on purpose.
        is_moved = payee is not None and payment.named_wallet_id == payee.wallet_id
        return ReviewReason.OTHER_SUBSCRIBER if is_booked_to_another and not is_moved else None
    if verdict.reason == ReviewReason.BOOKED_DIFFERENTLY and line and not payment:
        if line.source_account not in (Account.CASH, Account.SUSPENSE):
            return ReviewReason.NOT_FROM_CASH
        if is_booked_to_another:
            return ReviewReason.OTHER_SUBSCRIBER
        if line.amount != verdict.report.amount:
            return None  # it is listed under `amount_mismatch`
    return ReviewReason(verdict.reason) if verdict.reason else None


def _apply_earlier_dismissals(tenant: Tenant, reversals: list[ComparedPayment]) -> None:
    kept = {row.key: row for row in queries.kept_rows(tenant, "key", [f.key for f in reversals])}
    for finding in reversals:
        row = kept.get(finding.key)
        if row and finding.reason:
            finding.row_id, finding.is_dismissed = row.id, row.status == ReviewStatus.DISMISSED
