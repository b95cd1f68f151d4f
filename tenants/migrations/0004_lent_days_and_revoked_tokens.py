from typing import Any

import django.core.validators
from django.db import migrations, models

from core import clock


def revoke_tokens(apps: Any, schema_editor: Any) -> None:
    """Disabling a manager now revokes their tokens. This does so for those disabled already."""
    tokens = apps.get_model("tenants", "Token")._base_manager
    tokens.filter(manager__enabled=False, revoked_at=None).update(revoked_at=clock.now())


class Migration(migrations.Migration):
    dependencies = [
        ("tenants", "0003_settings_contacts_and_rate_limits"),
    ]

    operations = [
        migrations.AddField(
            model_name="tenant",
            name="grace_days",
            field=models.PositiveSmallIntegerField(
                db_default=3,
                default=3,
                validators=[django.core.validators.MaxValueValidator(14)],
                verbose_name="most days to lend",
            ),
        ),
        migrations.RunPython(revoke_tokens, migrations.RunPython.noop, elidable=True),
    ]
