"""The reports as plain tables, which the page, the PDF and the workbook all draw."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from activations.models import Plan
from books.reports import accounts
from books.reports.queries import Reports, TakingsRow
from tenants.models import Manager, Tenant


@dataclass(frozen=True, slots=True)
class ReportRow:
    key: Any  # the account, rate, plan, manager, method or day that the row is about
    label: str
    amounts: list[int]


@dataclass(frozen=True, slots=True)
class ReportTable:
    name: str
    title: str
    headings: list[str]  # the label's, and then each amount's
    rows: list[ReportRow]

    @property
    def total(self) -> ReportRow:
        columns = range(len(self.headings) - 1)
        return ReportRow(
            None, _("Total"), [sum(row.amounts[n] for row in self.rows) for n in columns]
        )


def all_tables(reports: Reports) -> list[ReportTable]:
    mendings = mendings_by_day(reports.takings)
    return [
        trial_balance(reports),
        tax(reports),
        revenue(reports),
        takings_by_method(reports.takings),
        takings_by_manager(reports.tenant, reports.takings),
        takings_by_day(reports.takings),
        *([mendings] if mendings.rows else []),
    ]


def account_labels(tenant: Tenant) -> dict[str, str]:
    money = {
        account: _("Money: %(method)s") % {"method": name}
        for account, name in accounts.money_accounts(tenant).items()
    }
    return money | {name: str(account.label) for name, account in accounts.CHART.items()}


def trial_balance(reports: Reports) -> ReportTable:
    labels = account_labels(reports.tenant)
    rows = [
        ReportRow(
            r.account, labels.get(r.account, r.account), [r.opening, r.debit, r.credit, r.closing]
        )
        for r in reports.trial_balance
        if r.opening or r.debit or r.credit
    ]
    headings = [_("Account"), _("Opening"), _("Debit"), _("Credit"), _("Closing")]
    return ReportTable("trial_balance", _("Trial balance"), headings, rows)


def tax(reports: Reports) -> ReportTable:
    rows = [
        ReportRow(
            r.tax_percent, f"{Decimal(r.tax_percent or 0).normalize():f}%", [r.net, r.tax, r.gross]
        )
        for r in reports.tax_by_rate
    ]
    return ReportTable("tax", _("Tax"), [_("Rate"), _("Net"), _("Tax"), _("Gross")], rows)


def revenue(reports: Reports) -> ReportTable:
    names = dict(Plan.of(reports.tenant).values_list("id", "name"))
    rows = [
        ReportRow(
            r.plan_id,
            names[r.plan_id] if r.plan_id else _("Charges and jobs"),
            [r.deferred_opening, r.sold, r.earned, r.deferred_closing],
        )
        for r in reports.revenue_by_plan
    ]
    headings = [_("Plan"), _("Deferred before"), _("Sold"), _("Earned"), _("Deferred after")]
    return ReportTable("revenue", _("Revenue, without tax"), headings, rows)


def takings_by_method(takings: Iterable[TakingsRow]) -> ReportTable:
    rows = _summed(takings, lambda row: (row.method, row.method))
    return ReportTable("methods", _("Takings by method"), [_("Method"), *_takings_headings()], rows)


def takings_by_manager(tenant: Tenant, takings: Iterable[TakingsRow]) -> ReportTable:
    names: dict[int | None, str] = dict(Manager.of(tenant).values_list("id", "username"))
    nobody = _("Providers and the system")
    rows = _summed(takings, lambda row: (row.manager_id, names.get(row.manager_id, nobody)))
    return ReportTable(
        "managers", _("Takings by manager"), [_("Manager"), *_takings_headings()], rows
    )


def takings_by_day(takings: Iterable[TakingsRow]) -> ReportTable:
    rows = _summed(takings, lambda row: (row.day, row.day.isoformat()))
    return ReportTable("days", _("Takings by day"), [_("Day"), *_takings_headings()], rows)


def mendings_by_day(takings: Sequence[TakingsRow]) -> ReportTable:
    """Splits the net of each day on which a mistake of an earlier day was mended."""
    days = {row.day for row in takings if row.mending}
    rows = _summed(
        (row for row in takings if row.day in days),
        lambda row: (row.day, row.day.isoformat()),
        lambda row: [row.day_net, row.mended, row.net],
    )
    headings = [_("Day"), _("The day's own"), _("Other days'"), _("Net")]
    return ReportTable("mendings", _("Mending of other days"), headings, rows)


def mendings_by_method(takings: Iterable[TakingsRow]) -> ReportTable:
    rows = _summed(
        (row.mending for row in takings if row.mending),
        lambda row: (row.method, row.method),
        lambda row: [row.net, row.over_short],
    )
    headings = [_("Method"), _("Net"), _("Over or short")]
    return ReportTable("mendings", _("Mending of other days"), headings, rows)


def _takings_headings() -> list[str]:
    return [_("Taken"), _("Paid out"), _("Net"), _("Over or short")]


def _takings_amounts(row: TakingsRow) -> list[int]:
    return [row.taken, row.paid_out, row.net, row.over_short]


def _summed(
    takings: Iterable[TakingsRow],
    named: Callable[[TakingsRow], tuple[Any, str]],
    amounts_of: Callable[[TakingsRow], list[int]] = _takings_amounts,
) -> list[ReportRow]:
    sums: dict[tuple[Any, str], list[int]] = {}
    for row in takings:
        added = amounts_of(row)
        amounts = sums.setdefault(named(row), [0] * len(added))
        for n, amount in enumerate(added):
            amounts[n] += amount
    return sorted(
        (ReportRow(*name, amounts) for name, amounts in sums.items()), key=lambda r: r.label
    )
