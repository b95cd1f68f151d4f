"""Sends webhook deliveries at least once: each is tried until it arrives, for three days.

Each attempt is one POST, signed as Standard Webhooks specifies.
"""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx
from django.conf import settings
from django.db.models import QuerySet
from standardwebhooks import Webhook

from core import clock
from core.db import write_transaction
from core.jobs import holding_claim
from core.rows import update_rows
from core.sql import compiled
from tenants import audit
from tenants.actors import Actor
from webhooks.addresses import parse_url
from webhooks.courier import Attempt, Courier, with_work_due
from webhooks.models import Delivery, DeliveryStatus, Endpoint
from webhooks.outbound import DEADLINE_SECONDS, CallFailed, exchange

# The wait after each failure. Together they come to just over three days.
RETRY_WAITS = (
    *(timedelta(seconds=seconds) for seconds in (3, 10, 30)),
    *(timedelta(minutes=minutes) for minutes in (2, 10, 30)),
    *(timedelta(hours=hours) for hours in (1, 2, 4, 8, 12, 21, 24)),
)


async def send(
    *,
    url: str,
    secrets: Sequence[str],
    delivery_id: str,
    body: str,
    allowed_hosts: Collection[str] = (),
    deadline_seconds: float = DEADLINE_SECONDS,
) -> Attempt:
    """POST `body`, with a signature by each of `secrets`. A failure is returned, not raised."""
    now = datetime.now(UTC)  # the real time, since the receiver compares it with its own
    signatures = [Webhook(secret).sign(delivery_id, now, body) for secret in secrets]
    headers = {
        "Content-Type": "application/json",
        "X-GFN-Delivery": delivery_id,
        "webhook-id": delivery_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    request = httpx.Request("POST", parse_url(url), headers=headers, content=body.encode())
    try:
        response = await exchange(
            request, allowed_hosts=allowed_hosts, deadline_seconds=deadline_seconds, read_body=False
        )
    except CallFailed as failure:
        return Attempt(str(failure))
    return _attempt_from_response(response)


def _attempt_from_response(response: httpx.Response) -> Attempt:
    status = response.status_code
    if status < 300:
        return Attempt()
    if status == HTTPStatus.GONE:
        return Attempt("The receiver answered 410, so the endpoint was disabled.", final=True)
    hint = " Redirects are not followed: use the final URL." if status < 400 else ""
    wait_seconds = _parse_retry_after(response.headers.get("Retry-After", ""))
    return Attempt(f"The receiver answered {status}.{hint}", wait_seconds)


def _parse_retry_after(retry_after: str) -> int:
    """`Retry-After` is a number of seconds or a date."""
    if retry_after.isdecimal():
        return int(retry_after) if len(retry_after) < 10 else 0
    try:
        until = parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return 0
    wait = until.replace(tzinfo=until.tzinfo or UTC) - datetime.now(UTC)
    return max(round(wait.total_seconds()), 0)


class WebhookCourier(Courier[Endpoint, Delivery]):
    def due_destinations(self) -> list[Endpoint]:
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
        """Mark them delivered, even if another worker has claimed them since."""
        now, arrived = clock.now(), [delivery for _endpoint, delivery in sent]
        for delivery in arrived:
            delivery.status = DeliveryStatus.DELIVERED
            delivery.due_at, delivery.ended_at = None, now
        with write_transaction():
            update_rows(arrived, "status", "due_at", "ended_at")
            if recovered := {endpoint.id for endpoint, _delivery in sent if endpoint.failing_since}:
                Endpoint.unscoped.filter(id__in=recovered).update(failing_since=None)

    def record_failure(self, destination: Endpoint, job: Delivery, attempt: Attempt) -> None:
        now, due_at = clock.now(), attempt.next_at(job.failures, RETRY_WAITS)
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
            if attempt.final and endpoint.filter(enabled=True).update(enabled=False, gone_at=now):
                system = Actor.system(destination.tenant)
                audit.record(system, "webhook_endpoint.gone", destination, enabled=False)


@compiled
def endpoints_with_work(now: datetime) -> QuerySet[Endpoint]:
    listening = Endpoint.unscoped.filter(Endpoint.receiving_filter())
    return with_work_due(listening, Delivery.unscoped.all(), "endpoint", now)
