"""What `activations` calls, to honour an amount that a message asked for."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Max

from notices.models import REMINDERS, Message, MessageEvent, MessageStatus
from tenants.models import Tenant

ASKING_FOR_MONEY = (*REMINDERS, MessageEvent.PAYMENT_SHORT, MessageEvent.DAYS_LENT)


def last_asked_to_pay(tenant: Tenant, subscriber_ids: Collection[int]) -> dict[int, datetime]:
    """When each was last sent a message that says what to pay. Those who never were are absent."""
    sent = Message.of(tenant).filter(
        subscriber_id__in=subscriber_ids,
        event__in=ASKING_FOR_MONEY,
        status__in=[MessageStatus.SENT, MessageStatus.UNKNOWN],
        ended_at__isnull=False,
    )
    return dict(sent.values_list("subscriber_id").annotate(Max("ended_at")))
