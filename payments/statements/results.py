"""The result of comparing a statement with the books."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from files.reading.dates import CellPeriod
from payments.reports import PaymentReport
from payments.statements.coverage import DEFAULT_METHOD
from payments.statements.reading.movements import Movement, Statement
from payments.statements.reasons import LeftOut, ReviewReason
from tenants.models import Tenant

LISTS = {
    "needs_review": _("Needs review"),
    "amount_mismatch": _("Booked with another amount"),
    "missing_in_ledger": _("In the statement, not in the books"),
    "missing_in_statement": _("In the books, not in the statement"),
    "matched": _("Matched"),
}


@dataclass(slots=True)
class ComparedPayment:
    """One payment, as the statement has it, as the books have it, or both."""

    reference: str
    amount: Decimal
    currency: str
    period: CellPeriod
    account: str
    line: int | None = None  # in the file
    user_id: int | None = None
    manager_id: int | None = None
    journal_id: int | None = None
    payment_id: int | None = None
    ledger_amount: Decimal | None = None
    reason: ReviewReason | None = None
    detail: str = ""  # more detail than the reason's label, if any
    applied: bool = False  # booked by this run

    key: str = ""  # the `StatementRow.key` that it has if it is kept for review
    row_id: int | None = None  # of the `StatementRow` that keeps it
    is_reversal: bool = False
    is_dismissed: bool = False
    movement: Movement | None = None
    report: PaymentReport | None = None  # what `apply` records, if anything

    @property
    def message(self) -> str:
        return self.detail or (str(self.reason.label) if self.reason else "")

    @property
    def list_name(self) -> str:
        if self.reason:
            return "needs_review"
        if self.ledger_amount is None:
            return "missing_in_ledger"
        return "matched" if self.ledger_amount == self.amount or self.row_id else "amount_mismatch"

    def as_json(self, tenant: Tenant) -> dict[str, Any]:
        return {
            "reference": self.reference,
            "amount": f"{self.amount:f}",
            "currency": self.currency,
            "date": self.period.start.astimezone(tenant.zone).date().isoformat(),
            "account": self.account,
            "line": self.line,
            "user_id": self.user_id,
            "manager_id": self.manager_id,
            "journal_id": self.journal_id,
            "payment_id": self.payment_id,
            "row_id": self.row_id,
            "ledger_amount": None if self.ledger_amount is None else f"{self.ledger_amount:f}",
            "reason": self.reason and self.reason.value,
            "message": self.message or None,
            "applied": self.applied,
        }


@dataclass
class Comparison:
    statement: Statement
    findings: list[ComparedPayment]  # of the statement's rows
    missing_in_statement: list[ComparedPayment] = field(default_factory=list)
    method: str = ""  # that its payments are booked under, if it was given or the layout says
    days: tuple[date, date] | None = None  # the first and the last that were compared
    # For a file that does not say which days it covers: the books' payments on the other days of
    # its months.
    unchecked: int = 0

    def _in_list(self, name: str) -> list[ComparedPayment]:
        return [f for f in self.findings if not f.is_dismissed and f.list_name == name]

    @property
    def matched(self) -> list[ComparedPayment]:
        return self._in_list("matched")

    @property
    def missing_in_ledger(self) -> list[ComparedPayment]:
        return self._in_list("missing_in_ledger")

    @property
    def amount_mismatch(self) -> list[ComparedPayment]:
        return self._in_list("amount_mismatch")

    @property
    def needs_review(self) -> list[ComparedPayment]:
        return self._in_list("needs_review")

    @property
    def lists(self) -> dict[str, list[ComparedPayment]]:
        return {name: getattr(self, name) for name in LISTS}

    @property
    def applied(self) -> list[ComparedPayment]:
        return [finding for finding in self.findings if finding.applied]

    @property
    def left_out(self) -> dict[str, int]:
        counts = {str(kind): len(lines) for kind, lines in self.statement.left_out.items()}
        if dismissed := sum(finding.is_dismissed for finding in self.findings):
            counts[LeftOut.DISMISSED.value] = dismissed
        return counts

    @property
    def left_out_in_words(self) -> str:
        return ", ".join(f"{LeftOut(kind).label}: {n:,}" for kind, n in self.left_out.items())

    @property
    def warnings(self) -> list[str]:
        """What is wrong with the file as a whole."""
        nothing = [] if self.statement.payments else [gettext("The file has no payments.")]
        return [*nothing, *(question.message for question in self.statement.questions)]

    @property
    def booking_method(self) -> str:
        return self.method or self.statement.provider or DEFAULT_METHOD

    @property
    def ok(self) -> bool:
        """Whether the statement and the books agree. A file with no payments cannot show it."""
        differences = (found for name, found in self.lists.items() if name != "matched")
        return not self.warnings and not any(differences)

    def as_json(self, tenant: Tenant) -> dict[str, Any]:
        return {
            "ok": self.ok,
            **{name: [f.as_json(tenant) for f in found] for name, found in self.lists.items()},
            "applied": len(self.applied),
            "warnings": self.warnings,
            "left_out": self.left_out,
            "method": self.method or None,
            "first_day": self.days and self.days[0].isoformat(),
            "last_day": self.days and self.days[1].isoformat(),
            "unchecked": self.unchecked,
            "layout": self.statement.layout,
            "columns": self.statement.headers,
        }
