"""Finds the subscribers who have paid and cannot connect."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from activations.models import Subscription
from activations.prices import renewal_price_in_query
from core import clock
from tenants.actors import Actor
from wallets.models import Kind, Line, Subscriber

MONEY_THAT_COMES = (Kind.DEPOSIT, Kind.REDEEM, Kind.TRANSFER)


def paid_offline(actor: Actor) -> QuerySet[Subscriber]:
    """Those who are refused, although money has come since their last purchase or their wallet
    covers renewal. The disabled, the paused and walk-ins are left out.
    """
    now = clock.now()
    has_ended = Q(subscription__expires_at=None) | ~Subscription.running_at(now, "subscription__")
    is_unpaused = Q(subscription__paused_until=None) | Q(subscription__paused_until__lte=now)
    covers_renewal = Q(
        wallet__balance__gt=0,
        subscription__renewal_plan__retired=False,
        wallet__balance__gte=renewal_price_in_query("subscription__", ""),
    )
    return Subscriber.visible_to(actor).filter(
        has_ended | Q(password=""),
        is_unpaused,
        covers_renewal | _money_has_come(),
        enabled=True,
        walk_in=False,
    )


def _money_has_come() -> Q:
    """Money that has all gone out again, as a returned payment does, no longer counts."""
    sale = "subscription__activation__"
    came = Line.unscoped.filter(
        destination=OuterRef("wallet"),
        id__gt=Coalesce(OuterRef(f"{sale}line_id"), 0),
        # A free or imported period has no line to count from.
        created_at__gte=Coalesce(OuterRef(f"{sale}created_at"), "created_at"),
        kind__in=MONEY_THAT_COMES,
    )
    went_out = Line.unscoped.filter(source=OuterRef("destination"), id__gt=OuterRef("id"))
    still_here = Q(Exists(came), wallet__balance__gt=0)
    settled_a_debt = Exists(came.filter(~Exists(went_out), destination_balance__lte=0))
    return still_here | Q(settled_a_debt, wallet__balance__lte=0)
