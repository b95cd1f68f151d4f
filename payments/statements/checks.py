"""What `reconcile` proves of the statement rows that people reviewed."""

from django.db.models import F, OuterRef

from core.checks import Discrepancies, check, mismatches, missing
from payments.statements.models import UNDECIDED, RowDecision, StatementRow
from tenants.models import Tenant


@check
def statement_rows(tenant: Tenant) -> Discrepancies:
    """A row is booked or dismissed only as a person decided, and stays booked."""
    decisions = RowDecision.of(tenant)
    yield from missing(
        StatementRow.of(tenant).exclude(status__in=UNDECIDED),
        "decision that gave it its status",
        decisions.filter(row=OuterRef("id"), status=OuterRef("status")),
    )
    booking = decisions.filter(payment__isnull=False)
    yield from mismatches(booking, row__payment=F("payment"), row__status=F("status"))
