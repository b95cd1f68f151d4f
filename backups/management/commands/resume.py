from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from backups.resuming import resume
from tenants.management.base import ReportCommand


class Command(ReportCommand):
    help = "Let a restored tenant trade again, and say what its backup cannot know."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tenant", required=True, help="the tenant's slug")
        parser.add_argument(
            "--nothing-traded",
            action="store_true",
            help="nothing traded after the backup, as in a move, so keep the series of invoices",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        system = self.system_actor(options["tenant"])
        resumed = resume(system, nothing_traded=options["nothing_traded"])

        def show() -> None:
            self.stdout.write(f"{resumed.tenant} is resumed.")
            if resumed.unknowns:
                heading = f"If it traded after its backup of {resumed.backup_taken_at}"
                self.table("", [heading], [[unknown] for unknown in resumed.unknowns])

        self.report(options, {**asdict(resumed), "unknowns": resumed.unknowns}, show)
