"""Deletes the unpaid checkouts that anyone can make, so that they do not pile up."""

from datetime import timedelta

from django.db import IntegrityError
from django.db.models import Q, QuerySet

from core import clock
from core.db import write_transaction
from payments.providers.models import Checkout, CheckoutStatus
from tenants.models import Tenant
from wallets.models import Subscriber, Wallet

KEPT_FOR = timedelta(days=90)  # a month or two later, a statement may still pay one
# Past this many, a tenant's older orders are kept only while a pull can still find their payments.
MOST_KEPT = 10_000
KEPT_AT_LEAST = timedelta(days=3)

DELETED_AT_ONCE = 500
WALK_INS_DELETED_AT_ONCE = 100


def delete_abandoned_orders(tenant: Tenant) -> int:
    """Delete some of the abandoned orders that have no walk-in. Returns how many."""
    orders = _abandoned_orders(tenant).filter(Q(subscriber=None) | Q(browser=""))
    if not (ids := list(orders.values_list("id", flat=True)[:DELETED_AT_ONCE])):
        return 0
    with write_transaction():
        return orders.filter(id__in=ids).delete()[0]  # one that was paid meanwhile stays


def delete_abandoned_orders_with_walk_ins(tenant: Tenant) -> None:
    """Release 0.2.0 made a walk-in with each order. Delete some of those that were abandoned.

    A walk-in stays if any other row refers to them.
    """
    orders = _abandoned_orders(tenant).exclude(subscriber=None).exclude(browser="")
    for order_id, walk_in_id in orders.values_list("id", "subscriber")[:WALK_INS_DELETED_AT_ONCE]:
        order = Checkout.of(tenant).filter(id=order_id, payment=None)
        try:
            with write_transaction():
                Wallet.of(tenant).filter(subscriber_id=walk_in_id).delete()
                order.delete()
                Subscriber.of(tenant).filter(id=walk_in_id).delete()
        except IntegrityError:
            with write_transaction():
                order.delete()


def _abandoned_orders(tenant: Tenant) -> QuerySet[Checkout]:
    now = clock.now()
    unpaid = Checkout.of(tenant).filter(status=CheckoutStatus.FAILED)
    unpaid = unpaid.exclude(browser="", named_account="")
    times = unpaid.order_by("-created_at").values_list("created_at", flat=True)
    before = now - KEPT_FOR
    for oldest_kept in times[MOST_KEPT - 1 : MOST_KEPT]:
        before = max(before, min(oldest_kept, now - KEPT_AT_LEAST))
    return unpaid.filter(created_at__lt=before)
