"""What a plan costs one subscriber, and how an amount that we ask for is rounded."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from django.db.models import BigIntegerField, Case, F, Value, When
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce, Least

from activations import above
from activations.discounts import discounted, discounted_in_query
from activations.models import Plan, Subscription
from core import clock
from tenants.models import Tenant

OLD_PRICE_LASTS = timedelta(days=31)


def price_to(subscription: Subscription, plan: Plan, at: datetime | None = None) -> int:
    """The price of a plan to this subscriber, by every road but a plan card.

    With `at`, an old price counts if it still held then.
    """
    price = discounted(
        price_before_discount(subscription, plan, at), subscription.subscriber.discount_percent
    )
    if plan.id == subscription.renewal_plan_id and subscription.paid_price is not None:
        return min(price, subscription.paid_price)
    return price


def price_before_discount(
    subscription: Subscription, plan: Plan, at: datetime | None = None
) -> int:
    """The plan's price, or an old one that still holds for them."""
    if plan.id != subscription.renewal_plan_id:
        return plan.price
    held = plan.old_prices_at(at or clock.now())
    return min([plan.price, *(old.price for old in held if old.rise > subscription.rises_before)])


class Discount(NamedTuple):
    amount: int = 0
    percent: Decimal = Decimal(0)


def discount_in(price: int, subscription: Subscription, plan: Plan) -> Discount:
    """What their discount took off a price, for its invoice.

    A price that was agreed before the plan's price or the discount changed shows none.
    """
    if not (percent := subscription.subscriber.discount_percent):
        return Discount()
    before = price_before_discount(subscription, plan)
    return Discount(before - price, percent) if price == discounted(before, percent) else Discount()


def renewal_price_in_query(subscription: str = "", subscriber: str = "subscriber__") -> Combinable:
    """`price_to` for the renewal plan, given the paths to the two rows. It makes one query."""
    now, listed = clock.now(), F(f"{subscription}renewal_plan__price")
    raised = Plan.unscoped.filter(old_price_until__gte=now).only("price", "price_rises")
    held = [(old, plan) for plan in raised for old in plan.old_prices_at(now)]
    cheapest_first = [
        When(
            **{f"{subscription}renewal_plan": plan, f"{subscription}rises_before__lt": old.rise},
            then=Value(min(old.price, plan.price)),
        )
        for old, plan in sorted(held, key=lambda pair: pair[0].price)
    ]
    before_discount = Case(*cheapest_first, default=listed, output_field=BigIntegerField())
    price = discounted_in_query(before_discount, f"{subscriber}discount_percent")
    return Least(price, Coalesce(f"{subscription}paid_price", listed))


def paying_unit(tenant: Tenant) -> int:
    """What every amount to pay must be a multiple of, so that each provider takes it."""
    return whole_unit(tenant) if above.providers.takes_whole_units_only(tenant) else 1


def whole_unit(tenant: Tenant) -> int:
    return int(10**tenant.currency.exponent)


def round_up(amount: int, unit: int) -> int:
    return -(-amount // unit) * unit
