from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.db import connection

from core.observe import enable_intent_log
from core.schema import require_current_schema
from tenants.key_check import verify_encryption_key
from tenants.management import base
from xradius.server import exit_with_parent
from xradius.worker import work_until_signalled


class Command(base.Command):
    help = "Run the background worker alone. Any number may run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--parent", type=int, help=SUPPRESS)  # the `serve` that started it

    def handle(self, *, parent: int | None, **options: Any) -> None:
        if parent:
            exit_with_parent(parent)
        require_current_schema()
        verify_encryption_key()
        connection.close()
        enable_intent_log()
        work_until_signalled()
