"""What checkouts do when a tenant is resumed from a backup."""

from typing import Any

from django.db.models import F
from django.dispatch import receiver

from core.signals import series_opened
from payments.providers.models import Checkout, CheckoutStatus
from tenants.models import Tenant


@receiver(series_opened)
def mark_unsent_checkouts_as_sent(tenant: Tenant, **_signal: Any) -> None:
    """A checkout that was unsent in a backup may have been sent after it."""
    unsent = Checkout.of(tenant).filter(status=CheckoutStatus.PENDING, sent_at=None)
    unsent.update(sent_at=F("created_at"))
