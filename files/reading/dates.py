"""Dates as people write them. The order of day and month is settled by the whole column."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo

from babel.dates import get_month_names
from django.utils.translation import gettext as _

from files.reading.errors import BadCell, quoted, unreadable
from files.reading.texts import clean_text, normalise_keyword

MAX_CELL_CHARS = 80
YEARS = range(1970, 3000)
SERIALS = range(30_000, 100_000)  # days since 1900 as spreadsheets count them: 1982 to 2173
SERIAL_EPOCH = date(1899, 12, 30)
MONTH_LANGUAGES = ("en", "fr", "es", "pt", "de")
# Only abbreviations that have one meaning. CST, IST and BST each have several.
ZONE_HOURS = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WAT": 1, "CET": 1, "CEST": 2, "CAT": 2, "SAST": 2, "EAT": 3},
    **{"EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8},
}

CLOCK = re.compile(
    r"(?:^|T|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\b\.?)? ?(.*)",
    re.IGNORECASE,
)
OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(\d\d?):?([0-5]\d)?")
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
PIECE = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d_]+)")


@dataclass(frozen=True, slots=True)
class CellPeriod:
    """The time that a cell names: a whole day, or an instant, which ends where it starts."""

    start: datetime
    end: datetime


class DateReader:
    """Reads the cells of a date column, having seen them all."""

    def __init__(
        self, cells: Iterable[tuple[int, str]], zone: tzinfo, order: str, usual_order: str = ""
    ) -> None:
        """`order` is binding. `usual_order` counts only if the cells could be read either way."""
        self.zone = zone
        self.order = order or _detect_date_order(
            cells, usual_order
        )  # empty if no cell depends on it

    def read(self, cell: str, *, clock: str = "", zone: str = "") -> CellPeriod | None:
        """`clock` and `zone` come from other columns, and count unless the cell has its own."""
        text = _normalise_cell(cell)
        if text in ("", "-") or text.startswith("0000-00-00"):  # MySQL's "no date"
            return None
        day_text, found = _split(text)
        day = _day(day_text, self.order)
        if day is None:
            raise BadCell(_("%(cell)s is not a date"))
        if day.year not in YEARS:
            message = _("%(cell)s is not between the years %(first)d and %(last)d")
            raise BadCell(message, first=YEARS[0], last=YEARS[-1])
        found = found or CLOCK.search(_normalise_cell(clock))
        if found is None:
            start = datetime.combine(day, time.min, self.zone)
            return CellPeriod(start.astimezone(UTC), (start + timedelta(days=1)).astimezone(UTC))
        moment = datetime.combine(day, _time(found), self.zone)
        if name := found[5] or _normalise_cell(zone):
            moment = _in_zone(moment, name)
        return CellPeriod(moment.astimezone(UTC), moment.astimezone(UTC))


def could_be_a_date(cell: str) -> bool:
    try:
        text = _split(_normalise_cell(cell))[0]
    except BadCell:
        return False
    return bool(_day(text, "dmy") or _day(text, "mdy"))


def _normalise_cell(cell: str) -> str:
    return unicodedata.normalize("NFKC", clean_text(cell))


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    """Cut a cell into its day and its time, having spelled out the forms that are one number."""
    if len(text) > MAX_CELL_CHARS:
        return "", None
    if match := re.fullmatch(r"(2\d{3})(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d))?", text):
        text = "-".join(match.groups()[:3]) + (
            " " + ":".join(match.groups()[3:]) if match[4] else ""
        )
    elif re.fullmatch(r"[1-4]\d{9}", text):
        text = datetime.fromtimestamp(int(text), UTC).isoformat()
    elif (match := re.fullmatch(r"(\d{5})(?:[.,](\d+))?", text)) and int(match[1]) in SERIALS:
        seconds = round(float(f"0.{match[2] or 0}") * 86_400)
        moment = datetime.combine(SERIAL_EPOCH, time.min) + timedelta(int(match[1]), seconds)
        text = moment.isoformat() if seconds else moment.date().isoformat()
    clock = CLOCK.search(text)
    return (text[: clock.start()] if clock else text), clock


@lru_cache(maxsize=4096)
def _day(text: str, order: str) -> date | None:
    pieces = PIECE.findall(WEEKDAY.sub("", text))
    numbers = [number for number, _name in pieces if number]
    names = [normalise_keyword(name) for _number, name in pieces if name]
    if len(pieces) != 3 or len(names) > 1:
        return None
    if names:
        month = str(_months().get(names[0], 0))
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    elif len(numbers[0]) == 4:
        year, month, day = numbers
    elif order == "dmy":
        day, month, year = numbers
    else:
        month, day, year = numbers
    if len(year) not in (2, 4):
        return None
    try:
        return date(int(year) + (2000 if len(year) == 2 else 0), int(month), int(day))
    except (ValueError, OverflowError):
        return None


@cache
def _months() -> dict[str, int]:
    return {
        normalise_keyword(name): number
        for language in MONTH_LANGUAGES
        for names in (get_month_names(width, locale=language) for width in ("wide", "abbreviated"))
        for number, name in names.items()
    }


def _time(clock: re.Match[str]) -> time:
    hour = int(clock[1])
    if clock[4] and hour <= 12:
        hour = hour % 12 + (12 if clock[4].lower() == "p" else 0)
    try:
        return time(hour, int(clock[2]), int(clock[3] or 0))
    except ValueError:
        raise BadCell(_("%(cell)s has no such time of day")) from None


def _in_zone(moment: datetime, name: str) -> datetime:
    """Read the clock of `moment` as that of the zone called `name`."""
    if name.upper() == moment.tzname():
        return moment
    if name.upper() in ZONE_HOURS:
        return moment.replace(tzinfo=timezone(timedelta(hours=ZONE_HOURS[name.upper()])))
    with suppress(KeyError, ValueError, OSError):
        if match := OFFSET.fullmatch(name.upper()):
            offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
            return moment.replace(tzinfo=timezone(-offset if match[1] == "-" else offset))
        return moment.replace(tzinfo=ZoneInfo(name))
    message = _("%(cell)s has the unknown time zone %(zone)s; write an offset, such as +03:00")
    raise BadCell(message, zone=quoted(name))


def _detect_date_order(cells: Iterable[tuple[int, str]], usual_order: str) -> str:
    evidence: dict[str, dict[str, object]] = {}
    ambiguity = ""
    for line, cell in cells:
        try:
            text = _split(_normalise_cell(cell))[0]
        except BadCell:
            continue
        dmy, mdy = _day(text, "dmy"), _day(text, "mdy")
        if dmy == mdy:
            continue
        where = {"line": line, "cell": quoted(cell)}
        if not (dmy and mdy):
            evidence.setdefault("dmy" if dmy else "mdy", where)
        elif not ambiguity:
            ambiguity = _(
                "Line %(line)d has %(cell)s, which could be %(first)s or %(second)s, "
                "so day and month cannot be told apart."
            ) % {**where, "first": dmy, "second": mdy}
    if len(evidence) == 2:
        first, second = (_("line %(line)d has %(cell)s") % where for where in evidence.values())
        ambiguity = _(
            "The dates mix two orders: %(first)s and %(second)s, "
            "so day and month cannot be told apart."
        )
        ambiguity %= {"first": first, "second": second}
    elif evidence or usual_order or not ambiguity:
        return next(iter(evidence), usual_order)
    option = _("--date-order dmy or --date-order mdy")
    raise unreadable(ambiguity, "date_order_ambiguous", option=option)
