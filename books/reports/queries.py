"""The reports, in minor units. The API, the pages and the exports all read these."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from decimal import Decimal
from functools import cached_property

from django.utils.translation import gettext as _

from books.chain import catch_up
from books.reports import accounts
from books.reports.days import daily_totals, deferred_at
from books.reports.periods import ReportPeriod
from books.reports.totals import (
    UNINVOICED,
    LedgerTransfer,
    SalesTotal,
    TakingsTotal,
    Totals,
    signed_transfer,
)
from books.seals import seal_before
from books.snapshots import reading_snapshot
from core.errors import Forbidden
from tenants.actors import Actor
from tenants.roles import Action
from wallets.methods import method_names

EARNING = "earning"  # the kind of transfer that moves deferred revenue to earned


@dataclass(frozen=True, slots=True)
class AccountRow:
    """Balances are debit positive."""

    account: str
    opening: int
    debit: int
    credit: int

    @property
    def closing(self) -> int:
        return self.opening + self.debit - self.credit


@dataclass(frozen=True, slots=True)
class TaxRow:
    tax_percent: Decimal | None  # None in the total
    net: int
    tax: int

    @property
    def gross(self) -> int:
        return self.net + self.tax


@dataclass(frozen=True, slots=True)
class RevenueRow:
    plan_id: int | None  # None for charges and jobs, and in the total
    sold: int
    deferred_opening: int
    deferred_closing: int

    @property
    def earned(self) -> int:
        return self.deferred_opening + self.sold - self.deferred_closing


@dataclass(frozen=True, slots=True)
class TakingsRow:
    day: date
    manager_id: int | None
    method: str
    payments: int
    taken: int
    paid_out: int
    over_short: int
    mending: "TakingsRow | None" = None  # the part of it that mends mistakes of earlier days

    @property
    def net(self) -> int:
        return self.taken - self.paid_out

    @property
    def mended(self) -> int:
        return self.mending.net if self.mending else 0

    @property
    def day_net(self) -> int:
        return self.net - self.mended

    def without_mending(self) -> "TakingsRow":
        if not (part := self.mending):
            return self
        return replace(
            self,
            payments=self.payments - part.payments,
            taken=self.taken - part.taken,
            paid_out=self.paid_out - part.paid_out,
            over_short=self.over_short - part.over_short,
            mending=None,
        )


class Reports:
    """One period's reports. Each part is read when it is first asked for, and only once."""

    def __init__(self, period: ReportPeriod) -> None:
        self.period = period
        self.tenant = period.tenant

    @cached_property
    def seal(self) -> str | None:
        return seal_before(self.tenant, self.period.end)

    @cached_property
    def days(self) -> list[tuple[date, Totals]]:
        return list(daily_totals(self.period))

    @cached_property
    def deferred_opening(self) -> dict[int, int]:
        return deferred_at(self.tenant, self.period.start)

    @cached_property
    def deferred_closing(self) -> dict[int, int]:
        return deferred_at(self.tenant, self.period.end)

    @cached_property
    def opening_balances(self) -> Counter[str]:
        balances = Reports(self.period.before()).booked_balances()
        add_to_balances(balances, [earning_transfer(balances, self.deferred_opening)])
        return balances

    def booked_balances(self) -> Counter[str]:
        """What the period's bookings add up to, before any revenue is counted as earned."""
        balances: Counter[str] = Counter()
        for _day, totals in self.days:
            add_to_balances(balances, totals.transfers)
        return balances

    @cached_property
    def trial_balance(self) -> list[AccountRow]:
        opening = self.opening_balances
        transfers = [transfer for _day, totals in self.days for transfer in totals.transfers]
        closing = opening.copy()
        add_to_balances(closing, transfers)
        debits: Counter[str] = Counter()
        credits: Counter[str] = Counter()
        for transfer in [*transfers, earning_transfer(closing, self.deferred_closing)]:
            debits[transfer.debit] += transfer.amount
            credits[transfer.credit] += transfer.amount
        return [
            AccountRow(account, opening[account], debits[account], credits[account])
            for account in accounts.in_chart_order(set(closing))
        ]

    @cached_property
    def tax_by_rate(self) -> list[TaxRow]:
        net: Counter[Decimal] = Counter()
        tax: Counter[Decimal] = Counter()
        for sale in self._sales():
            if sale.kind != UNINVOICED:
                net[Decimal(sale.tax_percent)] += sale.net
                tax[Decimal(sale.tax_percent)] += sale.tax
        return [TaxRow(rate, net[rate], tax[rate]) for rate in sorted(net)]

    @property
    def tax(self) -> TaxRow:
        rows = self.tax_by_rate
        return TaxRow(None, sum(row.net for row in rows), sum(row.tax for row in rows))

    @cached_property
    def revenue_by_plan(self) -> list[RevenueRow]:
        sold: Counter[int] = Counter()
        for sale in self._sales():
            sold[sale.plan_id or 0] += sale.net
        opening, closing = self.deferred_opening, self.deferred_closing
        return [
            RevenueRow(plan or None, sold[plan], opening.get(plan, 0), closing.get(plan, 0))
            for plan in sorted({*sold, *opening, *closing}, key=lambda plan: (not plan, plan))
        ]

    @property
    def revenue(self) -> RevenueRow:
        opening, closing = self.deferred_opening.values(), self.deferred_closing.values()
        return RevenueRow(None, sum(sale.net for sale in self._sales()), sum(opening), sum(closing))

    @cached_property
    def takings(self) -> list[TakingsRow]:
        names = method_names(self.tenant)

        def row(day: date, total: TakingsTotal) -> TakingsRow:
            manager_id, method, payments, taken, paid_out, over_short = total
            name = names.get(method, method)
            return TakingsRow(day, manager_id, name, payments, taken, paid_out, over_short)

        rows = []
        for day, totals in self.days:
            mendings = {(part.manager_id, part.method): row(day, part) for part in totals.mendings}
            rows += [
                replace(row(day, total), mending=mendings.get((total.manager_id, total.method)))
                for total in totals.takings
            ]
        return rows

    def _sales(self) -> Iterator[SalesTotal]:
        return (sale for _day, totals in self.days for sale in totals.sales)


