"""The general ledger as a file: one entry a day for each kind of booking, however many lines."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import IO

from books.account_codes import account_codes
from books.calendar import DAY, last_day_of_month
from books.reports import accounts
from books.reports.days import daily_totals, deferred_at
from books.reports.queries import EARNING, Reports, add_to_balances, earning_transfer
from books.reports.totals import CREDIT_NOTE, INVOICE, UNINVOICED, LedgerTransfer, next_booking_time
from files.spreadsheets import Value
from wallets.models import Kind

TITLES = {
    INVOICE: "Invoices",
    CREDIT_NOTE: "Credit notes",
    UNINVOICED: "Jobs done before they had invoices",
    EARNING: "Revenue earned",
}
HEADING = ["journal", "date", "narration", "account_code", "account", "debit", "credit", "currency"]


@dataclass(frozen=True, slots=True)
class LedgerEntry:
    day: date
    title: str
    amounts: dict[str, int]  # by account, debit positive
    balances: dict[str, int] | None = None  # after it, if it ends a month or the period


def entries(reports: Reports) -> Iterator[LedgerEntry]:
    """Oldest first. Each month ends with the revenue that it earned, and so does the period."""
    period, balances = reports.period, reports.opening_balances.copy()
    calendar, last_day = period.calendar, period.last_day
    first_booked_at = next_booking_time(period.tenant, period.start)
    month = period.first_day or (calendar.day_of(first_booked_at) if first_booked_at else last_day)

    def end_month(day: date) -> LedgerEntry:
        deferred = deferred_at(period.tenant, min(calendar.end_of(day), period.end))
        entry = _post_entry(day, [earning_transfer(balances, deferred)], balances)
        return LedgerEntry(day, entry.title, entry.amounts, dict(balances))

    def end_months_before(day: date) -> Iterator[LedgerEntry]:
        nonlocal month
        while last_day_of_month(month) < day:
            yield end_month(last_day_of_month(month))
            month = last_day_of_month(month) + DAY

    for day, totals in daily_totals(period):
        yield from end_months_before(day)
        by_kind = defaultdict(list)
        for transfer in totals.transfers:
            by_kind[transfer.kind].append(transfer)
        for transfers in by_kind.values():
            yield _post_entry(day, transfers, balances)
    yield from end_months_before(last_day)
    yield end_month(last_day)


def _post_entry(day: date, transfers: list[LedgerTransfer], balances: Counter[str]) -> LedgerEntry:
    amounts: Counter[str] = Counter()
    add_to_balances(amounts, transfers)
    add_to_balances(balances, transfers)
    kind = transfers[0].kind
    title = TITLES.get(kind) or str(Kind(kind).label)
    return LedgerEntry(
        day, title, {account: amount for account, amount in amounts.items() if amount}
    )


def write_journal(file: IO[bytes], reports: Reports) -> None:
    """In hledger's format. It declares all that it uses, and asserts each month's balances."""
    period, tenant = reports.period, reports.tenant
    currency, codes = tenant.currency, account_codes(tenant)
    names = [row.account for row in reports.trial_balance]
    text = io.TextIOWrapper(file, encoding="utf-8", newline="\n")

    def amount(minor: int) -> str:
        return f"{currency.text(minor)} {currency.code}"

    def write_entry(day: date, title: str, postings: list[tuple[str, str]]) -> None:
        if postings:
            text.write(f"\n{day} {title}\n")
            text.writelines(f"    {account:<24}  {value:>20}\n" for account, value in postings)

    text.write(f"; The general ledger of {tenant.slug}, to {period.last_day}\n")
    text.write(f"; Seal: {reports.seal or 'none'}\n\n")
    # hledger needs the decimal mark here even where there are no decimals.
    text.write(f"commodity 1000.{'0' * currency.exponent} {currency.code}\n\n")
    for name in names:
        # A colon or a comma in the owner's code would start another tag.
        code = codes.get(name, accounts.chart_entry(name).code).replace(":", "-").replace(",", "-")
        text.write(f"account {name}  ; type: {accounts.chart_entry(name).type}, code: {code}\n")
    if period.first_day:
        opening = [(name, amount(b)) for name in names if (b := reports.opening_balances[name])]
        write_entry(period.first_day, "Balances brought forward", opening)
    for entry in entries(reports):
        write_entry(entry.day, entry.title, [(n, amount(a)) for n, a in entry.amounts.items()])
        if entry.balances is not None:
            closing = [(n, f"{amount(0)} = {amount(entry.balances.get(n, 0))}") for n in names]
            write_entry(entry.day, "Closing balances", closing)
    text.detach()


def numbered_entries(reports: Reports) -> Iterator[tuple[str, LedgerEntry]]:
    """The entries that move something, each with a name such as `XR-20310630-2`."""
    numbers: Counter[date] = Counter()
    for entry in entries(reports):
        if entry.amounts:
            numbers[entry.day] += 1
            yield f"XR-{entry.day:%Y%m%d}-{numbers[entry.day]}", entry


def manual_journals(reports: Reports) -> Iterator[list[Value]]:
    """Rows under `HEADING`. There are no opening balances, which the package has already."""
    currency, codes = reports.tenant.currency, account_codes(reports.tenant)
    for journal, entry in numbered_entries(reports):
        for account, minor in entry.amounts.items():
            code = codes.get(account, accounts.chart_entry(account).code)
            sides = currency.to_decimal(max(minor, 0)), currency.to_decimal(max(-minor, 0))
            yield [journal, str(entry.day), entry.title, code, account, *sides, currency.code]
