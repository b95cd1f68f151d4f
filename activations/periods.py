"""The arithmetic of periods. It reads no database and no clock.

The offer on screen, the sale, the worker and `reconcile` all take their dates from here. Instants
go in with a time zone and come out in UTC. A period includes its start and excludes its end.
"""

from calendar import monthrange
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from fractions import Fraction
from math import floor
from zoneinfo import ZoneInfo

SECOND, DAY = timedelta(seconds=1), timedelta(days=1)
MOST_KEPT_DAY_FOR_DAY = 31 * DAY
NOMINAL_LENGTHS = {
    "minutes": timedelta(minutes=1),
    "hours": timedelta(hours=1),
    "days": DAY,
    "months": 30 * DAY,
}


def add_duration(start: datetime, count: int, unit: str, zone: tzinfo) -> datetime:
    """`count` units after `start`.

    Minutes and hours are exact. Days and months keep the local time of day, and the end of a day
    stays the end of a day.
    """
    if unit in ("minutes", "hours") or not count:
        return start.astimezone(UTC) + count * NOMINAL_LENGTHS[unit]
    local = start.astimezone(zone)
    day, starts_the_day = local.date(), _starts_a_day(start, zone)
    if unit == "days":
        day += count * DAY
    elif starts_the_day and day.day != 1:
        # This is the end of the day before, and that is the day to keep: the end of 30 January
        # goes to the end of 28 February. The end of a month always goes to the end of a month.
        day = _months_after(day - DAY, count) + DAY
    else:
        day = _months_after(day, count)
    return datetime.combine(day, time.min if starts_the_day else local.time(), zone).astimezone(UTC)


def _starts_a_day(instant: datetime, zone: tzinfo) -> bool:
    """Where the clocks go forward at midnight, a day starts at 01:00."""
    day_before = (instant.astimezone(UTC) - timedelta.resolution).astimezone(zone).date()
    return day_before != instant.astimezone(zone).date()


def _months_after(day: date, count: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


@dataclass(frozen=True, slots=True)
class Run:
    """Periods of one plan, bought back to back.

    Each end is counted from the start of the run and in the time zone that it began in. That is
    what takes 31 January to 28 February, and then on to 31 March.
    """

    counted_from: datetime
    periods: int
    duration: int
    unit: str
    timezone: str

    @property
    def end(self) -> datetime:
        zone = ZoneInfo(self.timezone)
        return add_duration(self.counted_from, self.periods * self.duration, self.unit, zone)

    def continued(self, expires_at: datetime) -> "Run":
        """One period more. If a gift has moved the expiry past the run's end, count from there."""
        if self.end < expires_at:
            return replace(self, counted_from=expires_at, periods=1)
        return replace(self, periods=self.periods + 1)


@dataclass(frozen=True, slots=True, order=True)
class Span:
    start: datetime
    end: datetime

    @property
    def length(self) -> timedelta:
        return max(self.end - self.start, timedelta(0))

    def within(self, other: "Span") -> "Span":
        return Span(max(self.start, other.start), min(self.end, other.end))

    def moved_to(self, start: datetime, zone: tzinfo) -> "Span":
        """The same length from `start`. Whole days stay whole days when the clocks change."""
        days = round(self.length / DAY)
        if days and add_duration(self.start, days, "days", zone) == self.end:
            return Span(start, add_duration(start, days, "days", zone))
        return Span(start, start + self.length)


def total_length(spans: Iterable[Span]) -> timedelta:
    """How much time the spans cover, counting shared time once."""
    total, reached = timedelta(0), datetime.min.replace(tzinfo=UTC)
    for span in sorted(span for span in spans if span.length):
        total += Span(max(span.start, reached), span.end).length
        reached = max(reached, span.end)
    return total


def time_share_left(sold: Span, now: datetime) -> Fraction:
    left = Span(max(sold.start, now), sold.end).length
    tick = timedelta.resolution
    return Fraction(left // tick, sold.length // tick) if left else Fraction(0)


def allowance_share_left(own: int | None, total_after: int | None, used: int) -> Fraction:
    """The share that is left of one period's `own` data or online time. None is unlimited.

    Use counts against the oldest period first. So a period's part of the allowance is the last
    `own` of `total_after`, which is the allowance as it stood when the period had been added.
    """
    if own is None or total_after is None:
        return Fraction(1)
    return Fraction(min(max(total_after - used, 0), own), own)


def unused_value(price: int, *shares_left: Fraction) -> int:
    """What a period is still worth: its price times the least share left, rounded down."""
    return floor(price * min(shares_left))


@dataclass(frozen=True, slots=True)
class Move:
    """A pause moves all that lies after `at` ahead by its length. An early end moves it back."""

    at: datetime
    by: timedelta


def moved(instant: datetime, moves: Iterable[Move]) -> datetime:
    """Where an instant lies after these moves, which are in the order that they were made."""
    for move in moves:
        if instant > move.at:
            instant += move.by
    return instant


def paused_spans(moves: Iterable[Move]) -> list[Span]:
    spans = []
    for move in moves:
        if move.by > timedelta(0):
            spans.append(Span(move.at, move.at + move.by))
        else:
            spans[-1] = Span(spans[-1].start, move.at)
    return spans


def share_of(allowance: int | None, time: timedelta, period: timedelta) -> int | None:
    """The part of a period's data or online time that goes with `time`. None is unlimited."""
    if allowance is None:
        return None
    return max(allowance * (time // SECOND) // (period // SECOND), 1)


def given_time_kept(given: timedelta, new_period: timedelta, worth: Fraction) -> timedelta:
    """How much time that was given on one plan goes over to another.

    `worth` is the old plan's price for a day, divided by the new one's. Up to one period goes over
    day for day. More goes over only at its worth, or a long gift would make any plan free.
    """
    at_its_worth = floor(given // SECOND * worth) * SECOND
    return min(given, max(min(new_period, MOST_KEPT_DAY_FOR_DAY), at_its_worth))
