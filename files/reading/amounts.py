"""Amounts as people write them. The decimal mark is settled by the whole column."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from babel import Locale, UnknownLocaleError, numbers
from babel.core import get_global
from django.utils.translation import gettext as _

from core.money import Currency
from files.reading.cells import NumberCell
from files.reading.errors import BadCell, quoted, unreadable
from files.reading.texts import clean_text

MAX_CELL_CHARS = 60
MARKS = str.maketrans("−–’٫٬", "--'.'")
PARTS = re.compile(r"(\D*?)([.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?(?:0?\d|10))?)(\D*)")
NUMBER = {
    # Groups are of three digits, or of two before the last as in India: 12,34,567.
    mark: re.compile(
        rf"(?P<whole>\d*|(?!0)\d{{1,3}}(?P<gap>[{other}' ])(?:\d{{2,3}}(?P=gap))*\d{{3}})"
        rf"(?:[{mark}](?P<fraction>\d+))?(?P<power>[eE].+)?"
    )
    for mark, other in (".,", ",.")
}
SIGN = re.compile(r"[-+()]|\b(?:CR|DR)\b\.?", re.IGNORECASE)
NEGATIVE = {"-", "()", "DR"}
POSITIVE = {"", "+", "CR"}
SIGN_LETTERS = {"C": "CR", "D": "DR", "H": "CR", "S": "DR"}  # the last two are German


@dataclass(frozen=True, slots=True)
class Amount:
    value: Decimal
    currency: str  # the code or symbol beside the number, if it is not the tenant's own


class AmountReader:
    """Reads the cells of a file's money columns, having seen them all."""

    def __init__(self, cells: Iterable[tuple[int, str]], currency: Currency, mark: str) -> None:
        self.currency = currency
        self.mark = mark or _detect_decimal_mark(cells)  # empty if no cell shows it

    def read(self, cell: str, *, foreign: bool = False) -> Amount | None:
        """Return None for a cell that is empty, or holds the dash that accountants put for nil."""
        text = _normalise_cell(cell)
        if text in ("", "-", "—"):
            return None
        parts = _split(text)
        if parts is None:
            raise BadCell(_("%(cell)s is not a number"))
        before, digits, after = parts
        sign = "".join(SIGN.findall(f"{before} {after}")).upper().rstrip(".")
        unit = SIGN.sub("", f"{before} {after}").strip()
        currency = foreign_currency(unit, self.currency)
        if currency in SIGN_LETTERS and not (sign or before):
            sign, currency = SIGN_LETTERS[currency], ""
        if sign not in NEGATIVE | POSITIVE or (currency and not _is_currency(currency)):
            raise BadCell(_("%(cell)s is not a number"))
        value = _number(digits, "." if isinstance(cell, NumberCell) else self.mark or ".")
        if value is None:
            message = _("%(cell)s is not a number with %(mark)s as its decimal mark")
            raise BadCell(message, option="--decimal-mark", mark=quoted(self.mark or "."))
        if not (currency or foreign) and value.scaleb(self.currency.exponent) % 1:
            message = _("%(cell)s has more decimals than %(currency)s has")
            raise BadCell(message, currency=self.currency.code)
        return Amount(-value if sign in NEGATIVE else value, currency)


def foreign_currency(unit: str, own: Currency) -> str:
    """Return nothing if `unit` is a way to write the tenant's currency, and otherwise the unit."""
    if is_currency_code(code := unicodedata.normalize("NFKC", unit).upper().removesuffix(".")):
        unit = code
    if not unit or unit.upper() == own.code or _normalise_symbol(unit) in _symbols(own.code):
        return ""
    return unit.upper()


def _normalise_symbol(symbol: str) -> str:
    return (
        _normalise_cell(symbol).casefold().removesuffix(".").removesuffix("s")
    )  # "Kshs." is "Ksh"


@cache
def _symbols(code: str) -> set[str]:
    """The currency's symbols in the countries that use it."""
    symbols = {numbers.get_currency_symbol(code, "en")}
    if "Shilling" in numbers.get_currency_name(code, locale="en"):
        symbols |= {"Sh", f"{code[0]}.Sh"}
    for territory in get_global("all_currencies").get(code, ()):
        for language in get_global("territory_languages").get(territory, {}):
            try:
                symbols.add(numbers.get_currency_symbol(code, Locale(language, territory)))
            except UnknownLocaleError:
                continue
    return set(map(_normalise_symbol, symbols))


def is_currency_code(text: str) -> bool:
    return text in get_global("all_currencies")


def _is_currency(unit: str) -> bool:
    return is_currency_code(unit) or (len(unit) <= 3 and unicodedata.category(unit[-1]) == "Sc")


def _normalise_cell(cell: str) -> str:
    return unicodedata.normalize("NFKC", clean_text(cell)).translate(MARKS)


def _split(text: str) -> tuple[str, str, str] | None:
    """Cut a cell into what comes before the number, the number, and what follows."""
    text = text.removesuffix("/=").removesuffix("/-")  # "500/=" is five hundred, in East Africa
    match = PARTS.fullmatch(text) if len(text) <= MAX_CELL_CHARS else None
    if match is None:
        return None
    before, digits, after = match.groups()
    if before[-1:].isalpha() and digits[0] == ".":  # the point of "Rs.500" ends the symbol
        digits = digits[1:]
    return before, digits, after


def _number(digits: str, mark: str) -> Decimal | None:
    match = NUMBER[mark].fullmatch(digits)
    if match is None or (match["gap"] and match["power"]):
        return None
    whole = re.sub(r"\D", "", match["whole"])
    value = Decimal(f"0{whole}.{match['fraction'] or ''}{match['power'] or ''}")
    return value if value < 10**18 and len(value.as_tuple().digits) <= 28 else None


def _detect_decimal_mark(cells: Iterable[tuple[int, str]]) -> str:
    evidence: dict[str, dict[str, object]] = {}
    ambiguity = ""
    for line, cell in cells:
        try:
            parts = None if isinstance(cell, NumberCell) else _split(_normalise_cell(cell))
        except BadCell:
            continue
        if parts is None:
            continue
        point, comma = _number(parts[1], "."), _number(parts[1], ",")
        if point == comma:
            continue
        where = {"line": line, "cell": quoted(cell)}
        if point is None or comma is None:
            evidence.setdefault("." if comma is None else ",", where)
        elif not ambiguity:
            ambiguity = _(
                "Line %(line)d has %(cell)s, which could be %(first)s or %(second)s, "
                "so the decimal mark cannot be told."
            ) % {**where, "first": point, "second": comma}
    if len(evidence) == 2:
        first, second = (_("line %(line)d has %(cell)s") % where for where in evidence.values())
        ambiguity = _("The amounts mix two decimal marks: %(first)s and %(second)s.")
        ambiguity %= {"first": first, "second": second}
    elif evidence or not ambiguity:
        return next(iter(evidence), "")
    option = _("--decimal-mark . (a point) or --decimal-mark , (a comma)")
    raise unreadable(ambiguity, "decimal_mark_ambiguous", option=option)
