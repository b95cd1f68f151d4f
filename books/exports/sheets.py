"""The columns of each kind of export. Whoever the maker may not see stays unnamed."""

from collections.abc import Callable, Iterator
from typing import Any

from django.db.models import Case, CharField, F, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce

from activations.models import Activation
from books.models import Export
from books.models.files import ExportKind
from cards.models import Redemption
from tenants.actors import Actor
from tenants.models import TenantOwned
from wallets.models import Line, Subscriber

# Where each value comes from, by its heading.
Columns = dict[str, Any]


def _subscriber(actor: Actor, path: str) -> Any:
    name = F(f"{path}__username")
    if not actor.is_reseller:
        return name
    return Case(When(Q(**{f"{path}__manager_id": actor.manager_id}), name))


def _manager(actor: Actor, path: str) -> Any:
    name = F(f"{path}__username")
    return name if actor.sees_everything else Case(When(Q(**{path: actor.manager_id}), name))


def _holder(actor: Actor, wallet: str) -> Any:
    return Coalesce(
        _subscriber(actor, f"{wallet}__subscriber"), _manager(actor, f"{wallet}__manager")
    )


def _yes_or_no(condition: Q) -> Case:
    return Case(When(condition, Value("true")), default=Value("false"))


def _currency(actor: Actor) -> Value:
    return Value(actor.tenant.currency_code, CharField())


def _journal(actor: Actor) -> Columns:
    return {
        "id": "id",
        "created_at": "created_at",
        "kind": "kind",
        "amount": "amount",
        "currency": _currency(actor),
        "source_type": "source_account",
        "source": _holder(actor, "source"),
        "destination_type": "destination_account",
        "destination": _holder(actor, "destination"),
        "subscriber": _subscriber(actor, "subscriber"),
        "method": "method",
        "reference": "reference",
        "reverses": "reverses_id",
        "corrects": "corrects_id",
        "made_by": _manager(actor, "actor"),
        "request_id": "request_id",
        "note": "note",
    }


def _users(actor: Actor) -> Columns:
    return {
        "id": "id",
        "username": "username",
        "full_name": "full_name",
        "phone": "phone",
        "email": "email",
        "reseller": _manager(actor, "manager"),
        "enabled": _yes_or_no(Q(enabled=True)),
        "balance": "wallet__balance",
        "currency": _currency(actor),
        "plan": "subscription__plan__name",
        "expires_at": "subscription__expires_at",
        "created_at": "created_at",
    }


def _activations(actor: Actor) -> Columns:
    return {
        "id": "id",
        "created_at": "created_at",
        "user_id": "subscriber_id",
        "subscriber": _subscriber(actor, "subscriber"),
        "plan": "plan__name",
        "amount": "amount",
        "currency": _currency(actor),
        "pay_with": "pay_with",
        "expires_at": "expires_at",
        "invoice_number": "invoice__number",
        "refunded": _yes_or_no(Q(refund__isnull=False)),
        "made_by": _manager(actor, "actor"),
        "request_id": "request_id",
        "note": "note",
    }


def _redemptions(actor: Actor) -> Columns:
    return {
        "id": "id",
        "created_at": "created_at",
        "user_id": "subscriber_id",
        "subscriber": _subscriber(actor, "subscriber"),
        "card_id": "card_id",
        "batch_id": "card__batch_id",
        "position": "card__position",
        "mode": "mode",
        "amount": "amount",
        "currency": _currency(actor),
        "plan": "card__batch__plan__name",
        "made_by": _manager(actor, "actor"),
        "request_id": "request_id",
        "note": "note",
    }


SHEETS: dict[str, tuple[type[TenantOwned], Callable[[Actor], Columns]]] = {
    ExportKind.JOURNAL: (Line, _journal),
    ExportKind.USERS: (Subscriber, _users),
    ExportKind.ACTIVATIONS: (Activation, _activations),
    ExportKind.REDEMPTIONS: (Redemption, _redemptions),
}


def sheet(actor: Actor, export: Export) -> tuple[list[str], Iterator[list[Any]]]:
    """An export's heading, and its rows, oldest first."""
    table, columns_for = SHEETS[export.kind]
    columns = columns_for(actor)
    rows: QuerySet[Any] = table.visible_to(actor).order_by("pk")
    if export.starts_at:
        rows = rows.filter(created_at__gte=export.starts_at)
    if export.ends_at:
        rows = rows.filter(created_at__lt=export.ends_at)
    currency, zone = actor.tenant.currency, actor.tenant.zone
    amounts = [n for n, heading in enumerate(columns) if heading in ("amount", "balance")]
    times = [n for n, heading in enumerate(columns) if heading.endswith("_at")]

    def shown(row: tuple[Any, ...]) -> list[Any]:
        values = list(row)
        for n in amounts:
            values[n] = currency.to_decimal(values[n])
        for n in times:
            values[n] = values[n] and values[n].astimezone(zone)
        return values

    return list(columns), map(shown, rows.values_list(*columns.values()).iterator())
