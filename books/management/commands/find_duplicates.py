from argparse import ArgumentParser
from typing import Any

from books.duplicates import WINDOW_SECONDS, find_duplicates, reason_for
from tenants.management.base import ReportCommand
from tenants.models import Tenant
from wallets.models import Line


class Command(ReportCommand):
    help = "List payments and sales that look as if they were booked twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tenant", required=True, help="the tenant's slug")
        parser.add_argument(
            "--window",
            type=int,
            default=WINDOW_SECONDS,
            metavar="SECONDS",
            help="the longest gap between two by one manager (default: %(default)s)",
        )

    def handle(self, *_args: Any, **options: Any) -> None:
        actor = self.system_actor(options["tenant"])
        with self.progress() as progress:
            progress("Reading the journal", 0, None)
            groups = find_duplicates(actor, window_seconds=options["window"])
        suspects = [_describe(actor.tenant, lines) for lines in groups]
        self.report(options, {"suspects": suspects}, lambda: self.show(suspects), ok=not suspects)

    def show(self, suspects: list[dict[str, Any]]) -> None:
        if not suspects:
            self.stdout.write("No deposit looks like a duplicate, and nor does a sale.")
            return
        columns = ("first_at", "manager", "paid_to", "amount", "seconds", "reason")
        self.table(
            "Likely duplicates",
            ["First at", "By", "To", "Amount", "Seconds apart", "Why", "Journal lines"],
            (
                [*(suspect[name] for name in columns), ", ".join(map(str, suspect["journal_ids"]))]
                for suspect in suspects
            ),
        )
        self.stdout.write("Reverse, refund or dismiss each one under Duplicates in the admin UI.")


def _describe(tenant: Tenant, lines: list[Line]) -> dict[str, Any]:
    first = lines[0]
    holder = first.subscriber or (first.destination and first.destination.manager)
    return {
        "journal_ids": [line.id for line in lines],
        "reason": reason_for(lines).value,
        "manager": first.actor.username if first.actor else None,
        "user_id": first.subscriber_id,
        "paid_to": str(holder or first.destination_account),
        "amount": tenant.currency.text(first.amount),
        "first_at": first.created_at.astimezone(tenant.zone).isoformat(timespec="seconds"),
        "seconds": round((lines[-1].created_at - first.created_at).total_seconds()),
    }
