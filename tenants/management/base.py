"""What commands share. They exit 0 when all is well, 1 on findings, 2 when they could not run."""

import json
from argparse import ArgumentParser
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from core.errors import DomainError
from core.failures import is_disk_full
from core.schema import require_current_schema
from core.text import UNPRINTABLE
from tenants.actors import Actor
from tenants.key_check import verify_encryption_key
from tenants.services import tenant_named

FINDINGS, COULD_NOT_RUN = 1, 2


class Command(BaseCommand):
    """Turns a refusal, or a file or database that fails, into a message and exit status 2."""

    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except DomainError as refusal:
            self.fail(refusal.message, refusal.reason, options)
        except OSError as error:
            self.fail(str(error), "disk_full" if is_disk_full(error) else "file_error", options)
        except DatabaseError as error:
            if is_disk_full(error):
                self.fail(
                    "The disk is full. Free some space, and run it again.", "disk_full", options
                )
            complaint = str(error).partition("\n")[0]
            hint = "Check DATABASE_URL and XRADIUS_DATA_DIR; a new database needs `migrate`."
            self.fail(f"The database failed: {complaint}. {hint}", "database_error", options)

    def fail(self, message: str, reason: str, options: dict[str, Any]) -> None:
        if options.get("json"):
            self.stdout.write(json.dumps({"error": reason, "message": message}))
        raise CommandError(message, returncode=COULD_NOT_RUN)

    def system_actor(self, slug: str) -> Actor:
        """The system, acting for the tenant that `--tenant` names."""
        require_current_schema()
        verify_encryption_key()
        return Actor.system(tenant_named(slug))


class ReportCommand(Command):
    """Prints its result for people or, with `--json`, for programs."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def report(
        self, options: dict[str, Any], result: Any, show: Callable[[], None], *, ok: bool = True
    ) -> None:
        """Print `result` as JSON, or call `show`. Exit 1 unless `ok`."""
        if options["json"]:
            self.stdout.write(json.dumps(result, indent=2, default=str))
        else:
            show()
        if not ok:
            raise SystemExit(FINDINGS)

    def table(self, title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        table = Table(title=_plain(title), title_justify="left")
        for header in headers:
            table.add_column(header, overflow="fold")
        for row in rows:
            table.add_row(*map(_plain, row))
        console = Console(width=None if self.stdout.isatty() else 200)
        with console.capture() as drawn:
            console.print(table)
        self.stdout.write(drawn.get(), ending="")

    @contextmanager
    def progress(self) -> Iterator[Callable[[str, int, int | None], None]]:
        """A function of a step's name, how much is done and of how much, drawn on a terminal."""
        console = Console(stderr=True)
        with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
            task = bar.add_task("", total=None)
            yield lambda step, done, of: bar.update(
                task, description=step, completed=done, total=of
            )


def _plain(value: object) -> Text:
    """Users' text stays text: no markup, and no escape sequence for the terminal."""
    return Text(UNPRINTABLE.sub("\ufffd", "" if value is None else str(value)))
