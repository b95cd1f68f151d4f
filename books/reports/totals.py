"""Derives the general ledger, by adding up the lines and invoices of one stretch of time."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import BooleanField, Case, Count, Exists, F, OuterRef, QuerySet, Sum, When
from django.db.models.functions import Least

from books.drawers import CANCELS, DRAWER, MONEY_IN, MONEY_OUT
from books.reports import accounts
from books.reports.mendings import mistake_times
from core.chunks import chunks
from core.text import match_key
from invoices.models import CreditNote, Invoice
from submissions.models import Submission, SubmissionStatus
from tenants.models import Tenant
from wallets.models import CASH, Account, Kind, Line

INVOICE, CREDIT_NOTE = "invoice", "credit_note"
UNINVOICED = "uninvoiced"  # a job that was done under a release that issued no invoice for it


class LedgerTransfer(NamedTuple):
    kind: str  # of the lines or documents behind it
    debit: str
    credit: str
    amount: int


class TakingsTotal(NamedTuple):
    manager_id: int | None
    method: str  # its key
    payments: int
    taken: int
    paid_out: int
    over_short: int


class SalesTotal(NamedTuple):
    """A credit note's amounts are negative."""

    kind: str
    plan_id: int | None
    tax_percent: str
    documents: int
    net: int
    tax: int


@dataclass(frozen=True, slots=True)
class Totals:
    transfers: list[LedgerTransfer]
    takings: list[TakingsTotal]
    sales: list[SalesTotal]
    mendings: list[TakingsTotal]  # the part of `takings` that mends mistakes of earlier days

    def as_json(self) -> dict[str, Any]:
        """Few days have mendings, so the others store none."""
        stored = {"transfers": self.transfers, "takings": self.takings, "sales": self.sales}
        return {**stored, "mendings": self.mendings} if self.mendings else stored

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Totals":
        return cls(
            [LedgerTransfer(*row) for row in stored["transfers"]],
            [TakingsTotal(*row) for row in stored["takings"]],
            [SalesTotal(*row) for row in stored["sales"]],
            [TakingsTotal(*row) for row in stored.get("mendings", [])],
        )


def add_up(tenant: Tenant, start: datetime, end: datetime, *, day_start: datetime) -> Totals:
    """What was booked from `start` until `end`, within the day that began at `day_start`.

    The same books always give the same order.
    """
    lines = Line.of(tenant).filter(created_at__gte=start, created_at__lt=end)
    groups = list(_line_groups(lines))
    sales = list(_sales(tenant, start, end))
    amounts: Counter[tuple[str, str, str]] = Counter()
    for kind, debit, credit, amount in [*_line_transfers(groups), *_sales_transfers(sales)]:
        amounts[kind, debit, credit] += amount
    transfers = [LedgerTransfer(*key, amount) for key, amount in sorted(amounts.items()) if amount]
    has_mendings = any(group["mistake"] for group in groups)
    mendings = _mendings(lines, day_start) if has_mendings else []
    return Totals(transfers, _takings(groups), sales, mendings)


def _mendings(lines: QuerySet[Line], day_start: datetime) -> list[TakingsTotal]:
    ids = [line_id for line_id, time in mistake_times(lines).items() if time < day_start]
    parts = (Line.unscoped.filter(id__in=some) for some in chunks(ids))
    return _takings([group for part in parts for group in _line_groups(part)])


def next_booking_time(tenant: Tenant, since: datetime) -> datetime | None:
    """When something was first booked, at `since` or after. A credit note always has a line."""
    sources: list[tuple[QuerySet[Any], str]] = [
        (Line.of(tenant), "created_at"),
        (Invoice.of(tenant), "issued_at"),
        (uninvoiced_jobs(tenant), "ended_at"),
    ]
    firsts = (
        rows.filter(**{f"{time}__gte": since}).order_by(time).values_list(time, flat=True).first()
        for rows, time in sources
    )
    return min(filter(None, firsts), default=None)


def uninvoiced_jobs(tenant: Tenant) -> QuerySet[Submission]:
    invoiced = Exists(Invoice.unscoped.filter(line=OuterRef("line")))
    return Submission.of(tenant).filter(~invoiced, status=SubmissionStatus.SUBMITTED)


def method_key(method: str) -> str:
    """A method's match key. An empty method is cash, as on withdrawals by older releases."""
    return (match_key(method) or "other") if method else CASH


