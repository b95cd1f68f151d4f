"""After a restore, finds what is booked again and may already have had its message.

A message goes at most once, so these get none. A tenant that was never restored costs no query.
"""

from collections.abc import Sequence
from datetime import timedelta

from activations.models import Activation, PayWith
from activations.outlook import LEAD
from core import clock
from payments.providers.walk_ins import orders_from_before
from tenants.models import Tenant
from wallets.models import Account, Line

CATCH_UP_LASTS = timedelta(days=31)  # for the month's statement to be applied
RENEWED_WITHIN = timedelta(hours=1)  # of the resume, if the worker had only to catch up
BOUGHT_BY_A_PAYMENT_WITHIN = timedelta(minutes=2)


def deposit_maybe_notified(tenant: Tenant, line: Line) -> bool:
    resumed_at = tenant.resumed_at
    return bool(resumed_at and line.paid_at and line.paid_at < resumed_at)


def voucher_maybe_notified(tenant: Tenant, walk_in_id: int) -> bool:
    if (resumed_at := tenant.resumed_at) is None:
        return False
    return orders_from_before(tenant, resumed_at).filter(subscriber_id=walk_in_id).exists()


def sales_maybe_notified(tenant: Tenant, sales: Sequence[Activation]) -> set[int]:
    """The ids of those that the system made with money from before the resume, to catch up.

    Either a payment that was found again bought the plan, or the renewal was waiting at the resume.
    """
    resumed_at, now = tenant.resumed_at, clock.now()
    if not sales or resumed_at is None or now - resumed_at > CATCH_UP_LASTS:
        return set()
    credits = Line.of(tenant).filter(
        destination_account=Account.USER,
        destination__subscriber_id__in={sale.subscriber_id for sale in sales},
        created_at__gte=resumed_at,
    )
    latest_credits = {
        line.destination.subscriber_id: line
        for line in credits.select_related("destination").order_by("id")
        if line.destination
    }
    automatic = Activation.of(tenant).filter(
        id__in=[sale.id for sale in sales], pay_with=PayWith.WALLET, request_id__startswith="sys-"
    )
    ids = set()
    for sale_id, subscriber_id, due_at in automatic.values_list(
        "id", "subscriber", "previous__expires_at"
    ):
        credit = latest_credits.get(subscriber_id)
        if credit and not deposit_maybe_notified(tenant, credit):
            continue
        is_just_paid = credit and now - credit.created_at <= BOUGHT_BY_A_PAYMENT_WITHIN
        was_due = due_at and due_at <= resumed_at + LEAD and now - resumed_at <= RENEWED_WITHIN
        if is_just_paid or was_due:
            ids.add(sale_id)
    return ids
