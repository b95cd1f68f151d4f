"""Setting up endpoints, and sending a delivery again."""

import base64
import secrets
from collections.abc import Collection
from copy import copy
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core import clock
from core.db import write_transaction
from core.errors import Forbidden, Invalid, NotAllowedNow
from core.validation import assign_and_validate
from tenants import audit
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action
from tenants.services import require_for_edit
from webhooks.addresses import parse_url
from webhooks.models import Delivery, DeliveryStatus, Endpoint
from webhooks.outbox import EVENT_TYPES

MAX_ENABLED_ENDPOINTS = 50  # for each manager
MAX_OLD_SECRETS = 10  # each adds a signature to every request
SECRET_BYTES = 32


def add_endpoint(
    actor: Actor, *, url: str, events: Collection[str] | None = None, enabled: bool = True
) -> Endpoint:
    """An owner's endpoint gets the whole tenant's events, and a reseller's only their own."""
    actor.require(Action.MANAGE_WEBHOOKS)
    if actor.manager is None:
        raise Forbidden(_("An endpoint belongs to a manager."))
    endpoint = Endpoint(
        tenant=actor.tenant,
        manager=actor.manager,
        whole_tenant=actor.sees_everything,
        secret=_new_secret(),
    )
    before = copy(endpoint)
    changed = _assign_and_validate_endpoint(
        endpoint, {"url": url, "events": events, "enabled": enabled}
    )
    with write_transaction():
        _check_endpoint_limit(actor, endpoint)
        endpoint.save()
        Tenant.objects.filter(id=actor.tenant.id).update(has_webhooks=True)
        _audit_change(actor, "webhook_endpoint.created", before, endpoint, changed)
    actor.tenant.has_webhooks = True
    return endpoint


def edit_endpoint(actor: Actor, endpoint_id: int, **details: Any) -> Endpoint:
    """Change `url`, `events` or `enabled`. Pending deliveries go to the new URL."""
    require_for_edit(actor, Action.MANAGE_WEBHOOKS, only_revokes=details == {"enabled": False})
    with write_transaction():
        endpoint = Endpoint.find(actor, endpoint_id, lock=True)
        before = copy(endpoint)
        changed = _assign_and_validate_endpoint(endpoint, details)
        if "enabled" in details and actor.may(Action.MANAGE):
            endpoint.disabled_by_owner = not endpoint.enabled
        if changed.get("enabled"):
            if endpoint.disabled_by_owner:
                raise Forbidden(
                    _("An owner disabled this endpoint, so only an owner can enable it.")
                )
            _check_endpoint_limit(actor, endpoint)
        if "enabled" in details:
            endpoint.gone_at = None
        if changed.keys() & {"url", "enabled"}:
            endpoint.failing_since = None
        endpoint.save()
        if changed:
            _audit_change(actor, "webhook_endpoint.changed", before, endpoint, changed)
    return endpoint


def remove_endpoint(actor: Actor, endpoint_id: int) -> None:
    """Nothing more is sent to it. Its URL and secrets go at once, and its deliveries soon after."""
    require_for_edit(actor, Action.MANAGE_WEBHOOKS, only_revokes=True)
    with write_transaction():
        endpoint = Endpoint.find(actor, endpoint_id, lock=True)
        endpoint.url = str(parse_url(endpoint.url).join("/"))
        endpoint.removed, endpoint.enabled, endpoint.gone_at = True, False, None
        endpoint.secret = endpoint.old_secrets = ""
        endpoint.save()
        audit.record(actor, "webhook_endpoint.removed", endpoint)


def replace_secret(actor: Actor, endpoint_id: int) -> Endpoint:
    """The old secret signs beside the new for a day. An owner who replaces it takes it over."""
    actor.require(Action.MANAGE_WEBHOOKS)
    with write_transaction():
        endpoint = Endpoint.find(actor, endpoint_id, lock=True)
        if len(endpoint.signing_secrets()) > MAX_OLD_SECRETS:
            message = _("A secret is replaced at most %d times in a day. Nothing was changed.")
            raise NotAllowedNow(message % MAX_OLD_SECRETS, "too_many_secrets")
        endpoint.change_secret(_new_secret())
        if endpoint.whole_tenant and actor.manager:
            endpoint.manager = actor.manager
        endpoint.save()
        audit.record(actor, "webhook_endpoint.secret_replaced", endpoint)
    return endpoint


def resend(actor: Actor, delivery_id: int) -> Delivery:
    """Send a delivery now, with the same id and body, and a fresh three days of attempts."""
    actor.require(Action.MANAGE_WEBHOOKS)
    with write_transaction():
        delivery = Delivery.find(actor, delivery_id, lock=True)
        _queue_again(delivery.endpoint, Delivery.of(actor.tenant).filter(id=delivery_id))
        audit.record(actor, "webhook_delivery.resent", delivery)
        return Delivery.find(actor, delivery_id)


def resend_failed(actor: Actor, endpoint_id: int) -> int:
    """After an outage: send again all that an endpoint has missed. Returns how many."""
    actor.require(Action.MANAGE_WEBHOOKS)
    with write_transaction():
        endpoint = Endpoint.find(actor, endpoint_id)
        count = _queue_again(endpoint, endpoint.deliveries.filter(status=DeliveryStatus.FAILED))
        audit.record(actor, "webhook_endpoint.resent", endpoint, count=count)
    return count


def _queue_again(endpoint: Endpoint, deliveries: QuerySet[Delivery]) -> int:
    if not Endpoint.unscoped.filter(Endpoint.receiving_filter(), id=endpoint.id).exists():
        message = _("This endpoint is disabled, or its manager is. Nothing was sent.")
        raise NotAllowedNow(message, "endpoint_disabled")
    now = clock.now()
    return deliveries.update(
        status=DeliveryStatus.PENDING, due_at=now, queued_at=now, ended_at=None, failures=0
    )


def _assign_and_validate_endpoint(endpoint: Endpoint, details: dict[str, Any]) -> dict[str, Any]:
    """Set and check `details`. Returns what changed."""
    if "url" in details:
        try:
            parse_url(details["url"])
        except ValueError as error:
            raise Invalid.field("url", str(error)) from None
    if "events" in details:
        wanted = set(details["events"] or ())
        if not wanted <= set(EVENT_TYPES):
            raise Invalid.field("events", _("Choose among %s.") % ", ".join(EVENT_TYPES))
        details["events"] = [name for name in EVENT_TYPES if name in wanted]
    return assign_and_validate(endpoint, details)


def _audit_change(
    actor: Actor, action: str, before: Endpoint, endpoint: Endpoint, changed: Collection[str]
) -> None:
    """The audit log gets only a URL's host, since the rest is often a secret."""
    old, new = copy(before), copy(endpoint)
    old.url, new.url = old.url and str(old), str(new)
    audit.record_change(actor, action, old, new, changed, subject=endpoint)


def _check_endpoint_limit(actor: Actor, endpoint: Endpoint) -> None:
    actor.tenant.locked()  # or two requests could both pass the limit
    enabled = Endpoint.of(actor.tenant).filter(manager_id=endpoint.manager_id, enabled=True)
    if endpoint.enabled and enabled.count() >= MAX_ENABLED_ENDPOINTS:
        message = _("A manager has at most %d enabled endpoints. Disable one first.")
        raise NotAllowedNow(message % MAX_ENABLED_ENDPOINTS, "too_many_endpoints")


def _new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(SECRET_BYTES)).decode()}"
