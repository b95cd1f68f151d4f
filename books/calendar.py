"""The tenant's days as the books count them. A new time zone applies from the next day on."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from books.models import ZoneChange
from core import clock
from tenants.models import Tenant

DAY = timedelta(days=1)


@dataclass(frozen=True, slots=True)
class Calendar:
    zone: ZoneInfo
    changes: list[ZoneChange]  # oldest first

    @classmethod
    def of(cls, tenant: Tenant) -> "Calendar":
        # Read it again, since the caller's copy of the tenant may be older than the changes.
        timezone = Tenant.objects.values_list("timezone", flat=True).get(id=tenant.id)
        return cls(ZoneInfo(timezone), list(ZoneChange.of(tenant).order_by("id")))

    def start_of(self, day: date) -> datetime:
        later = (ZoneInfo(change.timezone) for change in self.changes if day <= change.last_day)
        midnight = clock.start_of(day, next(later, self.zone))
        # After a move to the east, the new zone's midnight may have passed before the change.
        earlier = (change.changed_at for change in self.changes if change.last_day < day)
        return max([midnight, *earlier])

    def end_of(self, day: date) -> datetime:
        """The first instant after `day`."""
        return self.start_of(day + DAY)

    def day_of(self, instant: datetime) -> date:
        day = instant.astimezone(self.zone).date()
        while instant < self.start_of(day):
            day -= DAY
        while instant >= self.end_of(day):
            day += DAY
        return day

    def today(self) -> date:
        return self.day_of(clock.now())


def record_zone_change(tenant: Tenant) -> None:
    """Just before the tenant's time zone changes: remember the zone that it leaves.

    It runs in the caller's transaction.
    """
    calendar, now = Calendar.of(tenant), clock.now()
    ZoneChange.unscoped.create(
        tenant=tenant, timezone=calendar.zone.key, last_day=calendar.day_of(now), changed_at=now
    )


def last_day_of_month(day: date) -> date:
    return (day.replace(day=1) + 31 * DAY).replace(day=1) - DAY
