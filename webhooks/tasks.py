"""The worker's part: send the outbox, and keep it from growing for ever."""

from datetime import timedelta
from functools import cache

from django.db.models import Q, QuerySet

from core import clock
from core.db import write_transaction
from core.tasks import periodic_task
from webhooks.courier import ROUND_SECONDS
from webhooks.models import Delivery, DeliveryStatus, Endpoint
from webhooks.sending import RETRY_WAITS, WebhookCourier, endpoints_with_work

KEPT_FOR = {DeliveryStatus.DELIVERED: timedelta(days=30), DeliveryStatus.FAILED: timedelta(days=90)}
MAX_BACKLOG_AGE = sum(RETRY_WAITS, timedelta(days=1))  # a day more than a delivery's attempts take
ROWS_AT_ONCE = 500

_courier = cache(WebhookCourier)


@periodic_task(
    idle_seconds=ROUND_SECONDS, may_have_work=lambda: bool(endpoints_with_work(clock.now()))
)
def send_webhooks() -> bool:
    return _courier().run_round()


@periodic_task(idle_seconds=600)
def prune_deliveries() -> bool:
    now, pruned = clock.now(), 0
    old = [Q(status=status, ended_at__lt=now - kept_for) for status, kept_for in KEPT_FOR.items()]
    for condition in [*old, Q(endpoint__in=Endpoint.unscoped.filter(removed=True))]:
        rows = _next_chunk(condition)
        with write_transaction():
            pruned += rows.delete()[0]
    return bool(pruned)


@periodic_task(idle_seconds=600)
def give_up_on_backlogs() -> bool:
    """Fail the old deliveries of stopped or long-failing endpoints, which would never catch up."""
    now = clock.now()
    dead = Endpoint.unscoped.filter(
        ~Endpoint.receiving_filter() | Q(failing_since__lt=now - MAX_BACKLOG_AGE)
    )
    stale = _next_chunk(Q(endpoint__in=dead, due_at__lte=now, queued_at__lt=now - MAX_BACKLOG_AGE))
    with write_transaction():
        return bool(
            stale.update(
                status=DeliveryStatus.FAILED,
                due_at=None,
                ended_at=now,
                last_error="It waited four days for a failing or stopped endpoint.",
            )
        )


def _next_chunk(condition: Q) -> QuerySet[Delivery]:
    """A part of the rows, picked without a lock. The condition is checked again on writing."""
    rows = Delivery.unscoped.filter(condition)
    ids = rows.filter(tenant__paused=False).values_list("id", flat=True)[:ROWS_AT_ONCE]
    return rows.filter(id__in=list(ids))
