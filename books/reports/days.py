"""Totals by day. The worker stores those of past days, so that a report reads few lines."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta

from books.calendar import DAY, Calendar, last_day_of_month
from books.chain import lock_chain, unchained_lines
from books.models import ClosedDay, Link
from books.reports.deferred import deferred_by_plan
from books.reports.periods import BEGINNING, ReportPeriod
from books.reports.totals import Totals, add_up, next_booking_time
from books.seals import last_position
from books.snapshots import reading_snapshot
from core import clock
from core.db import write_transaction
from tenants.models import Tenant

GRACE = timedelta(minutes=30)  # for transactions that began before midnight, and clocks that differ


def daily_totals(period: ReportPeriod) -> Iterator[tuple[date, Totals]]:
    """Oldest first. Days on which nothing was booked may be left out."""
    tenant, calendar = period.tenant, period.calendar
    kept = ClosedDay.of(tenant).filter(ends_at__gt=period.start, ends_at__lte=period.end)
    reached = period.start
    for closed in kept.order_by("day").defer("deferred").iterator(chunk_size=100):
        if (start := calendar.start_of(closed.day)) >= reached:
            yield from _computed_totals(tenant, calendar, reached, start)
            yield closed.day, Totals.from_json(closed.totals)
            reached = closed.ends_at
    yield from _computed_totals(tenant, calendar, reached, period.end)


def _computed_totals(
    tenant: Tenant, calendar: Calendar, start: datetime, end: datetime
) -> Iterator[tuple[date, Totals]]:
    while start < end and (booked_at := next_booking_time(tenant, start)) and booked_at < end:
        day = calendar.day_of(booked_at)
        start = min(calendar.end_of(day), end)
        yield day, add_up(tenant, booked_at, start, day_start=calendar.start_of(day))


def deferred_at(tenant: Tenant, instant: datetime) -> dict[int, int]:
    """The deferred revenue at an instant, by plan id."""
    if instant == BEGINNING:
        return {}
    kept = ClosedDay.of(tenant).filter(ends_at=instant, deferred__isnull=False)
    for pairs in kept.values_list("deferred", flat=True):
        return dict(pairs or [])
    return deferred_by_plan(tenant, instant)


def compute_closed_day(tenant: Tenant, calendar: Calendar, day: date) -> ClosedDay:
    """A day's totals, added up from the journal now, as an unsaved `ClosedDay`."""
    start, end = calendar.start_of(day), calendar.end_of(day)
    totals = add_up(tenant, start, end, day_start=start)
    closed = ClosedDay(tenant=tenant, day=day, ends_at=end, totals=totals.as_json())
    if day == last_day_of_month(day):
        closed.deferred = sorted(deferred_by_plan(tenant, end).items())
    return closed


def close_next_day(tenant: Tenant) -> bool:
    """Store the totals of the first past day that has none. Returns whether there was work."""
    calendar, now = Calendar.of(tenant), clock.now()
    last = ClosedDay.of(tenant).order_by("-day").only("day", "ends_at").first()
    if last and last.ends_at > now:  # the clock was ahead, and has come back
        with write_transaction():
            ClosedDay.of(tenant).filter(ends_at__gt=now).delete()
        return True
    first_booked_at = last.ends_at if last else next_booking_time(tenant, BEGINNING)
    if first_booked_at is None:
        return False
    day = last.day + DAY if last else calendar.day_of(first_booked_at)
    end = calendar.end_of(day)
    if now < end + GRACE:
        return False
    with reading_snapshot():
        # Chaining a line deletes its day's stored totals, so the day must be fully chained first.
        if unchained_lines(tenant).filter(created_at__lt=end).exists():
            return False
        seen = last_position(tenant)
        closed = compute_closed_day(tenant, calendar, day)
    with write_transaction():
        lock_chain(tenant)
        if not Link.of(tenant).filter(position__gt=seen, line__created_at__lt=end).exists():
            ClosedDay.unscoped.bulk_create([closed], ignore_conflicts=True)
    return True
