"""What the rows around a statement's table say of all of it: its currency and its days."""

import calendar
import re
from collections.abc import Iterator
from datetime import date
from itertools import pairwise, product

from babel import Locale

from core.money import Currency
from files.reading.amounts import is_currency_code
from files.reading.dates import possible_days
from files.reading.texts import display_text

# A currency code in a title. Three capitals before another word are taken for part of a name.
TITLE_CODE = re.compile(r"\b[A-Z]{3}\b(?:(?!\s*[^\W\d])|(?=\s(?i:account|statement|konto)))")
TITLE_CURRENCY = re.compile(r"(?i)\b(?:currency|amounts in|devise|moneda|moeda|währung)[\s:]+(.+)")

MAX_TITLE_CHARS = 300
MAX_PERIOD_DAYS = 400  # two dates further apart are not taken for a statement's ends
_MONTH = r"[^\W\d_]{3,}\.?"
DAY = re.compile(
    r"(?<!\d)(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|20\d{6}"
    rf"|\d\d?(?:st|nd|rd|th|er)?[-/. ]*(?:de )?{_MONTH}[-/, ]*(?:de )?(?:\d{{4}}|(?<=-)\d\d)"
    rf"|\b{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}})(?!\d)"
)
# "November 2031", "1-30 November 2031" and "1 November to 30 November 2031".
DAYS_OF_MONTH = re.compile(
    rf"(?:\b(\d\d?)\.?(?: ({_MONTH}))?(?: ?[-–] ?| \w{{1,5}} )(\d\d?)\.? |(?<![\d.] ))"
    rf"\b({_MONTH}) (?:de )?(\d{{4}})\b"
)
START_LABEL = re.compile(r"(?i)\b(from|start|du|von|desde|van|kuanzia)\b")
END_LABEL = re.compile(r"(?i)\b(to|end|until|au|bis|hasta|tot|hadi)\b")


def stated_period(rows: list[list[str]], order: str, days: list[date]) -> list[date]:
    """The ends of the shortest period that these rows name, and that holds all of `days`."""
    texts = [display_text(" ".join(cells))[:MAX_TITLE_CHARS] for cells in rows]
    periods = [
        (last - first, first, last)
        for first, last in _periods(texts, order)
        if 0 <= (last - first).days <= MAX_PERIOD_DAYS and all(first <= d <= last for d in days)
    ]
    return list(min(periods)[1:]) if periods else []


def days_in(text: str, order: str) -> list[set[date]]:
    """For each date in a text, the days that it may mean."""
    return [
        days
        for found in DAY.findall(text[:MAX_TITLE_CHARS])
        if (days := possible_days(found, order))
    ]


def _periods(texts: list[str], order: str) -> Iterator[tuple[date, date]]:
    for one_order in [order] if order else ["dmy", "mdy"]:
        dated = [(text, days_in(text, one_order)) for text in texts]
        for _text, found in dated:
            for firsts, lasts in pairwise(found):
                yield from product(firsts, lasts)
        for (above, starts), (below, ends) in pairwise(dated):
            if starts and ends and START_LABEL.search(above) and END_LABEL.search(below):
                yield from product(starts[0], ends[0])
    for text in texts:
        for first_day, first_month, last_day, month, year in DAYS_OF_MONTH.findall(text):
            for first in possible_days(f"{first_day or 1} {first_month or month} {year}"):
                last_day = last_day or calendar.monthrange(first.year, first.month)[1]
                yield from product([first], possible_days(f"{last_day} {month} {year}"))


def stated_currency(titles: list[list[str]], own: Currency) -> str:
    """The currency that the rows above the table name. If they name several, a foreign one."""
    for cells in titles:
        if match := re.search(r"\b(?i:currency|amounts in)\W+([A-Z]{3})\b", " ".join(cells)):
            return match[1]
        if match := TITLE_CURRENCY.search(" ".join(cells).strip()):
            said = match[1].upper()
            for code, name in Locale("en").currencies.items():
                if said in (code, name.upper(), f"{name.upper()}S"):
                    return str(code)
            if re.fullmatch("[$£¥฿₠-₿]", said):
                return said
    codes = (code for cells in titles for cell in cells for code in TITLE_CODE.findall(cell))
    # ALL is the Albanian lek, but far more often a report's filter.
    return next((c for c in codes if c not in ("ALL", own.code) and is_currency_code(c)), "")
