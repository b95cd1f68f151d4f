"""Cards: those that exist, those that were spent, and what the rest are worth."""

from typing import Any

from django.db.models import Case, Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.functions import Coalesce

from books.reconciliation.findings import Fault, Faults, each, unlike
from cards.models import Batch, BatchStatus, Card, State, Void
from tenants.models import Tenant
from wallets.models import Account, Line


def _per_batch(rows: QuerySet[Any], total: Any) -> Coalesce:
    theirs = rows.filter(batch=OuterRef("id")).values("batch")
    return Coalesce(Subquery(theirs.annotate(total=total).values("total")), 0)


def outstanding(tenant: Tenant) -> Faults:
    """Cards outstanding equals the face value of the unused cards, made or still to be made."""
    unused = _per_batch(Card.unscoped.filter(state=State.UNUSED), Count("*"))
    worth = Sum(F("value") * (unused + F("count") - F("made")), default=0)
    expected = int(Batch.of(tenant).aggregate(worth=worth)["worth"])
    sums = Line.of(tenant).aggregate(
        inward=Sum("amount", filter=Q(destination_account=Account.CARDS_OUTSTANDING), default=0),
        outward=Sum("amount", filter=Q(source_account=Account.CARDS_OUTSTANDING), default=0),
    )
    if (found := int(sums["inward"] - sums["outward"])) != expected:
        yield Fault(Line._meta.db_table, None, "cards_outstanding.balance", expected, found)


def cards(tenant: Tenant) -> Faults:
    """Every batch has all its cards, every used card one redemption, and every void one a void."""
    batches = Batch.of(tenant).annotate(
        card_count=_per_batch(Card.unscoped.all(), Count("*")),
        void_count=_per_batch(Card.unscoped.filter(state=State.VOID), Count("*")),
    )
    voided = _per_batch(Void.unscoped.all(), Sum("count"))
    yield from unlike(batches.filter(status=BatchStatus.READY), made=F("count"))
    yield from unlike(batches, card_count=F("made"), void_count=voided)

    rows = Card.of(tenant)
    counted = rows.values("id", "state").annotate(redemptions=Count("redemption"))
    yield from unlike(counted, redemptions=Case(When(state=State.USED, then=1), default=0))

    # Matching cards to ranges is slow, so it is done only to name the cards of a faulty batch.
    position = OuterRef("position")
    covered = Exists(
        Void.unscoped.filter(
            batch=OuterRef("batch"), first_position__lte=position, last_position__gte=position
        )
    )
    suspects = rows.filter(batch__in=batches.exclude(void_count=voided).values("id"))
    yield from each(suspects.filter(covered, state=State.UNUSED), "state", "void", "unused")
    yield from each(suspects.filter(~covered, state=State.VOID), "void", "one", "none")
