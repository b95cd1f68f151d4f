"""Tells those who renew a plan that its price rises, or that it is retired.

The owner's request stores one row, however many people the plan has. The worker makes the messages.
"""

from datetime import datetime

from activations.models import Plan
from core.chunks import chunks
from core.db import write_transaction
from notices.models import PlanNotice
from notices.outbox import Outbox, store_messages
from wallets.models import Subscriber


def order_plan_notice(plan: Plan, event: str, starts_at: datetime) -> None:
    """In the transaction that changes the plan. With no channel, nobody is told, now or later."""
    if plan.tenant.has_message_channels:
        PlanNotice.unscoped.create(
            tenant=plan.tenant, plan=plan, event=event, price=plan.price, starts_at=starts_at
        )


def queue_plan_notices(outbox: Outbox) -> None:
    """After a crash it starts again, and the causes keep anyone from being told twice."""
    waiting = PlanNotice.of(outbox.tenant).filter(is_queued=False)
    for notice in waiting.select_related("plan").order_by("id"):
        if notice.is_still_true:
            _queue_messages(outbox, notice)
        with write_transaction():
            waiting.filter(id=notice.id).update(is_queued=True)


def _queue_messages(outbox: Outbox, notice: PlanNotice) -> None:
    renewers = Subscriber.of(outbox.tenant).filter(
        outbox.reachable_filter(),
        subscription__renewal_plan=notice.plan,
        enabled=True,
        walk_in=False,
    )
    change = f"{notice.event}:{notice.plan_id}:{notice.price}:{notice.starts_at:%Y%m%d}"
    for some in chunks(list(renewers.only("phone", "email").order_by("id"))):
        messages = [
            outbox.draft(notice.event, f"{change}:{person.id}", person, plan_notice_id=notice.id)
            for person in some
        ]
        with write_transaction():
            store_messages(messages)
