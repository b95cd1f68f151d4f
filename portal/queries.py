"""The plans that a subscriber is offered, and the history that they are shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from activations.models import Plan, Service
from activations.plans import plans_on_sale
from activations.queries import subscription_of
from invoices.models import Invoice
from tenants.actors import Actor
from wallets.models import Account, Kind, Line, Wallet

ROWS_SHOWN = 40  # of each list, which keeps the page light

TITLES = {
    Kind.DEPOSIT: _("Payment"),
    Kind.REDEEM: _("Card"),
    Kind.ACTIVATION: _("Plan"),
    Kind.CHARGE: _("Charge"),
    Kind.TRANSFER: _("Transfer"),
    Kind.WITHDRAW: _("Paid back to you"),
    Kind.RETURN: _("Paid back to you"),
    Kind.REFUND: _("Refund"),
    Kind.CHARGE_REFUND: _("Refund"),
    Kind.CREDIT: _("Credit for unused time"),
    Kind.OPENING: _("Opening balance"),
}
DEFAULT_TITLE = _("Correction")


@dataclass(frozen=True, slots=True)
class HistoryEntry:
    title: Any
    at: datetime
    amount: int  # negative if it lowered their balance
    detail: str  # how it was paid. Never an operator's note, or another subscriber's name


def plans_for(actor: Actor) -> list[Plan]:
    """The plans on sale, cheapest first. Those for another kind of connection are left out."""
    current = subscription_of(actor, actor.subscriber_id or 0).plan
    service = current.service if current else Service.ANY
    fitting = [
        plan
        for plan in plans_on_sale(actor)
        if Service.ANY in (service, plan.service) or plan.service == service
    ]
    return sorted(fitting, key=lambda plan: plan.price)


def recent_money(actor: Actor) -> Iterator[HistoryEntry]:
    """What moved their wallet, and what they paid for at the counter."""
    wallet_id = (
        Wallet.of(actor.tenant).values_list("id", flat=True).get(subscriber=actor.subscriber_id)
    )
    for line in Line.visible_to(actor).order_by("-id")[:ROWS_SHOWN]:
        is_paid_in = line.source_account in (Account.CASH, Account.SUSPENSE)
        is_spent = line.source_id == wallet_id or line.destination_account == Account.SALES
        yield HistoryEntry(
            title=TITLES.get(Kind(line.kind), DEFAULT_TITLE),
            at=line.paid_at or line.created_at,
            amount=-line.amount if is_spent else line.amount,
            detail=f"{line.method} {line.reference}" if is_paid_in and line.reference else "",
        )


def recent_invoices(actor: Actor) -> QuerySet[Invoice]:
    return Invoice.visible_to(actor).order_by("-id")[:ROWS_SHOWN]
