from typing import Any

from django.db import migrations
from django.db.models import F, Min, Q


def fill_in_drawers(apps: Any, _schema_editor: Any) -> None:
    """Until now, a manager could close only their own drawer."""
    apps.get_model("books", "Shift")._base_manager.update(drawer=F("actor"))


def forget_stale_totals(apps: Any, _schema_editor: Any) -> None:
    """The worker adds up again the days that are deleted here.

    A day's totals now hold its mending of other days, and a provider's payment that is voided or
    linked now leaves the provider's takings.
    """
    is_moved = Q(kind__in=["payment_void", "payment_linked"], drawer__isnull=True)
    lines = apps.get_model("wallets", "Line")._base_manager.filter(Q(mistake=True) | is_moved)
    days = apps.get_model("books", "ClosedDay")._base_manager
    for tenant_id, first_at in lines.values_list("tenant_id").annotate(Min("created_at")):
        days.filter(tenant_id=tenant_id, ends_at__gt=first_at).delete()


class Migration(migrations.Migration):
    dependencies = [("books", "0005_floats_drawers_and_xero")]

    operations = [migrations.RunPython(fill_in_drawers), migrations.RunPython(forget_stale_totals)]
