"""Reads subscriptions: what a subscriber has, what they could buy, and who is expiring."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import Enum, auto

from django.db.models import F, Q, QuerySet

from activations.credits import unused_credits
from activations.models import Activation, Plan, Subscription
from activations.models.sales import RENEWAL_KEY_PREFIX
from activations.offers import Offer, make_offer
from core import clock
from core.rows import new_row
from core.sql import compiled
from tenants.actors import Actor
from tenants.models import Tenant
from wallets.models import Line, Subscriber

# How long before the expiry a renewal is bought. It is well under the shortest renewal plan, or a
# renewal would be due again at once.
LEAD = timedelta(minutes=5)
JUST_RENEWED = timedelta(minutes=10)
USUAL_EXPIRING_DAYS = 7


def subscription_of(actor: Actor, subscriber_id: int) -> Subscription:
    """Someone who was never activated has an empty one, which is not stored until it changes.

    The caller has checked that the actor sees the subscriber and, to write, locked their wallet.
    """
    return subscriptions_of(actor.tenant, [subscriber_id])[subscriber_id]


def subscriptions_of(tenant: Tenant, subscriber_ids: Collection[int]) -> dict[int, Subscription]:
    """`subscription_of` for each of several subscribers, by their id."""
    stored = {row.subscriber_id: row for row in _stored_subscriptions(tenant, subscriber_ids)}
    return {
        whose: stored.get(whose) or new_row(Subscription, tenant=tenant, subscriber_id=whose)
        for whose in subscriber_ids
    }


@compiled
def _stored_subscriptions(
    tenant: Tenant, subscriber_ids: Collection[int]
) -> QuerySet[Subscription]:
    theirs = Subscription.of(tenant).filter(subscriber_id__in=subscriber_ids)
    return theirs.select_related("activation")


def quote(actor: Actor, *, subscriber_id: int, plan_id: int) -> Offer:
    """The price, the new expiry and any credit, for a buyer to see before they confirm."""
    subscription = subscription_of(actor, Subscriber.find(actor, subscriber_id).id)
    return quotes(actor, subscription, [Plan.find(actor, plan_id)])[0]


def quotes(actor: Actor, subscription: Subscription, plans: Iterable[Plan]) -> list[Offer]:
    offers = [make_offer(actor.tenant, subscription, plan, plan.price) for plan in plans]
    if not any(offer.replaces for offer in offers):
        return offers
    credits = unused_credits(subscription.after_takeover(), clock.now())
    return [replace(offer, credits=credits) if offer.replaces else offer for offer in offers]


def unused_credit(subscription: Subscription) -> int:
    """What a change of plan would credit now."""
    credits = unused_credits(subscription.after_takeover(), clock.now())
    return sum(credit.amount for credit in credits)


def expiring(actor: Actor, days: int = USUAL_EXPIRING_DAYS) -> QuerySet[Subscription]:
    """Those that end within `days` from now or, if it is negative, that have just ended."""
    now = clock.now()
    rows = Subscription.visible_to(actor)
    return rows.select_related("subscriber__wallet", "plan", "renewal_plan").filter(
        expires_at__range=sorted([now, now + timedelta(days=days)]),
        subscriber__enabled=True,
        subscriber__walk_in=False,
    )


class RenewalWait(Enum):
    """What stands between a subscription and its next automatic renewal."""

    SWITCHED_OFF = auto()
    NO_PLAN = auto()
    DISABLED = auto()
    RETIRED = auto()
    MONEY = auto()
    EXPIRY = auto()
    NOTHING = auto()


@dataclass(frozen=True, slots=True)
class RenewalOutlook:
    wait: RenewalWait
    plan: Plan | None
    short: int = 0  # what the wallet lacks

    @property
    def is_covered(self) -> bool:
        return self.wait in (RenewalWait.EXPIRY, RenewalWait.NOTHING)


def renewal_outlook(subscription: Subscription) -> RenewalOutlook:
    """`can_auto_renew` and `due_renewals`, for one subscription and with the reason."""
    subscriber, plan = subscription.subscriber, subscription.renewal_plan
    if not subscription.auto_renew:
        return RenewalOutlook(RenewalWait.SWITCHED_OFF, plan)
    if plan is None:
        return RenewalOutlook(RenewalWait.NO_PLAN, plan)
    if not subscriber.enabled:
        return RenewalOutlook(RenewalWait.DISABLED, plan)
    if plan.retired:
        return RenewalOutlook(RenewalWait.RETIRED, plan)
    if (short := plan.price - subscriber.wallet.balance) > 0:
        return RenewalOutlook(RenewalWait.MONEY, plan, short)
    return RenewalOutlook(
        RenewalWait.NOTHING if is_ending(subscription) else RenewalWait.EXPIRY, plan
    )


def is_ending(subscription: Subscription) -> bool:
    """Whether it has ended, or ends so soon that its renewal is due."""
    return not subscription.has_time_left(clock.now() + LEAD)


def can_auto_renew() -> Q:
    """The subscriptions whose next period automatic renewal can buy, as things stand."""
    return Q(
        auto_renew=True,
        renewal_plan__retired=False,
        subscriber__enabled=True,
        subscriber__wallet__balance__gte=F("renewal_plan__price"),
    )


def due_renewals() -> QuerySet[Subscription]:
    """Every tenant's subscriptions that are ending or have ended, and can be renewed now."""
    ending = Q(expires_at__lte=clock.now() + LEAD) | Q(expires_at=None)
    return Subscription.unscoped.filter(can_auto_renew(), ending, tenant__paused=False)


def recent_renewal(subscription: Subscription) -> Activation | None:
    """The automatic renewal of the last minutes, of which a seller may not have heard yet."""
    latest = subscription.activation
    if latest and latest.is_renewal and clock.now() - latest.created_at < JUST_RENEWED:
        return latest
    return None


def renewal_after(deposit: Line) -> Activation | None:
    """The automatic renewal that a deposit paid for: the wallet was short of its price before."""
    before = (deposit.destination_balance or 0) - deposit.amount
    return Activation.unscoped.filter(
        subscriber_id=deposit.subscriber_id or 0,
        request_id__startswith=RENEWAL_KEY_PREFIX,
        line_id__gt=deposit.id,
        created_at__lt=deposit.created_at + JUST_RENEWED,
        amount__gt=before,
        refund=None,
    ).first()


def renewal_coming_after(deposit: Line) -> Plan | None:
    """The plan that the worker is about to buy with a deposit that has just been made."""
    if clock.now() - deposit.created_at >= JUST_RENEWED:
        return None
    due = due_renewals().filter(subscriber_id=deposit.subscriber_id or 0).first()
    return due.renewal_plan if due else None
