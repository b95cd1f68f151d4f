import os
from urllib.parse import urlsplit

from django.apps import apps
from django.db import connection

from core import triggers
from tenants.models import Tenant, TenantOwned


def database_url():
    """The test database, for another process to open."""
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"sqlite:///{name}"
    return urlsplit(os.environ["TEST_DATABASE_URL"])._replace(path=f"/{name}").geturl()


def drop_triggers():
    with connection.cursor() as cursor:
        for name, (table, _statement) in triggers.expected().items():
            on_table = f" ON {table}" if connection.vendor == "postgresql" else ""
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}{on_table}")


def dump(tenant):
    """Every row that a tenant has, to show that something left no trace."""
    tables = [model for model in apps.get_models() if issubclass(model, TenantOwned)]
    rows = {
        model._meta.db_table: list(model.of(tenant).order_by("pk").values()) for model in tables
    }
    return {**rows, "tenants": list(Tenant.objects.filter(id=tenant.id).values())}
