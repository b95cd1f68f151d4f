from functools import partial
from typing import Any

from django.core.management.commands import migrate

from tenants.management import base
from xradius.startup import run_migrations


class Command(base.Command, migrate.Command):
    help = "Upgrade the database, whole or not at all. `serve` does this by itself."

    def handle(self, *args: Any, **options: Any) -> None:
        apply = partial(migrate.Command.handle, self, *args, **options)
        if options["plan"] or options["check_unapplied"]:
            apply()
        else:
            run_migrations(apply)
