"""What the books allow a subscriber. A login and a running session are judged by this one rule."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.utils.crypto import salted_hmac

from activations.models import Plan, Service, Status, Subscription
from core.sql import rows_where_in
from radius.models import Router
from radius.obstacles import Obstacle
from radius.stamps import Terms
from tenants.models import Tenant
from wallets.models import Subscriber

# A session that we cannot disconnect must end by itself, for a change to reach it.
LONGEST_UNWATCHED_SESSION = timedelta(days=1)
LONGEST_UNWATCHED_STAY_IN_POOL = timedelta(minutes=5)
LONGEST_SESSION = timedelta(seconds=2**31 - 1)

_PLAN_ENDED = {
    Status.EXPIRED: Obstacle.EXPIRED,
    Status.DATA_SPENT: Obstacle.DATA_SPENT,
    Status.TIME_SPENT: Obstacle.TIME_SPENT,
}


@dataclass(frozen=True, slots=True)
class Grant:
    """What a subscriber gets, if they prove that they know their password."""

    subscriber: Subscriber
    plan: Plan
    router: Router | None
    service: str
    at: datetime
    time_left: timedelta
    bytes_left: int | None = None
    expired_pool: str = ""  # if set, they get this and nothing of the plan
    address: str | None = None
    by_voucher: bool = False

    @property
    def terms(self) -> Terms:
        return Terms(self.digest, self.service, self.at + self.time_left, bool(self.expired_pool))

    @property
    def digest(self) -> str:
        """Covers all that only a new login can change. It is keyed, since it travels in clear."""
        plan, subscriber = self.plan, self.subscriber
        covered: list[object] = [subscriber.id, subscriber.password, self.expired_pool]
        if not self.expired_pool:
            covered += [plan.id, plan.upload_kbps, plan.download_kbps, plan.address_pool]
            covered += [plan.reply_attributes, subscriber.ip_address or ""]
        text, key = json.dumps(covered, sort_keys=True), settings.XRADIUS_ENCRYPTION_KEY
        return salted_hmac("session terms", text, key, algorithm="sha256").hexdigest()[:16]


def load_subscribers(tenant: Tenant, column: str, values: Sequence[int | str]) -> list[Subscriber]:
    """Those with any of `values` in `column`, each with their subscription and its plan."""
    subscribers = rows_where_in(Subscriber, column, values, tenant_id=tenant.id)
    ids = [subscriber.id for subscriber in subscribers]
    subscriptions = rows_where_in(Subscription, "subscriber_id", ids, tenant_id=tenant.id)
    plan_ids = list(
        {subscription.plan_id for subscription in subscriptions if subscription.plan_id}
    )
    plans = {plan.id: plan for plan in rows_where_in(Plan, "id", plan_ids, tenant_id=tenant.id)}
    theirs = {subscription.subscriber_id: subscription for subscription in subscriptions}
    for subscriber in subscribers:
        subscription = subscriber.subscription = theirs.get(subscriber.id) or Subscription()
        subscription.plan = plans.get(subscription.plan_id or 0)
    return subscribers


def subscription_loaded_with(subscriber: Subscriber) -> Subscription:
    """The subscription that was loaded with them, or an empty one."""
    return getattr(subscriber, "subscription", None) or Subscription()


def judge(
    tenant: Tenant, subscriber: Subscriber, router: Router | None, service: str, now: datetime
) -> Grant | Obstacle:
    """Queries only if a booked plan is due and not yet in force. Devices are not counted."""
    subscription = subscription_loaded_with(subscriber)
    if subscription.takeover_at and subscription.takeover_at <= now:  # a modem beats the worker
        subscription = subscription.after_takeover()
    plan, expires_at = subscription.plan, subscription.expires_at
    obstacle = account_obstacle(subscriber, subscription, now)
    goes_to_pool = obstacle in _PLAN_ENDED.values() and service == Service.PPPOE
    if obstacle and not (goes_to_pool and tenant.expired_pool):
        return obstacle
    assert plan and expires_at
    if misplaced := place_obstacle(plan, router, service):
        return obstacle or misplaced
    is_watched = router is not None and router.disconnect_port is not None
    if obstacle:
        stay = LONGEST_UNWATCHED_SESSION if is_watched else LONGEST_UNWATCHED_STAY_IN_POOL
        return Grant(subscriber, plan, router, service, now, stay, expired_pool=tenant.expired_pool)
    time_left = min(expires_at - now, LONGEST_SESSION if is_watched else LONGEST_UNWATCHED_SESSION)
    if subscription.takeover_at:  # another plan begins then
        time_left = min(time_left, subscription.takeover_at - now)
    if subscription.seconds_left is not None:
        time_left = min(time_left, timedelta(seconds=subscription.seconds_left))
    bytes_left, address = subscription.bytes_left, subscriber.ip_address
    return Grant(subscriber, plan, router, service, now, time_left, bytes_left, address=address)


def account_obstacle(
    subscriber: Subscriber, subscription: Subscription, now: datetime
) -> Obstacle | None:
    """What keeps a subscriber from full service, wherever they connect."""
    if not subscriber.enabled:
        return Obstacle.DISABLED
    status = subscription.status(now)
    return Obstacle.NO_PLAN if status == Status.NO_PLAN else _PLAN_ENDED.get(status)


def place_obstacle(plan: Plan, router: Router | None, service: str) -> Obstacle | None:
    """What keeps a plan from being used here. An empty `service` is an unknown one."""
    if service and plan.service not in (Service.ANY, service):
        return Obstacle.WRONG_SERVICE
    if router and not router.enabled:
        return Obstacle.WRONG_ROUTER
    if plan.router_ids and not (router and router.id in plan.router_ids):
        return Obstacle.WRONG_ROUTER
    return None
