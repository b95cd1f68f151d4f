from typing import Any

from django.db import migrations
from django.db.models import Min


def forget_stale_totals(apps: Any, _schema_editor: Any) -> None:
    """A provider's payment that is voided or linked now leaves the provider's takings.

    The worker adds up again the days that are deleted here.
    """
    lines = apps.get_model("wallets", "Line")._base_manager
    days = apps.get_model("books", "ClosedDay")._base_manager
    moved = lines.filter(kind__in=["payment_void", "payment_linked"], drawer__isnull=True)
    for tenant_id, first_at in moved.values_list("tenant_id").annotate(Min("created_at")):
        days.filter(tenant_id=tenant_id, ends_at__gt=first_at).delete()


class Migration(migrations.Migration):
    dependencies = [
        ("books", "0004_start_drawers_at_zero"),
        ("wallets", "0005_fill_in_old_lines"),
    ]

    operations = [migrations.RunPython(forget_stale_totals, migrations.RunPython.noop)]
