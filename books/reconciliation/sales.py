"""What activations leave behind: subscriptions, invoices and credit notes."""

from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import NullIf

from activations.models import Activation, CreditNote, Invoice, Refund, Subscription
from books.reconciliation.findings import Fault, Faults, lacking, unlike
from tenants.models import Tenant


def subscriptions(tenant: Tenant) -> Faults:
    """Every subscription has the terms of its subscriber's latest activation that stands."""
    theirs = Activation.unscoped.filter(subscriber=OuterRef("subscriber"), refund=None)
    latest = theirs.order_by((F("id") + 0).desc())  # "+ 0": by their index, not the whole table's
    yield from unlike(
        Subscription.of(tenant),
        activation=Subquery(latest.values("id")[:1]),
        plan=F("activation__plan"),
        started_at=F("activation__started_at"),
        expires_at=F("activation__expires_at"),
        quota_bytes=F("activation__quota_bytes"),
    )
    subscription = Subscription.unscoped.filter(subscriber=OuterRef("subscriber"))
    yield from lacking(Activation.of(tenant), "subscription", subscription)
    yield from unlike(
        Activation.of(tenant).filter(extends=True),
        subscriber=F("previous__subscriber"),
        plan=F("previous__plan"),
        counted_from=F("previous__counted_from"),
        periods=F("previous__periods") + 1,
    )


def invoices(tenant: Tenant) -> Faults:
    """Every sale has its invoice and every refund its credit note, numbered without a gap."""
    yield from unlike(Activation.of(tenant), invoice__total=NullIf("amount", 0))
    yield from unlike(
        Refund.of(tenant),
        credit_note__total=NullIf("amount", 0),
        credit_note__invoice=F("activation__invoice"),
    )
    for table in (Invoice, CreditNote):
        last = 0
        for row_id, number in (
            table.of(tenant).order_by("number").values_list("id", "number").iterator()
        ):
            if number != last + 1:
                yield Fault(table._meta.db_table, row_id, "number", last + 1, number)
            last = number
