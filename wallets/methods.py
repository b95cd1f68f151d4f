"""The tenant's list of payment methods, which is what forms offer."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core.db import write_transaction
from core.errors import Conflict, Invalid, NotAllowedNow
from core.sql import compiled
from core.text import match_key
from core.validation import assign_and_validate
from tenants import audit
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action
from wallets.models import CASH, GOODWILL, PaymentMethod

MAX_METHODS = 200


def method_names(tenant: Tenant, keys: Collection[str] | None = None) -> dict[str, str]:
    """Each method's name as it was first typed, by its key. Without `keys`, all of them."""
    names = {CASH: CASH, GOODWILL: GOODWILL}
    if keys is None:
        return names | dict(PaymentMethod.of(tenant).values_list("key", "name"))
    return names if names.keys() >= set(keys) else names | dict(_names_of(tenant, set(keys)))


@compiled
def _names_of(tenant: Tenant, keys: Collection[str]) -> QuerySet[Any, tuple[str, str]]:
    return PaymentMethod.of(tenant).filter(key__in=keys).values_list("key", "name")


def register_methods(tenant: Tenant, names: Mapping[str, str]) -> None:
    """Add methods that money has just come by. A full list never turns money away.

    It runs in the caller's transaction.
    """
    if names and (room := MAX_METHODS - PaymentMethod.of(tenant).count()) > 0:
        methods = [PaymentMethod(tenant=tenant, key=key, name=names[key]) for key in sorted(names)]
        PaymentMethod.unscoped.bulk_create(methods[:room], ignore_conflicts=True)


def add_method(actor: Actor, *, name: str, retired: bool = False) -> PaymentMethod:
    actor.require(Action.MANAGE)
    method = PaymentMethod(tenant=actor.tenant, key=match_key(name))
    assign_and_validate(method, {"name": name.strip(), "retired": retired})
    if not method.key:
        raise Invalid.field("name", _("A method needs a letter or a digit."))
    if method.key == GOODWILL:
        raise Invalid.field("name", _("Goodwill is a gift, not a way to pay."))
    with write_transaction():
        methods = PaymentMethod.of(actor.tenant)
        if methods.count() >= MAX_METHODS:
            message = _("The list holds at most %(most)d methods.") % {"most": MAX_METHODS}
            raise NotAllowedNow(message, "too_many_methods")
        terms = {"name": method.name, "retired": retired}
        method, is_new = methods.get_or_create(tenant=actor.tenant, key=method.key, defaults=terms)
        if not is_new:
            message = _("This method is on the list already, as %(name)s.") % {"name": method.name}
            raise Conflict(message, "method_taken")
        audit.record(actor, "payment_method.created", method)
    return method


def edit_method(actor: Actor, method_id: int, **details: str | bool) -> PaymentMethod:
    """Retire a method or bring it back, or spell its name another way."""
    actor.require(Action.MANAGE)
    with write_transaction():
        method = PaymentMethod.find(actor, method_id, lock=True)
        changed = assign_and_validate(method, details)
        if changed and method.key == CASH:
            raise NotAllowedNow(_("Cash cannot be renamed or retired."), "method_is_cash")
        if match_key(method.name) != method.key:
            message = _("Only its capitals, spaces and punctuation can change. Add a new method.")
            raise Invalid.field("name", message)
        if changed:
            method.save()
            audit.record(actor, "payment_method.changed", method, **changed)
    return method
