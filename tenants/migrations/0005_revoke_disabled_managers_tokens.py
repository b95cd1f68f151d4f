from typing import Any

from django.db import migrations

from core import clock


def revoke_tokens(apps: Any, schema_editor: Any) -> None:
    """Disabling a manager now revokes their tokens. This does so for those disabled already."""
    tokens = apps.get_model("tenants", "Token")._base_manager
    tokens.filter(manager__enabled=False, revoked_at=None).update(revoked_at=clock.now())


class Migration(migrations.Migration):
    dependencies = [("tenants", "0004_favours")]

    operations = [migrations.RunPython(revoke_tokens, migrations.RunPython.noop, elidable=True)]
