"""Reads of the outbox, and of who is due a reminder."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

from django.db.models import BigIntegerField, F, Q, QuerySet, Value

from activations.models import Plan, Subscription
from activations.outlook import can_auto_renew
from core import clock
from core.sql import compiled
from notices.models import Message, MessageChannel, MessageEvent, MessageStatus, Wording
from tenants.actors import Actor
from tenants.models import Tenant

WARNING_AHEAD = timedelta(days=3)
MIN_PLAN_LENGTH_FOR_WARNING = timedelta(days=7)
MAX_EXPIRY_AGE = timedelta(days=2)
LOW_DATA_PERCENT = 90
# An attempt takes some seconds, so none begins in the last minute before the quiet hours.
QUIET_MARGIN = timedelta(minutes=1)

# The columns that a reminder is addressed and rendered from.
_REMINDER_COLUMNS = (
    *("expires_at", "quota_bytes", "used_bytes", "subscriber__wallet__balance"),
    *(f"subscriber__{name}" for name in ("username", "full_name", "phone", "email", "language")),
    *("plan__name", "plan__price", "renewal_plan__price"),
)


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


def needing_reminder(tenant: Tenant, event: str) -> QuerySet[Any]:
    """The subscriptions of which this reminder is true now, whether or not it was sent.

    `about_time` and `about_number` name the occasion: a subscriber is reminded once of each.
    """
    now = clock.now()
    rows = Subscription.of(tenant).filter(
        subscriber__enabled=True, subscriber__reminders=True, subscriber__walk_in=False
    )
    rows = rows.select_related("subscriber__wallet", "plan", "renewal_plan").only(
        *_REMINDER_COLUMNS
    )
    if event == MessageEvent.DATA_LOW:
        low = Q(
            used_bytes__gte=F("quota_bytes") - F("quota_bytes") * (100 - LOW_DATA_PERCENT) / 100
        )
        rows = rows.filter(low, expires_at__gt=now)
        return rows.annotate(about_time=F("started_at"), about_number=F("quota_bytes"))
    if event == MessageEvent.EXPIRING:
        plans = Plan.of(tenant).only("duration", "duration_unit")
        long = [plan.id for plan in plans if plan.nominal_length >= MIN_PLAN_LENGTH_FOR_WARNING]
        rows = rows.filter(plan__in=long, expires_at__gt=now, expires_at__lte=now + WARNING_AHEAD)
    else:
        # A plan that was imported after its end gets no reminder.
        rows = rows.filter(expires_at__range=(now - MAX_EXPIRY_AGE, now))
        rows = rows.filter(activation__created_at__lt=F("expires_at"))
    return rows.exclude(can_auto_renew()).annotate(
        about_time=F("expires_at"), about_number=Value(0, BigIntegerField())
    )


def outside_quiet_hours(tenant: Tenant, instant: datetime) -> datetime:
    """`instant` or, if it falls in the tenant's quiet hours, their end."""
    start, end = tenant.quiet_from_hour, tenant.quiet_until_hour
    for moment in (instant, instant + QUIET_MARGIN):
        local = moment.astimezone(tenant.zone)
        if (local.hour - start) % 24 < (end - start) % 24:
            day = local.date() + timedelta(days=local.hour >= end)
            return datetime.combine(day, time(end), tenant.zone).astimezone(UTC)
    return instant
