"""Dates as people write them. The order of day and month is settled by the whole column."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from files.reading.errors import BadCell, quoted, unreadable
from files.reading.months import FILLERS, is_weekday, month_by_language, settle_months, word_key
from files.reading.texts import clean_text

MAX_CELL_CHARS = 80
YEARS = range(1970, 3000)
SERIALS = range(30_000, 100_000)  # days since 1900 as spreadsheets count them: 1982 to 2173
SERIAL_EPOCH = date(1899, 12, 30)
# Only abbreviations that have one meaning. CST, IST and BST each have several.
ZONE_HOURS = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "WAT": 1, "CET": 1, "CEST": 2, "CAT": 2, "SAST": 2, "EAT": 3},
    **{"EDT": -4, "EST": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8},
}

CLOCK = re.compile(
    r"(?:^|T|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.? ?m\b\.?)? ?(.*)",
    re.IGNORECASE,
)
OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+])(\d\d?):?([0-5]\d)?")
# A time such as 18.30 or 18h30, after a year.
DOTTED_CLOCK = re.compile(r"(?<=\d{4})(,? (?:\w+\.? )?\d\d?)[.h](\d\d)(?:\.(\d\d))?$")
WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", re.IGNORECASE)
WORD = r"[^\W\d_][^\s\d!-@\[-`{-~]*"  # it runs to a space, a digit or ASCII punctuation
PIECE = re.compile(rf"(\d+)|({WORD})")


@dataclass(frozen=True, slots=True)
class CellPeriod:
    """The time that a cell names: a whole day, or an instant, which ends where it starts."""

    start: datetime
    end: datetime


class DateReader:
    """Reads the cells of a date column, having seen them all."""

    def __init__(
        self,
        cells: Iterable[tuple[int, str]],
        zone: tzinfo,
        order: str,
        usual_order: str = "",
        *,
        language: str = "",
    ) -> None:
        """`order` is binding. `usual_order` counts only if the cells could be read either way."""
        self.zone = zone
        days = _distinct_days(cells)
        named = {_parts(text)[1]: where for text, where in reversed(days.items())}
        self.months = settle_months(named, language.strip().lower())
        # It is empty if no cell depends on it.
        self.order = order or _detect_date_order(days, usual_order)

    def read(self, cell: str, *, clock: str = "", zone: str = "") -> CellPeriod | None:
        """`clock` and `zone` come from other columns, and count unless the cell has its own."""
        text = _normalise_cell(cell)
        if text in ("", "-") or text.startswith("0000-00-00"):  # MySQL's "no date"
            return None
        day_text, found = _split(text)
        day = _day(day_text, self.order, self.months.get(_parts(day_text)[1], 0))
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
    return bool(possible_days(cell))


def possible_days(cell: str, order: str = "") -> set[date]:
    """Every day that a cell may mean, where no column settles it."""
    try:
        text = _split(_normalise_cell(cell))[0]
    except BadCell:
        return set()
    months = set(month_by_language(_parts(text)[1]).values()) or {0}
    orders = [order] if order else ["dmy", "mdy"]
    return {day for one in orders for month in months if (day := _day(text, one, month))}


def _normalise_cell(cell: str) -> str:
    return unicodedata.normalize("NFKC", clean_text(cell))


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    """Cut a cell into its day and its time, having spelled out the forms that are one number."""
    if len(text) > MAX_CELL_CHARS:
        return "", None
    text = DOTTED_CLOCK.sub(lambda m: f"{m[1]}:{m[2]}:{m[3] or '00'}", text.removesuffix(" Uhr"))
    if match := re.fullmatch(r"(\d\d)(\d\d)(20\d\d)", text):  # no month is 20
        text = "/".join(match.groups())
    elif match := re.fullmatch(r"(2\d{3})(\d\d)(\d\d)(?:T?(\d\d)(\d\d)(\d\d))?", text):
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
def _parts(text: str) -> tuple[tuple[str, ...], str]:
    """A day's three numbers, or its two and the name of its month. Otherwise nothing."""
    pieces = PIECE.findall(WEEKDAY.sub("", text))
    numbers = tuple(number for number, _word in pieces if number)
    words = [key for _number, word in pieces if word and (key := word_key(word)) not in FILLERS]
    if len(numbers) not in (2, 3):
        return (), ""
    if pieces[0][1] and len(words) + len(numbers) > 3 and is_weekday(words[0]):
        del words[0]
    return (numbers, "".join(words)) if bool(words) == (len(numbers) == 2) else ((), "")


@lru_cache(maxsize=4096)
def _day(text: str, order: str, named_month: int = 0) -> date | None:
    numbers, name = _parts(text)
    if not numbers:
        return None
    if name:
        month = str(named_month)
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


def _distinct_days(cells: Iterable[tuple[int, str]]) -> dict[str, tuple[int, str]]:
    """Each way that the column writes a day, with the first line and cell that have it."""
    days: dict[str, tuple[int, str]] = {}
    for line, cell in cells:
        with suppress(BadCell):
            days.setdefault(_split(_normalise_cell(cell))[0], (line, cell))
    return days


def _detect_date_order(days: Mapping[str, tuple[int, str]], usual_order: str) -> str:
    evidence: dict[str, dict[str, object]] = {}
    ambiguity = ""
    for text, (line, cell) in days.items():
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
