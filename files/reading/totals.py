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
BALANCE = re.compile(
    r"\W*(?:(?:opening|closing|starting|beginning|ending) balance"
    r"|balance (?:[bc]/?f|brought|carried|at)\b)",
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
