"""What the books do when something happens in another app, inside its transaction."""

from typing import Any

from django.db.models.signals import pre_save
from django.dispatch import receiver

from books.calendar import record_zone_change
from books.feed import start_series
from books.shifts import count_against_closed_shift
from core.signals import series_opened
from tenants.models import Tenant
from wallets.models import Line
from wallets.signals import mistake_posted


@receiver(mistake_posted)
def on_mistake_posted(line: Line, **_signal: Any) -> None:
    count_against_closed_shift(line)


@receiver(series_opened)
def on_series_opened(tenant: Tenant, **_signal: Any) -> None:
    start_series(tenant)


@receiver(pre_save, sender=Tenant)
def on_tenant_saving(
    instance: Tenant, update_fields: frozenset[str] | None, **_signal: Any
) -> None:
    if instance.pk is None or (update_fields is not None and "timezone" not in update_fields):
        return
    is_moving = Tenant.objects.filter(id=instance.pk).exclude(timezone=instance.timezone).exists()
    if is_moving and Line.of(instance).exists():
        record_zone_change(instance)
