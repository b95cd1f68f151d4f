"""Adds and edits routers, tells which one a packet came from, and notes when each was heard."""

import secrets
from collections.abc import Sequence
from copy import copy
from ipaddress import ip_address
from typing import Any, TypedDict, Unpack

from django.db import IntegrityError
from django.utils.translation import gettext as _

from core import clock
from core.db import write_transaction, write_unless_busy
from core.errors import Invalid, NotFound
from core.sql import rows_where_in
from core.validation import assign_and_validate
from radius.addresses import spell_address
from radius.models import Router, Session, UnknownAddress, is_due_for_noting
from radius.outdated_configuration import forget_if_replaced, note_if_outdated
from radius.packets import LoginRequest, Origin, RefreshRequest
from tenants import audit
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action
from tenants.services import require_for_edit

UNKNOWN_ADDRESSES_KEPT = 20


class RouterDetails(TypedDict, total=False):
    name: str
    address: str
    secret: str
    kind: str
    disconnect_port: int | None
    require_message_authenticator: bool
    enabled: bool


def add_router(actor: Actor, **details: Unpack[RouterDetails]) -> Router:
    """A router that FreeRADIUS will answer from now on. Given no secret, it gets a random one."""
    actor.require(Action.MANAGE)
    router = Router(tenant=actor.tenant)
    required = {"name": "", "address": "", "secret": secrets.token_hex(16)}
    with write_transaction():
        changed = _save(router, {**required, **details})
        changed.pop("secret")
        audit.record(actor, "router.created", router, **changed)
    return router


def edit_router(actor: Actor, router_id: int, **details: Unpack[RouterDetails]) -> Router:
    require_for_edit(actor, Action.MANAGE, only_revokes=details == {"enabled": False})
    with write_transaction():
        router = Router.find(actor, router_id, lock=True)
        before = copy(router)
        if changed := _save(router, dict(details)):
            audit.record_change(actor, "router.changed", before, router, changed)
            # The change may be what its Disconnect-Requests were waiting for.
            waiting = Session.unscoped.filter(router=router, disconnect_due_at__gt=clock.now())
            waiting.update(disconnect_due_at=clock.now())
    return router


def reveal_secret(actor: Actor, router_id: int) -> str:
    """The secret, for the lines to paste into the router. Reading it is audited."""
    actor.require(Action.READ_SECRETS)
    router = Router.find(actor, router_id)
    with write_transaction():
        audit.record(actor, "router.secret_read", router)
    return router.secret


def _save(router: Router, details: dict[str, Any]) -> dict[str, Any]:
    if "address" in details:
        details["address"] = _checked_address(details["address"])
    changed = assign_and_validate(router, details)
    if "address" in changed:
        router.last_heard_at = router.last_looked_up_at = None
    if changed.keys() & {"address", "secret", "disconnect_port"}:
        router.disconnect_problem = ""
    if changed:
        try:
            router.save()
        except IntegrityError:
            message = _("Another router has this address.")
            raise Invalid.field("address", message, "address_taken") from None
    return changed


def _checked_address(typed: str) -> str:
    if text := spell_address(typed.strip()):
        address = ip_address(text)
        is_special = address.is_multicast or address.is_unspecified or address.is_link_local
        if "%" not in text and (address.is_loopback or not (is_special or address.is_reserved)):
            return text
    message = _("Give the one IP address that its packets come from, such as 192.0.2.1.")
    raise Invalid.field("address", message)


def refresh_routers(actor: Actor, request: RefreshRequest) -> list[Router]:
    """The routers that FreeRADIUS is to answer. Notes which addresses have sent it packets."""
    actor.require(Action.SERVE_RADIUS)
    note_if_outdated(actor.tenant, [request])
    forget_if_replaced(actor.tenant, request)
    routers = {router.address: router for router in Router.of(actor.tenant).order_by("id")}
    _note_looked_up([routers[address] for address in request.known_senders if address in routers])
    strangers = [address for address in request.unknown_senders if address not in routers]
    for address in strangers[:UNKNOWN_ADDRESSES_KEPT]:
        _note_unknown_address(actor.tenant, address)
    return [router for router in routers.values() if router.enabled]


def look_up_router(actor: Actor, origin: Origin) -> Router:
    """The configuration that 0.2.0 printed asks for one router at a time."""
    actor.require(Action.SERVE_RADIUS)
    note_if_outdated(actor.tenant, [origin])
    [router] = routers_of(actor.tenant, [origin])
    if router is None and origin.source:
        _note_unknown_address(actor.tenant, origin.source)
    if router is None or not router.enabled:
        raise Router.not_found()
    _note_looked_up([router])
    return router


def routers_of(tenant: Tenant, origins: Sequence[Origin]) -> list[Router | None]:
    """The router at each packet's source. What a packet says of its own address is not believed."""
    addresses = [origin.source for origin in origins]
    rows = rows_where_in(Router, "address", list(set(addresses)), tenant_id=tenant.id)
    known = {router.address: router for router in rows}
    return [known.get(address) for address in addresses]


def hear_login(router: Router, request: LoginRequest, password: str) -> None:
    """Note a login from `router`. Raises NotFound if it must get no answer at all."""
    if not router.enabled:
        raise NotFound("This router is disabled.", "router_disabled")
    if router.require_message_authenticator and not request.is_signed:
        raise NotFound("This router's logins need a Message-Authenticator.", "login_unsigned")
    # FreeRADIUS cannot tell a wrong secret from a wrong password, unless the login is signed.
    if request.is_signed or (password and request.has_password(password) is not False):
        note_heard(router)
    if request.is_signed and not router.require_message_authenticator:
        _note(router, require_message_authenticator=True)


def note_heard(router: Router) -> None:
    if is_due_for_noting(router.last_heard_at):
        _note(router, last_heard_at=clock.now())


def _note_looked_up(routers: list[Router]) -> None:
    if due := [router.id for router in routers if is_due_for_noting(router.last_looked_up_at)]:
        rows = Router.unscoped.filter(id__in=due)
        write_unless_busy(lambda: rows.update(last_looked_up_at=clock.now()))


def _note(router: Router, **columns: Any) -> None:
    """No login waits for this. If the database is busy, the router's next packet is noted."""
    write_unless_busy(lambda: Router.unscoped.filter(id=router.id).update(**columns))
    vars(router).update(columns)


def _note_unknown_address(tenant: Tenant, address: str) -> None:
    noted = UnknownAddress.of(tenant)
    latest = dict(noted.order_by("-last_seen_at").values_list("address", "last_seen_at"))
    is_flooded = len(latest) >= UNKNOWN_ADDRESSES_KEPT and not is_due_for_noting(
        min(latest.values())
    )
    if is_flooded or not is_due_for_noting(latest.get(address)):
        return
    row = UnknownAddress(tenant=tenant, address=address, last_seen_at=clock.now())

    def replace_oldest() -> None:
        noted.filter(address__in=[address, *list(latest)[UNKNOWN_ADDRESSES_KEPT - 1 :]]).delete()
        noted.bulk_create([row], ignore_conflicts=True)

    write_unless_busy(replace_oldest)
