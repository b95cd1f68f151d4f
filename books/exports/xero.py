"""The general ledger as a ZIP of the CSV files that Xero imports as manual journals."""

import io
from collections.abc import Iterable, Iterator
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.utils.translation import gettext as _

from books.account_codes import account_codes
from books.exports.ledger import numbered_entries
from books.reports import accounts
from books.reports.queries import Reports
from core.errors import Invalid
from files.spreadsheets import Value, write_csv
from tenants.models import Tenant
from tenants.phones import country_of

# Xero's own template. It groups the rows that have one narration and date into a journal.
HEADING = [
    "*Narration", "*Date", "Description", "*AccountCode", "*TaxRate", "*Amount",
    "TrackingName1", "TrackingOption1", "TrackingName2", "TrackingOption2",
]  # fmt: skip
MAX_LINES_PER_FILE = 300  # Xero's limit. The heading is counted too, to be safe
MAX_DECIMALS = 2
# Tax has its own account in our ledger, so each row names the rate that adds none.
NO_TAX_RATES = {"AU": "BAS Excluded", "GB": "No VAT", "NZ": "No GST"}
NO_TAX_RATE_ELSEWHERE = "Tax Exempt"

Rows = list[list[Value]]


def check_currency(tenant: Tenant) -> None:
    if tenant.currency.exponent > MAX_DECIMALS:
        message = _("Xero keeps two decimals, and your currency has more. Choose another format.")
        raise Invalid.field("format", message)


def default_tax_rate(tenant: Tenant) -> str:
    return NO_TAX_RATES.get(country_of(tenant), NO_TAX_RATE_ELSEWHERE)


def write_files(file: IO[bytes], reports: Reports, tax_rate: str) -> None:
    journals = _journals(reports, tax_rate or default_tax_rate(reports.tenant))
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for number, rows in enumerate(_in_files(journals), start=1):
            content = io.BytesIO()
            write_csv(content, HEADING, rows, byte_order_mark=False)
            archive.writestr(f"manual-journals-{number:03d}.csv", content.getvalue())


def _journals(reports: Reports, tax_rate: str) -> Iterator[Rows]:
    currency, codes = reports.tenant.currency, account_codes(reports.tenant)
    for name, entry in numbered_entries(reports):
        # With the month's name, no region's settings can take the day for the month.
        narration, day = f"{name} {entry.title}", f"{entry.day:%d %b %Y}"
        rows: Rows = []
        for account, minor in entry.amounts.items():
            code = codes.get(account, accounts.chart_entry(account).code)
            amount = currency.to_decimal(minor)
            rows.append([narration, day, account, code, tax_rate, amount, "", "", "", ""])
        yield rows


def _in_files(journals: Iterable[Rows]) -> Iterator[Rows]:
    """Each file's rows. No journal is split, since each must balance."""
    rows: Rows = []
    for journal in journals:
        if rows and 1 + len(rows) + len(journal) > MAX_LINES_PER_FILE:
            yield rows
            rows = []
        rows += journal
    yield rows
