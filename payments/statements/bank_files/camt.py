"""ISO 20022 camt.053, and its relatives camt.052 and camt.054.

pycamt parses the file, but the entries are taken from its tree. Its own list repeats a batch's
whole amount for each part that has none, and can give an amount instructed in another currency
as if it were the amount booked.
"""

import re
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal
from typing import IO, Any

from pycamt.parser import Camt053Parser

from files.reading.cells import DateCell
from files.reading.decoding import declared_text
from payments.statements.bank_files.formats import BankTable, number_cell

HEADERS = [
    *("AcctSvcrRef", "Date", "Amount", "Currency", "Status", "BkTxCd"),
    *("Name", "RmtInf", "EndToEndId", "Details"),
]
DAY_OFFSET = re.compile(r"(?<=^.{10})(Z|[-+]\d\d:\d\d)$")  # after a day with no time


def read_camt(file: IO[bytes], encoding: str) -> BankTable:
    text = re.sub(r"\A[\s`]*(<\?xml[^>]*>)?", "", declared_text(file, encoding))
    tree = Camt053Parser(text.rstrip("`\r\n\t \0\x1a").encode()).tree
    table = BankTable("camt.053", HEADERS)
    for statement in tree.iter("{*}Stmt", "{*}Rpt", "{*}Ntfctn"):
        booked = Decimal(0)
        for entry in _find_all(statement, "Ntry"):
            table.rows += _rows(entry)
            booked += _signed_amount(entry) if _status(entry) == "BOOK" else 0
        balances = {
            _text(b, "Tp/CdOrPrtry/Cd"): _signed_amount(b) for b in _find_all(statement, "Bal")
        }
        opening = balances.get("OPBD", balances.get("PRCD"))
        table.check_balances(opening, booked, balances.get("CLBD"))
        with suppress(ValueError, OverflowError):  # the rows can be read without their period
            table.add_period(*_period(statement))
    return table


def _period(statement: Any) -> tuple[date | None, date | None]:
    if end := _text(statement, "FrToDt/ToDtTm"):
        first = date.fromisoformat(_text(statement, "FrToDt/FrDtTm")[:10])
        last = date.fromisoformat(end[:10])
        return first, last - timedelta(days=1 if last > first and "T00:00:00" in end else 0)
    days = {
        _text(balance, "Tp/CdOrPrtry/Cd"): date.fromisoformat(_text(balance, "Dt/*")[:10])
        for balance in _find_all(statement, "Bal")
    }
    # An opening balance may bear the last day of the statement before.
    opening = days.get("OPBD", days.get("PRCD"))
    return opening and opening + timedelta(days=1), days.get("CLBD")


def _rows(entry: Any) -> list[list[str]]:
    """One row or, for a batch whose parts add up to it, one for each part."""
    amount, currency = _signed_amount(entry), _find_all(entry, "Amt")[0].get("Ccy", "")
    reference, parts = _text(entry, "AcctSvcrRef"), _find_all(entry, "NtryDtls/TxDtls")

    def row(part: Any, reference: str, amount: Decimal) -> list[str]:
        return [
            reference,
            DateCell(DAY_OFFSET.sub("", _text(entry, "BookgDt/*", "ValDt/*"))),
            number_cell(amount),
            currency,
            _status(entry),
            _kind(entry, part),
            _text(part, "RltdPties/Dbtr/Nm", "RltdPties/Dbtr/Pty/Nm"),
            _text(part, "RmtInf/Strd/CdtrRefInf/Ref")
            or " ".join(line.text or "" for line in _find_all(part, "RmtInf/Ustrd")),
            _text(part, "Refs/EndToEndId"),
            _text(entry, "AddtlNtryInf"),
        ]

    if len(parts) == 1:
        return [row(parts[0], reference or _text(parts[0], "Refs/AcctSvcrRef"), amount)]
    shares = [_part_amount(entry, part, currency) for part in parts]
    if not parts or not all(shares) or sum(shares) != amount:
        return [row(entry, reference, amount)]  # it names no payer, so a person will look at it
    return [
        row(part, _text(part, "Refs/AcctSvcrRef") or (reference and f"{reference}/{place}"), share)
        for place, (part, share) in enumerate(zip(parts, shares, strict=True), start=1)
    ]


def _part_amount(entry: Any, part: Any, currency: str) -> Decimal:
    """A part's own amount in the account's currency, or zero if it gives none."""
    amounts = [*_find_all(part, "Amt"), *_find_all(part, "AmtDtls/TxAmt/Amt")]
    share = next((Decimal(a.text) for a in amounts if a.get("Ccy") == currency), Decimal(0))
    return share * _sign(_text(part, "CdtDbtInd") or _text(entry, "CdtDbtInd"))


def _kind(entry: Any, part: Any) -> str:
    if _text(entry, "RvslInd") in ("true", "1") or _find_all(part, "RtrInf"):
        return "Reversal"
    coded = part if _find_all(part, "BkTxCd/Domn") else entry
    codes = [_text(coded, f"BkTxCd/Domn/{path}") for path in ("Cd", "Fmly/Cd", "Fmly/SubFmlyCd")]
    return " ".join(codes).strip() or _text(entry, "BkTxCd/Prtry/Cd")


def _status(entry: Any) -> str:
    return _text(entry, "Sts/Cd", "Sts/Prtry", "Sts")


def _signed_amount(element: Any) -> Decimal:
    return Decimal(_text(element, "Amt")) * _sign(_text(element, "CdtDbtInd"))


def _sign(indicator: str) -> int:
    return {"CRDT": 1, "DBIT": -1}[indicator]


def _find_all(element: Any, path: str) -> list[Any]:
    return list(element.iterfind("/".join(f"{{*}}{step}" for step in path.split("/"))))


def _text(element: Any, *paths: str) -> str:
    """The text at the first of these paths that has any."""
    texts = (
        "".join(found.itertext()).strip() for path in paths for found in _find_all(element, path)
    )
    return next(filter(None, texts), "")
