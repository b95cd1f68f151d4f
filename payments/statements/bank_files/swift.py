"""SWIFT MT940."""

import io
from decimal import Decimal
from typing import IO, Any

import mt940

from files.reading.cells import DateCell
from files.reading.decoding import text_lines
from payments.statements.bank_files.formats import BankTable, number_cell

HEADERS = [
    *("Bank reference", "Customer reference", "Date", "Amount", "Currency", "Type code"),
    *("Name", "Purpose", "Details"),
]


def read_mt940(file: IO[bytes], encoding: str) -> BankTable:
    lines = [line.strip() for line in text_lines(file, encoding)]
    table = BankTable("MT940", HEADERS)
    # Without these options, the library gives the reversal of a credit as money coming in.
    options = mt940.Options.all()
    for statement in mt940.parse_statements(io.StringIO("\n".join(lines)), options=options):
        entries = [transaction.data for transaction in statement.transactions]
        table.rows += map(_row, entries)
        moved = sum((entry["amount"].amount for entry in entries), Decimal(0))
        table.check_balances(_balance(statement, "opening"), moved, _balance(statement, "closing"))
    if len(table.rows) != sum(line.startswith(":61:") for line in lines):
        raise ValueError("not every :61: line is an entry")
    return table


def _balance(statement: Any, which: str) -> Decimal:
    for prefix in ("final_", "intermediate_", ""):
        if balance := statement.data.get(f"{prefix}{which}_balance"):
            return Decimal(balance.amount.amount)
    raise ValueError(f"it has no {which} balance")


def _row(entry: dict[str, Any]) -> list[str]:
    def text(*names: str) -> str:
        given = (" ".join(str(entry.get(name) or "").split()) for name in names)
        return next((value for value in given if value not in ("", "NONREF")), "")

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
