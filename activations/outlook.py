"""What a subscriber's next period is, what it costs, and what it waits for. It only reads."""

from dataclasses import dataclass
from datetime import timedelta
from enum import Enum, auto

from django.db.models import Q, QuerySet

from activations.models import Plan, Subscription
from activations.prices import price_to, renewal_price_in_query
from core import clock

# How long before the expiry a renewal is bought. It is well under the shortest renewal plan, or a
# renewal would be due again at once.
LEAD = timedelta(minutes=5)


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
    plan: Plan | None = None  # what a payment would buy. With None, no money would renew them
    price: int = 0  # to them
    short: int = 0  # what must come in, before any rounding

    @property
    def is_covered(self) -> bool:
        """Whether it will be renewed with no more money."""
        return self.wait in (RenewalWait.EXPIRY, RenewalWait.NOTHING)


def renewal_outlook(subscription: Subscription) -> RenewalOutlook:
    """`can_auto_renew` and `due_renewals`, for one subscription and with the reason."""
    plan = plan_a_payment_buys(subscription)
    if plan is None:
        return RenewalOutlook(_wait(subscription, short=0))
    price, balance = price_to(subscription, plan), subscription.subscriber.wallet.balance
    short = max(price - balance, 0)
    if subscription.renewal_plan_id is None:  # so only a payment buys it, whatever the wallet holds
        short = short or price
    return RenewalOutlook(_wait(subscription, short), plan, price, short)


def plan_a_payment_buys(subscription: Subscription) -> Plan | None:
    """Their renewal plan or, with none, their latest plan if it has a price."""
    plan, latest = subscription.renewal_plan, subscription.after_takeover().plan
    if plan is None and latest and price_to(subscription, latest):
        plan = latest
    is_renewable = plan and subscription.may_renew(plan) and subscription.subscriber.enabled
    return plan if is_renewable else None


def _wait(subscription: Subscription, short: int) -> RenewalWait:
    if not (subscription.auto_renew or subscription.renews_once):
        return RenewalWait.SWITCHED_OFF
    if subscription.renewal_plan is None:
        return RenewalWait.NO_PLAN
    if not subscription.subscriber.enabled:
        return RenewalWait.DISABLED
    if not subscription.may_renew(subscription.renewal_plan):
        return RenewalWait.RETIRED
    if short:
        return RenewalWait.MONEY
    return RenewalWait.NOTHING if is_ending(subscription) else RenewalWait.EXPIRY


def is_ending(subscription: Subscription) -> bool:
    """Whether it has ended, or ends so soon that its renewal is due."""
    now = clock.now()
    return not (subscription.has_time_left(now + LEAD) or subscription.is_paused(now))


def can_auto_renew() -> Q:
    """The subscriptions that will be renewed with no more money, as things stand."""
    return Q(
        Q(auto_renew=True) | Q(renews_once=True),
        Q(renewal_plan__retired=False) | Q(paid_price__gt=0),
        subscriber__enabled=True,
        subscriber__wallet__balance__gte=renewal_price_in_query(),
    )


def due_renewals() -> QuerySet[Subscription]:
    """Every tenant's subscriptions that are ending or have ended, and can be renewed now."""
    now = clock.now()
    ending = Q(expires_at__lte=now + LEAD) | Q(expires_at=None)
    due = Subscription.unscoped.filter(can_auto_renew(), ending, tenant__paused=False)
    return due.exclude(paused_until__gt=now)
