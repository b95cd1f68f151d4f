from typing import Any

from django.db import migrations
from django.db.models import F, Min


def fill_in_drawers(apps: Any, _schema_editor: Any) -> None:
    """Until now, a manager could close only their own drawer."""
    apps.get_model("books", "Shift")._base_manager.update(drawer=F("actor"))


def forget_stale_totals(apps: Any, _schema_editor: Any) -> None:
    """A day's totals now hold its mending of other days. The worker adds these days up again."""
    lines = apps.get_model("wallets", "Line")._base_manager.filter(mistake=True)
    days = apps.get_model("books", "ClosedDay")._base_manager
    for tenant_id, first_at in lines.values_list("tenant_id").annotate(Min("created_at")):
        days.filter(tenant_id=tenant_id, ends_at__gt=first_at).delete()


class Migration(migrations.Migration):
    dependencies = [("books", "0006_floats_drawers_and_xero")]

    operations = [migrations.RunPython(fill_in_drawers), migrations.RunPython(forget_stale_totals)]
