from typing import Any

from django.db import migrations, models


def fill_in(apps: Any, _schema_editor: Any) -> None:
    endpoints = apps.get_model("webhooks", "Endpoint")._base_manager
    for endpoint in endpoints.filter(secret_replaced_at__isnull=False, removed=False):
        endpoint.old_secrets += f" {endpoint.secret_replaced_at.isoformat()}"
        endpoint.save(update_fields=["old_secrets"])
    # Disabling one by hand clears `failing_since`, and a 410 does not.
    gone = endpoints.filter(enabled=False, removed=False, disabled_by_owner=False)
    gone.update(gone_at=models.F("failing_since"))


class Migration(migrations.Migration):
    dependencies = [("webhooks", "0003_replaced_secrets_and_removal")]

    operations = [
        migrations.RenameField("endpoint", "old_secret", "old_secrets"),
        migrations.AddField("endpoint", "gone_at", models.DateTimeField(blank=True, null=True)),
        migrations.RunPython(fill_in),
        migrations.RemoveField("endpoint", "secret_replaced_at"),
    ]
