"""Submissions and purchases agree with their lines."""

from django.db.models import Case, F, OuterRef, Value, When

from core.checks import Discrepancies, check, mismatches, missing
from submissions.models import REFUNDED, Purchase, PurchaseStatus, Submission
from tenants.models import Tenant
from wallets.models import Kind, Line


@check
def submissions(tenant: Tenant) -> Discrepancies:
    """Every job was charged once and refunded if it ended so; every purchase was credited once."""
    jobs, purchases = Submission.of(tenant), Purchase.of(tenant)
    yield from mismatches(
        jobs,
        line__kind=Kind.SUBMISSION,
        line__amount=F("price"),
        line__source=F("actor__wallet"),
        line__reversals__amount=Case(When(status__in=REFUNDED, then="price")),
    )
    yield from mismatches(
        purchases.filter(status=PurchaseStatus.CONFIRMED),
        line__kind=Case(
            When(line__kind=Kind.DEPOSIT, then="line__kind"), default=Value(Kind.PURCHASE)
        ),
        line__amount=F("amount"),
        line__destination=F("actor__wallet"),
    )
    yield from mismatches(purchases.exclude(status=PurchaseStatus.CONFIRMED), line=None)
    for kind, records in ((Kind.SUBMISSION, jobs), (Kind.PURCHASE, purchases)):
        what = f"{records.model._meta.verbose_name} that calls for it"
        yield from missing(
            Line.of(tenant).filter(kind=kind), what, records.filter(line=OuterRef("id"))
        )
