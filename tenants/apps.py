from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate

from core import triggers


def _install_triggers(**_signal: Any) -> None:
    triggers.install()


class TenantsConfig(AppConfig):
    name = "tenants"

    def ready(self) -> None:
        post_migrate.connect(_install_triggers, sender=self)
