"""Carries plans over from another system. Nothing was paid here, so there is no line or invoice."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from activations.models import Activation, PayWith, Plan, Subscription
from core import clock
from core.once import Intent
from core.rows import insert_new
from tenants.models import Tenant


@dataclass(frozen=True, slots=True)
class ImportedPlan:
    intent: Intent
    subscriber_id: int
    plan_id: int
    expires_at: datetime


def import_plans(tenant: Tenant, rows: Sequence[ImportedPlan]) -> None:
    """Give subscribers who have no subscription yet their plan, until its expiry.

    It runs in the caller's transaction.
    """
    # As in a sale, a plan's terms are fixed first, and then read.
    used = Plan.of(tenant).filter(id__in={row.plan_id for row in rows})
    used.filter(in_use=False).update(in_use=True)
    plans, now = used.in_bulk(), clock.now().replace(microsecond=0)
    activations = [
        Activation(
            **row.intent.columns(),
            subscriber_id=row.subscriber_id,
            plan_id=row.plan_id,
            pay_with=PayWith.IMPORT,
            amount=0,
            started_at=min(now, row.expires_at),
            counted_from=row.expires_at,
            periods=0,
            timezone=tenant.timezone,
            expires_at=row.expires_at,
            quota_bytes=plans[row.plan_id].quota_bytes,
            online_seconds=plans[row.plan_id].online_seconds,
        )
        for row in rows
    ]
    insert_new(activations)
    subscriptions = []
    for activation in activations:
        subscription = Subscription(tenant_id=tenant.id, subscriber_id=activation.subscriber_id)
        subscription.follow(activation)
        if plans[activation.plan_id].is_regular:
            subscription.choose_renewal_plan(plans[activation.plan_id])
        subscriptions.append(subscription)
    insert_new(subscriptions)
