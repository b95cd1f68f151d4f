"""What follows an attempt: the delivery ends, or is due again after a longer wait."""

import random
from datetime import timedelta

from core import clock
from core.jobs import standing
from webhooks.models import Delivery, DeliveryStatus, Endpoint
from webhooks.sending import Attempt

# The wait after each failure. Together they come to just over three days.
WAITS = (
    *(timedelta(seconds=seconds) for seconds in (3, 10, 30)),
    *(timedelta(minutes=minutes) for minutes in (2, 10, 30)),
    *(timedelta(hours=hours) for hours in (1, 2, 4, 8, 12, 21, 24)),
)
JITTER = 0.1
MAX_RETRY_AFTER = timedelta(hours=1)


def record_attempt(delivery: Delivery, attempt: Attempt) -> None:
    """Store how a claimed delivery's attempt went, unless the claim has been lost."""
    now, due_at = clock.now(), None
    if not attempt.error:
        delivery.status = DeliveryStatus.DELIVERED
    elif delivery.failures < len(WAITS):
        asked = min(timedelta(seconds=attempt.retry_after_seconds), MAX_RETRY_AFTER)
        due_at = now + max(WAITS[delivery.failures] * random.uniform(1, 1 + JITTER), asked)
    else:
        delivery.status = DeliveryStatus.FAILED
    delivery.failures += bool(attempt.error)
    delivery.last_error = attempt.error or delivery.last_error
    delivery.ended_at = None if due_at else now
    with standing(delivery, due_at=due_at):
        delivery.save(update_fields=["status", "failures", "last_error", "ended_at"])
        endpoint = Endpoint.unscoped.filter(id=delivery.endpoint_id)
        if attempt.error:
            endpoint.filter(failing_since=None).update(failing_since=now)
        else:
            endpoint.exclude(failing_since=None).update(failing_since=None)
