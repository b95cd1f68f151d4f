"""What a backup holds: the tenant's row, and every table that tenants own.

A model stays out by giving the reason as its `left_out_of_backups`.
"""

from typing import Any

from django.db import models
from django.db.migrations.loader import MigrationLoader
from django.db.models import Max, QuerySet

from tenants.models import Tenant
from tenants.tables import owned_tables

# After a restore, new ids start this far past the backup's. The old installation may have given out
# more ids since the backup, and clients remember them.
ID_GAP = 10_000_000

LEFT_OUT = {
    "cards.Printout": "a short-lived file, which can be printed again",
    "books.Reconciliation": "a result about the old database, not about the new one",
    "tenants.KeyCheck": "belongs to the installation's encryption key",
    "sessions.Session": "everyone signs in again",
    "axes.AccessAttempt": "sign-in lock-outs are short-lived",
    "axes.AccessAttemptExpiration": "sign-in lock-outs are short-lived",
    "axes.AccessFailureLog": "unused: the audit log has sign-ins",
    "axes.AccessLog": "unused: the audit log has sign-ins",
    "admin.LogEntry": "unused: the audit log has changes",
    "auth.Group": "unused: roles are in the code",
    "auth.Permission": "made by migrations",
    "contenttypes.ContentType": "made by migrations",
}


def is_left_out(model: type[models.Model]) -> bool:
    return model._meta.label in LEFT_OUT or hasattr(model, "left_out_of_backups")


def backed_up_models() -> list[type[models.Model]]:
    """The models that a backup holds, in an order in which they can be loaded."""
    return [Tenant, *(model for model in owned_tables() if not is_left_out(model))]


def current_migrations() -> dict[str, str]:
    """The latest migration of each app that has tenants' tables: the shape of a backup made now."""
    apps = {model._meta.app_label for model in owned_tables()}
    return {app: name for app, name in MigrationLoader(None).graph.leaf_nodes() if app in apps}


def columns_of(model: type[models.Model]) -> list[str]:
    """The columns to back up. `tenant_id` is given once, so no row can be another tenant's."""
    stored = (field for field in model._meta.fields if not field.generated)
    return [field.attname for field in stored if field.name != "tenant"]


def tenant_rows(model: type[models.Model], tenant: Tenant) -> QuerySet[Any]:
    return model._base_manager.filter(**{"id" if model is Tenant else "tenant_id": tenant.id})


def highest_value(rows: "QuerySet[Any] | models.Manager[Any]", column: str = "id") -> int:
    return int(rows.aggregate(highest=Max(column, default=0))["highest"])
