"""The steps that put a subscription back as it was before an activation, keeping later gifts."""

from datetime import datetime

from django.utils.translation import gettext as _

from activations.gifts import add_data, extension_of
from activations.models import Activation, Plan, Refund, RenewalHold, Subscription
from activations.periods import Span
from core import clock
from core.errors import Conflict, InsufficientFunds, NotAllowedNow
from core.once import Intent
from tenants import audit
from tenants.actors import Actor
from wallets.ledger import LockedWallet, post_leg
from wallets.models import Account, Kind, Line


def check_refundable(subscription: Subscription, activation: Activation) -> None:
    if Refund.unscoped.filter(activation=activation).exists():
        raise Conflict(_("This activation is already refunded."), "already_reversed")
    if subscription.activation_id != activation.id:
        raise NotAllowedNow(_("Refund the subscriber's later activations first."), "not_latest")


def take_credit_back(intent: Intent, wallet: LockedWallet, change: Activation) -> Line | None:
    """The plan before the change returns, and so must the credit that was given for it."""
    try:
        return post_leg(
            intent.leg("credit"),
            Kind.CREDIT_REVERSAL,
            wallet,
            Account.SALES,
            change.credited,
            reverses=change.credit_line,
        )
    except InsufficientFunds:
        raise InsufficientFunds(
            _(
                "This change of plan came with a credit, which the wallet no longer holds. "
                "Deposit it first. No money moved."
            )
        ) from None


def roll_back(actor: Actor, intent: Intent, subscription: Subscription, refund: Refund) -> None:
    activation, given_on = refund.activation, subscription.plan
    assert given_on
    gift_time, gift_bytes = _gifts_left(subscription, activation)
    subscription.follow(activation.previous, activation.previous_extension)
    if not activation.extends:
        subscription.used_bytes = activation.used_bytes_before
        subscription.used_seconds = activation.used_seconds_before
    if gift_time.length or (gift_bytes and subscription.has_time_left(clock.now())):
        given_from = _give_again(actor, subscription, given_on, gift_time, gift_bytes)
        extension = extension_of(intent.leg("gift"), subscription, given_from, gift_bytes)
        extension.refund = refund
        extension.save()
        subscription.extension = extension
    _stop_renewal(actor, subscription, activation)
    subscription.save()


def _gifts_left(subscription: Subscription, latest: Activation) -> tuple[Span, int]:
    """Whatever the subscription has beyond its latest activation was given, and is used last."""
    assert subscription.expires_at
    time = Span(max(clock.now().replace(microsecond=0), latest.expires_at), subscription.expires_at)
    # A gift that an earlier refund left standing alone began afresh, and holds no bought data.
    bought_bytes = latest.quota_bytes if subscription.started_at == latest.started_at else 0
    given_bytes = (subscription.quota_bytes or 0) - (bought_bytes or 0)
    return time, min(given_bytes, subscription.bytes_left or 0)


def _give_again(
    actor: Actor, subscription: Subscription, plan: Plan, time: Span, given_bytes: int
) -> datetime:
    """Add the gifts to the restored subscription, and return the instant that they run from."""
    now = clock.now().replace(microsecond=0)
    if subscription.expires_at and subscription.expires_at > now:
        given_from = subscription.expires_at
        add_data(subscription, given_bytes)
    else:
        # Nothing else is left, so the gift stands alone, on the plan that it was given on. Time
        # is no use without data, so unless data was given too it keeps one period's allowance.
        given_from = subscription.started_at = now
        subscription.plan, subscription.online_seconds = plan, plan.online_seconds
        subscription.quota_bytes = given_bytes or plan.quota_bytes
        subscription.start_counting_afresh()
    subscription.expires_at = time.moved_to(given_from, actor.tenant.zone).end
    return given_from


def _stop_renewal(actor: Actor, subscription: Subscription, refunded: Activation) -> None:
    """Otherwise the worker, or the next payment, would buy back what was just refunded."""
    if subscription.renewal_plan_id == refunded.plan_id:
        subscription.renewal_plan_id = refunded.previous_renewal_plan_id
        subscription.rises_before = refunded.previous_rises_before
    subscription.cancel_waiting_purchase()
    if subscription.auto_renew:
        subscription.auto_renew, subscription.renewal_hold = False, RenewalHold.SWITCHED_OFF
        audit.record(actor, "subscription.changed", refunded.subscriber, auto_renew=False)
    elif not subscription.renewal_hold:
        subscription.renewal_hold = RenewalHold.REFUNDED
