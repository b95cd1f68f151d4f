"""Reads of the outbox, its channels and the quiet hours."""

from datetime import UTC, datetime, time, timedelta

from django.db.models import QuerySet

from core.sql import compiled
from notices.models import Message, MessageChannel, MessageStatus, Wording
from tenants.actors import Actor
from tenants.models import Tenant

# An attempt takes some seconds, so none begins in the last minute before the quiet hours.
QUIET_MARGIN = timedelta(minutes=1)


def listed_messages(actor: Actor) -> QuerySet[Message]:
    return Message.visible_to(actor).exclude(status=MessageStatus.SKIPPED)


def channels_in_use(tenant: Tenant) -> dict[str, MessageChannel]:
    """The newest enabled channel of each kind."""
    return {channel.kind: channel for channel in _enabled_channels(tenant)}


@compiled
def _enabled_channels(tenant: Tenant) -> QuerySet[MessageChannel]:
    return MessageChannel.of(tenant).filter(enabled=True).order_by("id")


def newest_wording(tenant: Tenant) -> Wording | None:
    return Wording.of(tenant).exclude(text="").order_by("id").last()


def outside_quiet_hours(tenant: Tenant, instant: datetime) -> datetime:
    """`instant` or, if it falls in the tenant's quiet hours, their end."""
    start, end = tenant.quiet_from_hour, tenant.quiet_until_hour
    for moment in (instant, instant + QUIET_MARGIN):
        local = moment.astimezone(tenant.zone)
        if (local.hour - start) % 24 < (end - start) % 24:
            day = local.date() + timedelta(days=local.hour >= end)
            return datetime.combine(day, time(end), tenant.zone).astimezone(UTC)
    return instant
