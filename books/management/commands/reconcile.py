from argparse import ArgumentParser
from collections import Counter
from dataclasses import asdict, astuple
from typing import Any

from django.db import DatabaseError

from books.chain import catch_up
from books.reconciliation import Finding, reconcile, save_result, seal_findings
from books.seals import latest_seal
from core import clock
from core.checks import MAX_FINDINGS_PER_CHECK
from core.db import snapshot
from core.schema import require_current_schema
from tenants.management.base import ReportCommand
from tenants.models import Tenant
from tenants.services import tenant_named

HEADERS = ["Tenant", "Check", "Table", "Row", "What", "Expected", "Found"]


class Command(ReportCommand):
    help = "Prove the books from one snapshot, without stopping traffic. Repairs nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--tenant", help="the tenant's slug (default: every tenant)")
        parser.add_argument("--seal", help="also prove that nothing up to this seal has changed")

    def handle(self, *args: Any, **options: Any) -> None:
        require_current_schema()
        slug = options["tenant"]
        tenants = list(Tenant.objects.order_by("slug")) if slug is None else [tenant_named(slug)]
        if (seal := options["seal"]) is not None:
            # A seal is one tenant's. If no tenant has it, each gets the finding.
            tenants = [tenant for tenant in tenants if not seal_findings(tenant, seal)] or tenants
        findings, seals = [], {}
        for tenant in tenants:
            found, seals[tenant.slug] = self.check_books(tenant, seal)
            findings += found
        counts = Counter((finding.tenant, finding.check) for finding in findings)
        result = {
            "ok": not findings,
            "tenants": [tenant.slug for tenant in tenants],
            "seal": seals[tenants[0].slug] if len(tenants) == 1 else None,
            "seals": seals,
            "findings": [asdict(finding) for finding in findings],
            "truncated": MAX_FINDINGS_PER_CHECK in counts.values(),
        }

        def show() -> None:
            rows = [(t.slug, sum(f.tenant == t.slug for f in findings)) for t in tenants]
            self.table("Checked", ["Tenant", "Findings"], rows)
            if findings:
                self.table("Findings", HEADERS, map(astuple, findings))
            if result["truncated"]:
                self.stdout.write(f"Each check stops after {MAX_FINDINGS_PER_CHECK} findings.")
            for name, latest in seals.items():
                self.stdout.write(f"The latest seal of {name}: {latest or 'none, with no lines'}")
            if seal and not findings:
                self.stdout.write("Nothing up to the seal that you gave has changed.")
            self.stdout.write("Nothing was repaired." if findings else "The books are in order.")

        self.report(options, result, show, ok=not findings)

    def check_books(self, tenant: Tenant, seal: str | None) -> tuple[list[Finding], str | None]:
        """A tenant's findings and its latest seal, both as of one instant."""
        started_at = clock.now()
        catch_up(tenant, rounds=None)
        with self.progress() as progress, snapshot():
            findings = reconcile(tenant, progress)
            broken = seal_findings(tenant, seal) if seal else []
            latest = latest_seal(tenant)
        try:
            save_result(tenant, findings, started_at)
        except DatabaseError:  # as on a standby, which is a good place to run this
            self.stderr.write("The database took no write, so the dashboard will not show this.")
        return [*broken, *findings], latest
