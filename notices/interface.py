"""What `activations` calls, to honour an amount that a message asked for."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Max

from notices.models import MAY_HAVE_ARRIVED, Message
from tenants.models import Tenant


def last_asked_to_pay(tenant: Tenant, subscriber_ids: Collection[int]) -> dict[int, datetime]:
    """When each was last sent a message that says what to pay. Those who never were are absent."""
    sent = Message.of(tenant).filter(
        subscriber_id__in=subscriber_ids,
        to_pay__gt=0,
        status__in=MAY_HAVE_ARRIVED,
        ended_at__isnull=False,
    )
    return dict(sent.values_list("subscriber_id").annotate(Max("ended_at")))
