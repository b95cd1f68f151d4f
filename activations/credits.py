"""What the unused part of a plan is worth when the subscriber changes to another."""

from dataclasses import dataclass
from datetime import datetime

from activations.models import Activation, Subscription
from activations.periods import Span, allowance_share_left, time_share_left, unused_value
from invoices.models import Invoice
from wallets.models import Account


@dataclass(frozen=True, slots=True)
class Credit:
    invoice: Invoice
    amount: int


def unused_credits(subscription: Subscription, at: datetime) -> tuple[Credit, ...]:
    """What each paid period of the current run is still worth at an instant, oldest first."""
    standing = Activation.unscoped.filter(subscriber_id=subscription.subscriber_id, refund=None)
    credits = []
    for activation in standing.select_related("plan", "line", "invoice").order_by("-id").iterator():
        if activation.expires_at <= at:
            break
        if amount := _unused_value_of(activation, subscription, at):
            credits.append(Credit(activation.invoice, amount))
        if not activation.extends:
            break
    return tuple(reversed(credits))


def _unused_value_of(activation: Activation, subscription: Subscription, at: datetime) -> int:
    """A free, imported or goodwill period is worth nothing, since nobody paid us for it."""
    if activation.line is None or activation.line.source_account == Account.GOODWILL:
        return 0
    plan, sold_from = activation.plan, activation.invoice.period_start
    assert sold_from
    return unused_value(
        activation.amount,
        time_share_left(Span(sold_from, activation.expires_at), at),
        allowance_share_left(plan.quota_bytes, activation.quota_bytes, subscription.used_bytes),
        allowance_share_left(
            plan.online_seconds, activation.online_seconds, subscription.used_seconds
        ),
    )
