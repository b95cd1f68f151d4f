"""OFX and QFX, versions 1 and 2."""

import html
from decimal import Decimal
from typing import IO
from xml.etree.ElementTree import Element

from ofxtools.Parser import OFXTree
from ofxtools.Types import DateTime

from files.reading.cells import DateCell
from payments.statements.bank_files.formats import BankTable, number_cell

HEADERS = ["FITID", "DTPOSTED", "TRNAMT", "TRNTYPE", "Currency", "NAME", "MEMO", "CORRECTFITID"]


def read_ofx(file: IO[bytes], _encoding: str) -> BankTable:
    """The file declares its own encoding. It has no opening balance, so no sum is checked."""
    # The tree is not converted to ofxtools' models, which refuse a file for one overlong name.
    root = OFXTree().parse(file)
    table = BankTable("OFX", HEADERS)
    for statement in [*root.iter("STMTRS"), *root.iter("CCSTMTRS")]:
        currency = _text(statement, "CURDEF")
        table.rows += [_row(entry, currency) for entry in statement.iter("STMTTRN")]
    file.seek(0)
    if b"</OFX>" not in file.read():
        raise ValueError("it is cut short")
    return table


def _row(entry: Element, currency: str) -> list[str]:
    posted, corrected = _text(entry, "DTPOSTED"), _text(entry, "CORRECTFITID")
    return [
        _text(entry, "FITID"),
        DateCell(posted if len(posted) == 8 else DateTime().convert(posted).isoformat()),
        number_cell(Decimal(_text(entry, "TRNAMT").replace(",", "."))),
        "CORRECTION" if corrected else _text(entry, "TRNTYPE"),
        _text(entry, "CURRENCY/CURSYM") or currency,  # under ORIGCURRENCY, it is converted already
        _text(entry, "NAME"),
        _text(entry, "MEMO"),
        corrected,
    ]


def _text(element: Element, path: str) -> str:
    return html.unescape(element.findtext(f".//{path}") or "")