def _line_groups(lines: QuerySet[Line]) -> Iterator[Any]:
    amount = F("amount")
    groups = lines.values(
        "kind",
        "source_account",
        "destination_account",
        "method",
        "mistake",
        manager_id=Case(When(MONEY_IN | MONEY_OUT, DRAWER)),
        cancels=Case(When(CANCELS, True), default=False, output_field=BooleanField()),
    )
    # A line holds its wallets' balances just after it, so it tells how much of it is debt.
    borrowed = When(source_balance__lt=0, then=Least(amount, -F("source_balance")))
    repaid = When(
        destination_balance__lt=amount, then=Least(amount, amount - F("destination_balance"))
    )
    yield from groups.annotate(
        lines=Count("*"),
        total=Sum("amount"),
        borrowed=Sum(Case(borrowed), default=0),
        repaid=Sum(Case(repaid), default=0),
    )


def _line_transfers(groups: list[dict[str, Any]]) -> Iterator[LedgerTransfer]:
    """A line debits its source and credits its destination."""
    for group in groups:
        kind, method = group["kind"], method_key(group["method"])
        source, destination = group["source_account"], group["destination_account"]
        debit = accounts.ledger_account(source, method)
        credit = accounts.ledger_account(destination, method)
        total, borrowed, repaid = (int(group[name]) for name in ("total", "borrowed", "repaid"))
        # Only the sum on each side matters, so the parts are paired off in any order.
        both = min(borrowed, repaid)
        debit_debt, credit_debt = (
            accounts.DEBT_ACCOUNTS.get(source, ""),
            accounts.DEBT_ACCOUNTS.get(destination, ""),
        )
        yield LedgerTransfer(kind, debit_debt, credit_debt, both)
        yield LedgerTransfer(kind, debit_debt, credit, borrowed - both)
        yield LedgerTransfer(kind, debit, credit_debt, repaid - both)
        yield LedgerTransfer(kind, debit, credit, total - max(borrowed, repaid))


def _takings(groups: list[dict[str, Any]]) -> list[TakingsTotal]:
    drawers: dict[tuple[int | None, str], Counter[str]] = {}
    for group in groups:
        is_in = group["source_account"] == Account.CASH
        if not is_in and group["destination_account"] != Account.CASH:
            continue
        sums = drawers.setdefault((group["manager_id"], method_key(group["method"])), Counter())
        change = int(group["total"]) if is_in else -int(group["total"])
        if group["kind"] == Kind.SHIFT:
            sums["over_short"] += change
        elif is_in != group["cancels"]:  # A payment or its cancellation.
            sums["taken"] += change
            sums["payments"] += group["lines"] if is_in else -group["lines"]
        else:
            sums["paid_out"] -= change
    return [
        TakingsTotal(*key, *(drawers[key][name] for name in TakingsTotal._fields[2:]))
        for key in sorted(drawers, key=lambda key: (key[0] or 0, key[1]))
    ]


def _sales(tenant: Tenant, start: datetime, end: datetime) -> Iterator[SalesTotal]:
    for kind, table, plan, sign in (
        (INVOICE, Invoice, "plan_id", 1),
        (CREDIT_NOTE, CreditNote, "invoice__plan_id", -1),
    ):
        documents = table.of(tenant).filter(issued_at__gte=start, issued_at__lt=end)
        groups = documents.values_list(plan, "tax_percent").annotate(
            Count("id"), Sum("total"), Sum("tax")
        )
        for plan_id, rate, count, total, tax in sorted(groups, key=lambda g: (g[0] or 0, g[1])):
            yield SalesTotal(
                kind, plan_id, f"{rate:.3f}", count, sign * int(total - tax), sign * int(tax)
            )
    jobs = uninvoiced_jobs(tenant).filter(ended_at__gte=start, ended_at__lt=end)
    if (done := jobs.aggregate(count=Count("id"), price=Sum("price")))["count"]:
        yield SalesTotal(UNINVOICED, None, "0.000", done["count"], int(done["price"]), 0)


def _sales_transfers(sales: list[SalesTotal]) -> Iterator[LedgerTransfer]:
    """An invoice splits what was paid into tax and revenue. A plan's revenue starts as deferred."""
    for sale in sales:
        revenue = accounts.DEFERRED_REVENUE if sale.plan_id else accounts.EARNED_REVENUE
        yield signed_transfer(sale.kind, accounts.UNINVOICED_SALES, revenue, sale.net)
        yield signed_transfer(sale.kind, accounts.UNINVOICED_SALES, accounts.TAX_OWED, sale.tax)


def signed_transfer(kind: str, debit: str, credit: str, amount: int) -> LedgerTransfer:
    """A negative amount goes the other way."""
    if amount < 0:
        return LedgerTransfer(kind, credit, debit, -amount)
    return LedgerTransfer(kind, debit, credit, amount)
