"""Tells the label of a total or a balance from a name that only begins like one."""

import re

_TOTAL = (
    r"(?:(?:grand|sub|page|running)\W?)?(?:totals?|totaux|totale|sum|summe|gesamt|jumla|المجموع)"
)
_OF_WHAT = (
    r"\d+|of|all|amounts?|balances?|credits?|debits?|deposits?|withdrawals?|withdrawn|paid|money"
    r"|in|out|payments?|transactions?|rows?|records?|customers?|subscribers?|users?|accounts?"
)
TOTAL = re.compile(rf"\W*{_TOTAL}(?:\W+(?:{_OF_WHAT}))*\W*", re.IGNORECASE)
BEGINS_AS_TOTAL = re.compile(rf"\W*{_TOTAL}\b", re.IGNORECASE)
_BALANCE = r"saldo|solde|salio|bakiye|kontostand"
_WHICH = (
    r"anterior|inicial|final|ini[tz]ial|actual|atual|pr[ée]c[ée]dent|cr[ée]diteur|d[ée]biteur"
    r"|la mwanzo|la mwisho|awal|akhir|do dia|(?:au|al|em|am|per|vom) \d"
)
BALANCE = re.compile(
    r"\W*(?:(?:opening|closing|starting|beginning|ending|previous|final) (?:ledger )?balance"
    r"|balance (?:[bc]/?[fd]|brought|carried|forward|at|as (?:at|of))\b"
    r"|(?:brought|carried) forward"
    rf"|(?:{_BALANCE})(?:\W*$|\W+(?:{_WHICH}))"
    rf"|(?:anfangs|end|schluss|begin|eind|start|ancien |nouveau |alter |neuer )(?:{_BALANCE})"
    r"|(?:ال)?رصيد (?:ال)?(?:افتتاحي|ختامي|سابق)|(?:входящий|исходящий) остаток)",
    re.IGNORECASE,
)
MAX_LABEL_CHARS = 80


def is_total_label(cell: str) -> bool:
    """True for "Grand total" and "Total: 12 customers", but not for "Total Fuel Ltd"."""
    return len(cell) <= MAX_LABEL_CHARS and TOTAL.fullmatch(cell) is not None


def starts_like_total_label(cell: str) -> bool:
    return BEGINS_AS_TOTAL.match(cell[:MAX_LABEL_CHARS]) is not None


def is_balance_label(cell: str) -> bool:
    return BALANCE.match(cell[:MAX_LABEL_CHARS]) is not None
