"""Recognises a bank file's format from its start, and reads it into a `BankTable`."""

import logging
import re
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import IO

from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from core.errors import Invalid
from files.reading.cells import NumberCell, Sheet
from files.reading.decoding import as_file, opening_text
from files.reading.errors import quoted, unreadable

MAX_BANK_FILE_BYTES = 20 * 2**20  # the libraries hold a whole file in memory

# The library would log parts of a statement. Its errors reach the caller instead.
logging.getLogger("mt940").setLevel(logging.CRITICAL)

# Each reader is imported when its format turns up, since the libraries are large.
FORMATS = [
    ("OFX", r"(?ism)\A[\s`]*(OFXHEADER|<[?!].*<OFX[\s>])|^[ \t]*<OFX>", "ofx.read_ofx"),
    ("camt.053", r"(?s)\A[\s`]*<.*BkToCstmr", "camt.read_camt"),
    (
        "MT940",
        r"(?s)(\A|[\r\n\x01@]|\{4:) *:2[05]P?:.{0,2000}[\r\n@] *:(25P?|60[FM]?):",
        "swift.read_mt940",
    ),
]


@dataclass
class BankTable:
    name: str
    headers: list[str]
    rows: list[list[str]] = field(default_factory=list)
    imbalance: str = ""  # how the entries fail to add up to the file's own balances
    days: list[date] = field(default_factory=list)  # the ends of the periods that it covers

    def check_balances(
        self, opening: Decimal | None, moved: Decimal, closing: Decimal | None
    ) -> None:
        if opening is not None and closing is not None and opening + moved != closing:
            self.imbalance = _(
                "The entries take the opening balance of %(opening)s to %(sum)s, "
                "but the closing balance is %(closing)s."
            ) % {"opening": opening, "sum": opening + moved, "closing": closing}

    def add_period(self, first: date | None, last: date | None) -> None:
        """Note days that the file says it covers. A missing or later start counts for nothing."""
        if last:
            self.days += [min(first or last, last), last]

    def as_sheet(self) -> Sheet:
        """The table as a sheet. Entries are numbered from 1, in place of line numbers."""
        return Sheet(lambda _padded: enumerate([self.headers, *self.rows]), self.name)


def number_cell(amount: Decimal) -> NumberCell:
    if not amount.is_finite() or abs(amount.adjusted()) > 30:
        raise ValueError("an amount is out of range")
    return NumberCell(f"{amount:f}")


def read_bank_file(file: IO[bytes], encoding: str) -> BankTable | None:
    """The file as a table, or None if it is in none of the banks' formats."""
    start = opening_text(file)
    for name, pattern, path in FORMATS:
        if re.search(pattern, start):
            reader = import_string(f"{__package__}.{path}")
            try:
                table: BankTable = reader(as_file(file, MAX_BANK_FILE_BYTES), encoding)
            except (Invalid, OSError):
                raise
            except Exception as error:  # the libraries raise errors of many kinds
                message = _(
                    "The file is not valid %(format)s (%(error)s). "
                    "Download it again, or in another format."
                )
                words = {"format": name, "error": quoted(str(error) or type(error).__name__)}
                raise unreadable(message % words) from error
            return table
    return None
