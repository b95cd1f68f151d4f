"""Sends webhook deliveries at least once: each is tried until it arrives, for three days."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet

from core import clock
from core.db import write_transaction
from core.jobs import holding_claim
from core.rows import update_rows
from core.sql import compiled
from tenants import audit
from tenants.actors import Actor
from webhooks.courier import Attempt, Courier, with_work_due
from webhooks.models import Delivery, DeliveryStatus, Endpoint
from webhooks.sending import send

# The wait after each failure. Together they come to just over three days.
WAITS = (
    *(timedelta(seconds=seconds) for seconds in (3, 10, 30)),
    *(timedelta(minutes=minutes) for minutes in (2, 10, 30)),
    *(timedelta(hours=hours) for hours in (1, 2, 4, 8, 12, 21, 24)),
)


class WebhookCourier(Courier[Endpoint, Delivery]):
    def waiting(self) -> list[Endpoint]:
        return endpoints_with_work(clock.now())

    def jobs_of(self, destination: Endpoint) -> QuerySet[Delivery]:
        theirs = Delivery.unscoped.filter(endpoint_id=destination.id)
        return theirs.only("uuid", "body", "claims", "failures")

    async def attempt(self, destination: Endpoint, job: Delivery) -> Attempt:
        return await send(
            url=destination.url,
            secrets=destination.signing_secrets(),
            delivery_id=str(job.uuid),
            body=job.body,
            allowed_hosts=settings.WEBHOOK_ALLOWED_HOSTS,
        )

    def record_successes(self, sent: Collection[tuple[Endpoint, Delivery]]) -> None:
        """What has arrived is delivered, whoever holds its claim by now."""
        now, arrived = clock.now(), [delivery for _endpoint, delivery in sent]
        for delivery in arrived:
            delivery.status, delivery.due_at, delivery.ended_at = (
                DeliveryStatus.DELIVERED,
                None,
                now,
            )
        with write_transaction():
            update_rows(arrived, "status", "due_at", "ended_at")
            if recovered := {endpoint.id for endpoint, _delivery in sent if endpoint.failing_since}:
                Endpoint.unscoped.filter(id__in=recovered).update(failing_since=None)

    def record_failure(self, destination: Endpoint, job: Delivery, attempt: Attempt) -> None:
        now, due_at = clock.now(), attempt.next_at(job.failures, WAITS)
        # If the URL was changed during the attempt, the answer says nothing of the new one.
        endpoint = Endpoint.unscoped.filter(id=destination.id, url=destination.url)
        with holding_claim(job, due_at=due_at):
            Delivery.unscoped.filter(id=job.id).update(
                status=DeliveryStatus.PENDING if due_at else DeliveryStatus.FAILED,
                ended_at=None if due_at else now,
                failures=job.failures + 1,
                last_error=attempt.error,
            )
            endpoint.filter(failing_since=None).update(failing_since=now)
            if attempt.final and endpoint.filter(enabled=True).update(enabled=False):
                system = Actor.system(destination.tenant)
                audit.record(system, "webhook_endpoint.gone", destination, enabled=False)


@compiled
def endpoints_with_work(now: datetime) -> QuerySet[Endpoint]:
    listening = Endpoint.unscoped.filter(Endpoint.listening())
    return with_work_due(listening, Delivery.unscoped.all(), "endpoint", now)
