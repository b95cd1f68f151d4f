"""What is left of a subscriber's periods, and what it is worth when they change to another plan."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from activations.models import Activation, Subscription
from activations.pause_history import pause_history
from activations.periods import Span, allowance_share_left, moved, time_share_left, unused_value
from invoices.models import Invoice
from wallets.models import Account


@dataclass(frozen=True, slots=True)
class Credit:
    invoice: Invoice
    amount: int


def unused_credits(subscription: Subscription, at: datetime) -> tuple[Credit, ...]:
    """What each paid period of the current run is still worth at an instant, oldest first."""
    at = _when_running(subscription, at)
    return tuple(
        Credit(activation.invoice, amount)
        for activation, period in _unexpired_periods(subscription, at)
        if (amount := _unused_value_of(activation, period, subscription, at))
    )


@dataclass(frozen=True, slots=True)
class TimeLeft:
    bought: timedelta  # in activations, whoever paid for them
    given: timedelta  # by gifts and for outages


def time_left(subscription: Subscription, at: datetime) -> TimeLeft:
    """Lent days count as neither."""
    assert subscription.expires_at
    at = max(_when_running(subscription, at), subscription.lent_until or at)
    rest = Span(at, subscription.expires_at)
    if subscription.loan_id:
        return TimeLeft(timedelta(0), rest.length)
    latest = subscription.activation
    if latest and not subscription.extension_id and latest.counted_from == latest.started_at:
        return TimeLeft(rest.length, timedelta(0))  # the run is unbroken, which spares two queries
    periods = _unexpired_periods(subscription, at)
    bought = sum((period.within(rest).length for _sale, period in periods), timedelta(0))
    return TimeLeft(bought, max(rest.length - bought, timedelta(0)))


def _when_running(subscription: Subscription, at: datetime) -> datetime:
    """A paused plan is now as it will be when the pause ends."""
    return max(at, subscription.paused_until or at)


def _unexpired_periods(subscription: Subscription, at: datetime) -> list[tuple[Activation, Span]]:
    """The periods of the current run, oldest first, where pauses have moved them."""
    pauses = pause_history(subscription.subscriber_id)
    standing = Activation.unscoped.filter(subscriber_id=subscription.subscriber_id, refund=None)
    periods = []
    for activation in standing.select_related("plan", "line", "invoice").order_by("-id").iterator():
        end = moved(activation.expires_at, pauses.since_activation(activation.id))
        if end <= at:
            break
        periods.append((activation, Span(end - _period_as_sold(activation).length, end)))
        if not activation.extends:
            break
    return periods[::-1]


def _period_as_sold(activation: Activation) -> Span:
    if activation.line and activation.invoice.period_start:
        return Span(activation.invoice.period_start, activation.expires_at)
    if not activation.periods:  # it was imported
        return Span(activation.started_at, activation.expires_at)
    run_before = replace(activation.run_of(activation.plan), periods=activation.periods - 1)
    return Span(run_before.end, activation.expires_at)


def _unused_value_of(
    activation: Activation, period: Span, subscription: Subscription, at: datetime
) -> int:
    """A free, imported or goodwill period is worth nothing, since nobody paid us for it."""
    if activation.line is None or activation.line.source_account == Account.GOODWILL:
        return 0
    plan = activation.plan
    return unused_value(
        activation.amount,
        time_share_left(period, at),
        allowance_share_left(plan.quota_bytes, activation.quota_bytes, subscription.used_bytes),
        allowance_share_left(
            plan.online_seconds, activation.online_seconds, subscription.used_seconds
        ),
    )
