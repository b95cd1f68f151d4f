"""SWIFT MT940.

Banks differ in what they put around and between the fields. So the fields that matter are picked
out first, and the library reads each statement in one standard form.
"""

import io
import re
from collections.abc import Iterator
from datetime import timedelta
from decimal import Decimal
from typing import IO, Any, ClassVar

import mt940

from files.reading.cells import DateCell
from files.reading.decoding import text_lines
from payments.statements.bank_files.formats import BankTable, number_cell

HEADERS = [
    *("Bank reference", "Customer reference", "Date", "Amount", "Currency", "Type code"),
    *("Name", "Purpose", "Details"),
]
# What parts lines or messages: an envelope's blocks, and control characters. A payer can write
# "{4:" too, so it counts only where a message begins.
BREAK = re.compile(r"\{4:(?=\s*(?::2[05]|$))|^-\}|[\x00-\x08\x0c\x1a]")
FIELD = re.compile(r"(?m)^:(2[01]|25P?|28C?|34F|13D?|6[02][FM]?|6[145]|86|90[CD]|NS):")
DECIMAL_POINT = re.compile(r"\A([\d ]{0,10}[A-Za-z]{1,3}(?: ?|\d{6}[A-Za-z]{3})\d{1,15})\.")
# In :86:, parts are numbered, as in "166?20rent", or named, as in "/REMI/rent/".
NUMBERED_PARTS = re.compile(r"\d{3}([~^<>])\d\d")
PART_NAME = re.compile(
    r"/(TRTP|IBAN|BIC|NAME|REMI|EREF|MARF|CSID|CNTP|ORDP|BENM|ADDR|PURP|RTRN|PREF|ULT[CD]|ISDT)/"
)


class Statement(mt940.tags.Statement):
    """:61:, with a customer reference of any length and any number of lines after it.

    The library finds its corrections of an entry's dates by the name of this class.
    """

    pattern: ClassVar[str] = r"""^
    (?P<year>\d{2}) (?P<month>\d{2}) (?P<day>\d{2})
    (?P<entry_month>\d{2}|\s{2})? (?P<entry_day>\d{2}|\s{2})?
    (?P<status>R?[DC]) (?P<funds_code>[A-Z])? [\n ]?
    (?P<amount>[\d,]{1,15}) (?![\d.,]) (?P<id>[A-Z][A-Z0-9 ]{3})?
    (?P<customer_reference>[^\n]*?(?=//)|[^\n]*(?=\n)|[^\n]{0,16})
    (//(?P<bank_reference>.{0,23}))?
    (?P<extra_details>[\s\S]*)"""


def read_mt940(file: IO[bytes], encoding: str) -> BankTable:
    table = BankTable("MT940", HEADERS)
    # Without these options, the library gives the reversal of a credit as money coming in.
    options = mt940.Options.all()
    tags: dict[int | str, mt940.tags.Tag] = {61: Statement()}
    for fields in _statements("\n".join(_lines(file, encoding))):
        statement = mt940.parse(io.StringIO("\n".join(fields)), tags=tags, options=options)
        entries = [transaction.data for transaction in statement.transactions]
        if len(entries) != sum(field.startswith(":61:") for field in fields):
            raise ValueError("not every :61: line is an entry")
        table.rows += map(_row, entries)
        moved = sum((entry["amount"].amount for entry in entries), Decimal(0))
        opening, closing = _balance(statement, "opening"), _balance(statement, "closing")
        table.check_balances(opening.amount.amount, moved, closing.amount.amount)
        # An opening balance may bear the last day of the statement before.
        table.add_period(opening.date + timedelta(days=1), closing.date)
    return table


def _lines(file: IO[bytes], encoding: str) -> list[str]:
    """Germany's old line end, "@@", counts only if the file has no other. A payer can write it."""
    lines = [part.strip() for line in text_lines(file, encoding) for part in BREAK.split(line)]
    if not any(line.startswith(":60") and "@@" not in line for line in lines):
        lines = [part.strip() for line in lines for part in line.split("@@")]
    return list(filter(None, lines))


def _statements(text: str) -> Iterator[list[str]]:
    """Each statement's balances, entries and their descriptions."""
    fields: list[str] = []
    latest = ""  # the tag of the last field that was kept
    pieces = FIELD.split(text)
    for tag, value in zip(pieces[1::2], map(str.strip, pieces[2::2]), strict=True):
        if tag.startswith("60") and fields:
            yield fields
            fields = []
        if tag[:2] in ("60", "61", "62"):
            fields.append(f":{tag}:" + DECIMAL_POINT.sub(r"\1,", value))
            latest = tag
        elif tag == "86" and latest == "61":
            numbered = NUMBERED_PARTS.match(value)
            fields.append(":86:" + (value.replace(numbered[1], "?") if numbered else value))
            latest = tag
        elif tag == latest == "86":
            fields.append(value.lstrip(": "))  # a further line, which must not begin a field
    yield fields


def _balance(statement: Any, which: str) -> Any:
    for prefix in ("final_", "intermediate_", ""):
        if balance := statement.data.get(f"{prefix}{which}_balance"):
            return balance
    raise ValueError(f"it has no {which} balance")


def _row(entry: dict[str, Any]) -> list[str]:
    def text(*names: str) -> str:
        given = (" ".join(str(entry.get(name) or "").split()) for name in names)
        return next((value for value in given if value not in ("", "NONREF")), "")

    if PART_NAME.match(details := entry.get("transaction_details") or ""):
        entry = {**entry, **_named_parts(details.replace("\n", ""))}
    return [
        text("bank_reference"),
        text("customer_reference"),
        DateCell(entry.get("entry_date", entry["date"]).isoformat()),
        number_cell(entry["amount"].amount),
        text("currency"),
        "Reversal" if text("status").upper().startswith("R") else text("id"),
        text("applicant_name"),
        text("purpose", "transaction_details"),
        text("posting_text", "extra_details"),
    ]


def _named_parts(details: str) -> dict[str, str]:
    pieces = PART_NAME.split(details)
    parts = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    counterparty = [*parts.get("CNTP", "").split("/"), "", ""]  # account, bank, name, town
    return {
        "applicant_name": parts.get("NAME", counterparty[2]).strip("/"),
        "purpose": re.sub(r"\A(USTD//|STRD/\w*/)", "", parts.get("REMI", "")).strip("/"),
    }