def add_to_balances(balances: Counter[str], transfers: Iterable[LedgerTransfer]) -> None:
    for transfer in transfers:
        balances[transfer.debit] += transfer.amount
        balances[transfer.credit] -= transfer.amount


def earning_transfer(balances: Counter[str], deferred: dict[int, int]) -> LedgerTransfer:
    """The transfer that leaves only `deferred` in deferred revenue, and makes the rest earned."""
    earned = -balances[accounts.DEFERRED_REVENUE] - sum(deferred.values())
    return signed_transfer(EARNING, accounts.DEFERRED_REVENUE, accounts.EARNED_REVENUE, earned)


@contextmanager
def reading_reports(
    actor: Actor, first: date | datetime | None = None, last: date | datetime | None = None
) -> Iterator[Reports]:
    """A period's reports. Inside the block they are all of one instant, and hold up no writer."""
    actor.require(Action.AUDIT)
    with _reports_in_snapshot(actor, first, last) as reports:
        yield reports


@dataclass(frozen=True, slots=True)
class PeriodTakings:
    period: ReportPeriod
    seal: str | None
    rows: list[TakingsRow]


def takings(
    actor: Actor, first: date | datetime | None = None, last: date | datetime | None = None
) -> PeriodTakings:
    """The takings of every manager or, for a cashier, of their own drawer."""
    if not (actor.may(Action.AUDIT) or actor.may(Action.CLOSE_SHIFTS)):
        raise Forbidden(_("The takings are for owners, auditors and cashiers."))
    with _reports_in_snapshot(actor, first, last) as reports:
        rows = reports.takings
        if not actor.may(Action.AUDIT):
            rows = [row for row in rows if row.manager_id == actor.manager_id]
        return PeriodTakings(reports.period, reports.seal, rows)


@contextmanager
def _reports_in_snapshot(
    actor: Actor, first: date | datetime | None, last: date | datetime | None
) -> Iterator[Reports]:
    period = ReportPeriod.of(actor.tenant, first, last)
    period.check_length()
    catch_up(actor.tenant)
    with reading_snapshot():
        yield Reports(period)
