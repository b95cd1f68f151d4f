"""The stretch of time that a report covers."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from django.utils.translation import gettext as _

from books.calendar import Calendar
from core import clock
from core.errors import Invalid
from tenants.models import Tenant

MAX_YEARS = 25
BEGINNING = datetime(1800, 1, 1, tzinfo=UTC)  # before any date that a caller can give


@dataclass(frozen=True, slots=True)
class ReportPeriod:
    """From `start` up to, but not including, `end`."""

    tenant: Tenant
    calendar: Calendar
    start: datetime
    end: datetime

    @classmethod
    def of(
        cls, tenant: Tenant, first: date | datetime | None, last: date | datetime | None
    ) -> "ReportPeriod":
        """Both ends are included. By default they are the beginning of the books, and today."""
        calendar = Calendar.of(tenant)
        last = last or calendar.today()
        end = last + timedelta.resolution if isinstance(last, datetime) else calendar.end_of(last)
        if first is None:
            return cls(tenant, calendar, BEGINNING, end)
        start = first if isinstance(first, datetime) else calendar.start_of(first)
        if end <= start:
            raise Invalid.field("to", _("The period ends before it starts."), "period_backwards")
        return cls(tenant, calendar, start, end)

    def check_length(self) -> None:
        since = clock.now() if self.start == BEGINNING else self.start
        if (self.end - since).days > MAX_YEARS * 366:
            message = _("A report covers at most %(years)d years.") % {"years": MAX_YEARS}
            raise Invalid.field("to", message, "period_too_long")

    @property
    def first_day(self) -> date | None:
        return None if self.start == BEGINNING else self.calendar.day_of(self.start)

    @property
    def last_day(self) -> date:
        return self.calendar.day_of(self.end - timedelta.resolution)

    def before(self) -> "ReportPeriod":
        """Everything that came before this period."""
        return ReportPeriod(self.tenant, self.calendar, BEGINNING, self.start)
