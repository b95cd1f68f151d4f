"""The dashboard's figures, in minor units, read from the books in a fixed number of queries."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db.models import BigIntegerField, F, Q, QuerySet, Sum, Value

from cards.models import Batch, Card, Redemption, State, Void
from core import clock
from core.db import snapshot
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action
from wallets.models import Account, Line, Wallet


@dataclass(frozen=True, slots=True)
class Day:
    """Both are net of what went back that day, so a day that is over never changes.

    Cash and sales are two accounts, so money that is deposited and then spent is once in each.
    Goodwill, opening balances, commission and an owner's cards never touch the cash account.
    """

    day: date
    cash: int
    sales: int


@dataclass(frozen=True, slots=True)
class Owed:
    to_subscribers: int
    to_managers: int
    by_managers: int
    on_cards: int  # the face value of unused cards that can still be redeemed
    on_expired_cards: int


def by_day(actor: Actor, last: date, count: int) -> list[Day]:
    """The `count` days of the tenant's calendar that end with `last`, oldest first."""
    actor.require(Action.AUDIT)
    days = [last - timedelta(days=back) for back in reversed(range(count))]
    # A range of the index for each day is far quicker than working out every line's local date.
    first, *others = (_flows(actor.tenant, day, place) for place, day in enumerate(days))
    rows = sorted(first.union(*others, all=True))
    return [
        Day(days[place], int(taken - paid_out), int(sold - refunded))
        for place, taken, paid_out, sold, refunded in rows
    ]


def _flows(tenant: Tenant, day: date, place: int) -> QuerySet[Any]:
    lines = Line.of(tenant).filter(
        created_at__gte=clock.start_of(day, tenant.zone),
        created_at__lt=clock.end_of(day, tenant.zone),
    )
    return lines.values_list(Value(place)).annotate(
        taken=_sum("amount", source_account=Account.CASH),
        paid_out=_sum("amount", destination_account=Account.CASH),
        sold=_sum("amount", destination_account=Account.SALES),
        refunded=_sum("amount", source_account=Account.SALES),
    )


def owed(actor: Actor) -> Owed:
    actor.require(Action.AUDIT)
    tenant = actor.tenant
    with snapshot():
        wallets = Wallet.of(tenant).aggregate(
            subscribers=_sum("balance", subscriber__isnull=False),
            credit=_sum("balance", manager__isnull=False, balance__gt=0),
            debt=_sum("balance", balance__lt=0),
        )
        # From the records, which are far fewer than the cards.
        issued = _total(Batch.of(tenant), F("count") * F("value"))
        spent = _total(Redemption.of(tenant), F("amount")) + _total(Void.of(tenant), F("amount"))
        lapsed = Batch.of(tenant).filter(expires_at__lte=clock.now())
        expired = _total(
            Card.unscoped.filter(batch__in=lapsed, state=State.UNUSED), F("batch__value")
        )
    return Owed(
        to_subscribers=wallets["subscribers"],
        to_managers=wallets["credit"],
        by_managers=-wallets["debt"],
        on_cards=issued - spent - expired,
        on_expired_cards=expired,
    )


def _sum(column: str, **condition: object) -> Sum:
    return Sum(column, filter=Q(**condition), default=0)


def _total(rows: QuerySet[Any], amount: Any) -> int:
    return int(
        rows.aggregate(total=Sum(amount, default=0, output_field=BigIntegerField()))["total"]
    )
