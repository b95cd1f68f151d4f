"""Time on the tenant's calendar."""

from calendar import monthrange
from datetime import UTC, datetime, timedelta, tzinfo

from activations.models import Unit


def later(start: datetime, count: int, unit: str, zone: tzinfo) -> datetime:
    """`count` units after `start`. Hours are exact; days and months keep the local time of day."""
    if unit == Unit.HOURS:
        return start.astimezone(UTC) + timedelta(hours=count)
    local = start.astimezone(zone)
    if unit == Unit.DAYS:
        return (local + timedelta(days=count)).astimezone(UTC)
    year, month = divmod(local.year * 12 + local.month - 1 + count, 12)
    day = min(local.day, monthrange(year, month + 1)[1])
    return local.replace(year=year, month=month + 1, day=day).astimezone(UTC)
