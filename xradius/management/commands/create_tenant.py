from argparse import ArgumentParser
from typing import Any

from tenants.management.base import ReportCommand
from wallets.onboarding import create_tenant
from xradius.startup import migrated


class Command(ReportCommand):
    help = "Add a tenant, and print its owner's password and token, once."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("slug", help="a short name, fit for a host name")
        parser.add_argument("--currency", required=True, help="an ISO 4217 code, such as KES")
        parser.add_argument("--timezone", default="UTC", help="such as Africa/Nairobi")
        parser.add_argument("--name", default="", help="as printed on invoices")

    def handle(self, *, slug: str, currency: str, timezone: str, name: str, **options: Any) -> None:
        with migrated():
            new = create_tenant(slug=slug, currency=currency, timezone=timezone, name=name)
        owner = {
            "tenant": new.tenant.slug,
            "username": new.owner.username,
            "password": new.password,
            "token": new.token,
        }
        title = "The owner's secrets are shown only now"
        self.report(options, owner, lambda: self.table(title, ["", "Owner"], owner.items()))
