"""OFX and QFX, versions 1 and 2.

The tags are read in order, and not built into a tree. In version 1 an empty value looks like the
start of a group, and a tree then gives one entry the values of the next. Only
HTML's own entities are known, so a file can define none.
"""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from decimal import Decimal
from itertools import chain, pairwise
from typing import IO

from files.reading.cells import DateCell
from files.reading.decoding import declared_text
from files.reading.table import MAX_ROWS, too_many_rows
from payments.statements.bank_files.formats import BankTable, number_cell

HEADERS = ["FITID", "DTPOSTED", "TRNAMT", "TRNTYPE", "Currency", "NAME", "MEMO", "CORRECTFITID"]
COMMENT_OR_CDATA = re.compile(r"(?s)<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)")
TAG = re.compile(r"<(/?[A-Za-z][\w.]*+)(?:\s++[\w:]++=[^<>]*+|\s*+/?)>")
# The time and the zone may be missing. The zone's hours may have a fraction: [+5.30:IST].
MOMENT = re.compile(
    r"(\d{4})(\d\d)(\d\d)(?:(\d\d)(\d\d)(\d\d)?(?:[.:]\d+)?)? ?"
    r"(?:\[([-+]?)(\d{0,2})(?:\.(\d\d?))?(?::[^\]]*)?\])?"
)
MINUTES = {None: "00", "0": "00", "5": "30", "50": "30", "75": "45"}
PLAIN_AMOUNT = re.compile(r"[-+]?(\d+|\d*\.\d+|\d*,(\d\d?|\d{4,}))")


def read_ofx(file: IO[bytes], encoding: str) -> BankTable:
    """It has no opening balance, so no sum is checked."""
    table = BankTable("OFX", HEADERS)
    entries: list[dict[str, str]] = []
    entry: dict[str, str] | None = None
    currency, first_day, is_whole = "", None, False
    for tag, text in _tags(declared_text(file, encoding)):
        if tag == "STMTTRN":
            if len(entries) == MAX_ROWS:
                raise too_many_rows()
            entries.append(entry := {"CURDEF": currency})
        elif tag in ("/STMTTRN", "/BANKTRANLIST"):
            entry = None
        elif tag in ("OFX", "/OFX"):
            is_whole = tag == "/OFX"
        elif tag in ("STMTRS", "CCSTMTRS", "CURDEF"):
            currency = text
        elif tag == "DTSTART":
            first_day = _day(text)
        elif tag == "DTEND":
            table.add_period(first_day, _day(text))
        elif entry is not None:
            entry[tag] = entry.get(tag) or text
    if not is_whole:
        raise ValueError("it is cut short")
    table.rows += map(_row, entries)
    return table


def _tags(text: str) -> Iterator[tuple[str, str]]:
    """Each tag, with the text that follows it."""
    text = COMMENT_OR_CDATA.sub(lambda match: html.escape(match[1] or ""), text)
    for tag, following in pairwise(chain(TAG.finditer(text), [None])):
        assert tag
        after = text[tag.end() : following.start() if following else None]
        yield tag[1].upper(), html.unescape(after.strip())


def _row(entry: dict[str, str]) -> list[str]:
    def text(*tags: str) -> str:
        return next(filter(None, map(entry.get, tags)), "")

    amount = text("TRNAMT")
    if PLAIN_AMOUNT.fullmatch(amount):  # any other is read with the rest of its column
        amount = number_cell(Decimal(amount.replace(",", ".")))
    return [
        text("FITID"),
        DateCell(_as_iso(text("DTPOSTED", "DTUSER", "DTAVAIL"))),
        amount,
        "CORRECTION" if text("CORRECTFITID") else text("TRNTYPE"),
        # Under ORIGCURRENCY, the amount is converted already.
        text("CURSYM", "CURDEF") if "CURRENCY" in entry else text("CURDEF"),
        text("NAME"),
        text("MEMO"),
        text("CORRECTFITID"),
    ]


def _as_iso(moment: str) -> str:
    """A time with no zone is in GMT. A bare day, or what is not OFX's form, stays as it is."""
    match = MOMENT.fullmatch(moment)
    if not match:
        return moment
    year, month, day, hour, minute, second, sign, hours, fraction = match.groups()
    if not hour:
        return moment[:8]
    offset = f"{sign or '+'}{(hours or '').zfill(2)}:{MINUTES.get(fraction, fraction)}"
    return f"{year}-{month}-{day}T{hour}:{minute}:{second or '00'}{offset}"


def _day(moment: str) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat(moment[:8])
    return None
