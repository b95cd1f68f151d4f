"""Who may connect, judged at the request. FreeRADIUS checks the password itself."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum

from activations.models import Plan, Subscription
from core import clock
from core.text import fold
from radius.models import LONGEST_SESSION, Session
from tenants.actors import Actor
from tenants.roles import Action
from wallets.models import Subscriber


class Obstacle(Enum):
    """Why someone cannot connect, in the words that they are shown."""

    NO_LOGIN = "The username or the password is wrong."
    DISABLED = "This account is disabled. Contact your provider."
    NO_PLAN = "This account has no plan. Buy one to connect."
    EXPIRED = "Your plan has expired. Renew it to connect."
    NO_QUOTA = "Your data is used up. Renew your plan to connect."
    DEVICES = "This account is in use on as many devices as its plan allows."


@dataclass(frozen=True, slots=True)
class Grant:
    """What a subscriber gets, if they prove that they know their password."""

    subscriber: Subscriber
    at: datetime
    plan: Plan
    time_left: timedelta
    bytes_left: int | None


def authorize(actor: Actor, *, username: str, device: str) -> Grant | Obstacle:
    actor.require(Action.SERVE_RADIUS)
    now = clock.now()
    subscribers = Subscriber.of(actor.tenant).select_related("subscription__plan")
    subscriber = subscribers.filter(username_key=fold(username)).first()
    if subscriber is None:
        return Obstacle.NO_LOGIN
    subscription = getattr(subscriber, "subscription", None) or Subscription()
    if obstacle := obstacle_for(subscriber, subscription, now):
        return obstacle
    assert subscription.plan and subscription.expires_at
    online = Session.of(actor.tenant).filter(Session.online_at(now), subscriber=subscriber)
    others = online.exclude(device=device).values("device").distinct()
    if others.count() >= subscription.plan.devices:
        return Obstacle.DEVICES
    time_left = min(subscription.expires_at - now, LONGEST_SESSION)
    return Grant(subscriber, now, subscription.plan, time_left, subscription.bytes_left)


def obstacle_for(
    subscriber: Subscriber, subscription: Subscription, now: datetime
) -> Obstacle | None:
    """What keeps a subscriber out, whichever device they use."""
    if not subscriber.password:
        return Obstacle.NO_LOGIN
    if not subscriber.enabled:
        return Obstacle.DISABLED
    if subscription.expires_at is None:
        return Obstacle.NO_PLAN
    if subscription.is_running(now):
        return None
    return Obstacle.EXPIRED if subscription.expires_at <= now else Obstacle.NO_QUOTA
