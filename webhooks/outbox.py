"""Declares the types of event, and queues each event in its operation's own transaction."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.dispatch import Signal

from core import clock, exact_json
from core.chunks import chunks
from core.rows import insert_new, new_row
from core.sql import compiled
from tenants.models import Tenant
from webhooks.models import Delivery, Endpoint

# Hands the same events to the apps above, such as `notices`. Arguments: tenant, events.
events_announced = Signal()

EVENT_TYPES: list[str] = []


@dataclass(frozen=True, slots=True)
class OutboxEvent:
    type: str  # from an app's `events.py`
    data: Mapping[str, Any]  # the call's answer, its key and its subject
    concerns: Collection[int | None]  # the ids of the resellers whose endpoints may get it


def announce(tenant: Tenant, event: OutboxEvent) -> None:
    announce_all(tenant, [event])


def announce_all(tenant: Tenant, events: Iterable[OutboxEvent]) -> None:
    """Queue each event for every endpoint that subscribes to it and may get it.

    An endpoint whose manager is disabled, or that a 410 disabled, gets it too: it is held.
    """
    if not tenant.has_listeners:
        return
    events = list(events)
    if tenant.has_webhooks:
        _queue_deliveries(tenant, events)
    events_announced.send(Tenant, tenant=tenant, events=events)


def _queue_deliveries(tenant: Tenant, events: Iterable[OutboxEvent]) -> None:
    now = clock.now()
    endpoints = _subscribed_endpoints(tenant)
    deliveries = []
    for event in events:
        body = exact_json.dumps({"type": event.type, "timestamp": now, "data": dict(event.data)})
        deliveries += [
            new_row(
                Delivery,
                tenant_id=tenant.id,
                endpoint_id=endpoint.id,
                type=event.type,
                body=body,
                due_at=now,
            )
            for endpoint in endpoints
            if not endpoint.events or event.type in endpoint.events
            if endpoint.whole_tenant or endpoint.manager_id in event.concerns
        ]
    for some in chunks(deliveries):
        insert_new(some)


@compiled
def _subscribed_endpoints(tenant: Tenant) -> QuerySet[Endpoint]:
    wanted = Q(enabled=True) | Q(gone_at__isnull=False)
    return Endpoint.of(tenant).filter(wanted).defer("secret", "old_secrets")


def event_type(name: str) -> str:
    """Declare an event, such as `deposit.created`, and return its name."""
    EVENT_TYPES.append(name)
    EVENT_TYPES.sort()
    return name
