"""The step by which an operation announces itself, in its own transaction."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F

from core import clock
from tenants.models import Tenant
from tenants.roles import Role
from webhooks.models import Delivery, Endpoint, EventType


@dataclass(frozen=True, slots=True)
class Event:
    type: EventType
    data: Mapping[str, Any]  # the call's answer, its key and its subject
    concerns: Collection[int | None]  # the ids of the resellers who may hear of it


def announce(tenant: Tenant, *events: Event) -> None:
    """Queue each event for every endpoint that wants it and may hear of it."""
    if not tenant.has_webhooks:
        return
    now = clock.now()
    endpoints = list(
        Endpoint.of(tenant)
        .filter(enabled=True, manager__enabled=True)
        .values_list("id", "events", "manager_id", F("manager__role"))
    )
    Delivery.unscoped.bulk_create(
        Delivery(
            tenant_id=tenant.id,
            endpoint_id=endpoint_id,
            type=event.type,
            body=_body(event, now),
            due_at=now,
        )
        for event in events
        for endpoint_id, wanted, manager_id, role in endpoints
        if not wanted or event.type in wanted
        if role == Role.OWNER or (role == Role.RESELLER and manager_id in event.concerns)
    )


def _body(event: Event, now: datetime) -> str:
    body = {"type": event.type, "timestamp": now, "data": event.data}
    return json.dumps(body, default=datetime.isoformat, separators=(",", ":"))
