"""Automatic renewal: the system buys a subscriber's renewal plan from their wallet."""

import logging
from collections.abc import Collection, Iterable
from copy import copy
from datetime import datetime
from typing import Any, TypedDict, Unpack

from django.db.models import Max, QuerySet
from django.utils.translation import gettext as _

from activations.models import Activation, PayWith, Plan, RenewalHold, Subscription
from activations.models.sales import RENEWAL_KEY_PREFIX
from activations.offers import Offer, Order, check_offer, make_offer
from activations.plans import plan_on_sale, require_seller
from activations.queries import can_auto_renew, due_renewals, is_ending, subscription_of
from activations.selling import PaidOffer, record_sales
from core import clock, observe
from core.db import run_in_transaction, write_transaction
from core.errors import NotAllowedNow
from core.rows import insert_new, new_row, update_rows
from core.sql import compiled
from tenants import audit
from tenants.actors import Actor
from tenants.models import AuditEntry, Tenant
from tenants.roles import Action
from wallets.ledger import LockedWallets, draft_line, lock_wallets, post_lines
from wallets.models import Account, Kind, Subscriber

logger = logging.getLogger(__name__)


class RenewalChoice(TypedDict, total=False):
    auto_renew: bool
    renewal_plan_id: int | None


def set_renewal(
    actor: Actor,
    *,
    subscriber_id: int,
    expected_price: int | None = None,
    **choice: Unpack[RenewalChoice],
) -> Subscription:
    """Switch automatic renewal on or off, choose the plan that it buys, or both."""
    actor.require(Action.ACTIVATE)
    with write_transaction():
        lock_wallets(actor, subscribers=[subscriber_id])
        subscriber = Subscriber.find(actor, subscriber_id)
        subscription = subscription_of(actor, subscriber_id)
        before = copy(subscription)
        if (plan_id := choice.get("renewal_plan_id", before.renewal_plan_id)) is None:
            subscription.renewal_plan = None
        elif plan_id != before.renewal_plan_id:
            subscription.renewal_plan = _renewable(plan_on_sale(actor, plan_id))
        if "auto_renew" in choice:
            _set_auto_renew(actor, subscription, choice["auto_renew"])
        if (plan := subscription.renewal_plan) and expected_price not in (None, plan.price):
            message = _("The plan or its price has changed since you looked. Nothing was changed.")
            raise NotAllowedNow(message, "offer_changed")
        subscription.save()
        audit.record_all(_audit_entries(actor, subscriber, before, subscription))
    return subscription


def _set_auto_renew(actor: Actor, subscription: Subscription, on: bool) -> None:
    plan = subscription.renewal_plan
    if on and not subscription.auto_renew and plan and not plan.price:
        require_seller(actor, plan)  # only an owner may restart the renewal of a free plan
    subscription.auto_renew = on
    subscription.renewal_hold = "" if on else RenewalHold.SWITCHED_OFF
    if on and subscription.renewal_plan_id is None and subscription.plan:
        require_seller(actor, subscription.plan)
        subscription.renewal_plan = _renewable(subscription.plan)


def _renewable(plan: Plan) -> Plan:
    if not plan.is_renewable:
        message = _("A plan of under an hour is not renewed automatically. Choose a longer one.")
        raise NotAllowedNow(message, "plan_too_short")
    return plan


def _audit_entries(
    actor: Actor, subscriber: Subscriber, before: Subscription, after: Subscription
) -> list[AuditEntry]:
    """One unsaved entry, or none if nothing changed."""
    changed = []
    if (before.auto_renew, before.renewal_hold) != (after.auto_renew, after.renewal_hold):
        changed.append("auto_renew")
    if before.renewal_plan_id != after.renewal_plan_id:
        changed.append("renewal_plan")
    if not changed:
        return []
    action = "subscription.changed"
    return [audit.change_entry(actor, action, before, after, changed, subject=subscriber)]


def renew(tenant: Tenant, subscriber_ids: Collection[int]) -> list[Activation]:
    """Buy one period for each of these whose renewal is still due, in one transaction."""

    def if_still_due() -> list[Activation]:
        # A cashier, a refund, the switch and another worker all take these locks first.
        locked = lock_wallets(Actor.system(tenant), subscribers=subscriber_ids)
        due = due_renewals().filter(tenant_id=tenant.id, subscriber_id__in=subscriber_ids)
        return _buy_renewal_plans(locked, _with_plans(due))

    renewals = run_in_transaction(if_still_due)
    effects = [(renewal.request_id, "effect") for renewal in renewals]
    observe.record_outcomes(Activation._meta.db_table, tenant.id, effects)
    return renewals


def renew_after_payments(tenant: Tenant, subscriber_ids: list[int]) -> None:
    """Renew subscribers whose locked wallets have just been credited with payments.

    It switches renewal on, unless a person or a refund switched it off, and buys the renewal plan
    for those who have nothing running, in the order given.
    """
    system = Actor.system(tenant)
    # Someone who pays before their first plan has no row yet to hold the switch.
    new = _without_subscription(tenant, subscriber_ids)
    insert_new([new_row(Subscription, tenant=tenant, subscriber_id=whose) for (whose,) in new])
    _switch_renewal_on(system, _not_renewing(tenant, subscriber_ids))
    lapsed = _lapsed_who_can_afford_renewal(tenant, subscriber_ids, clock.now())
    if lapsed:
        places = {whose: place for place, whose in enumerate(subscriber_ids)}
        lapsed.sort(key=lambda row: places[row.subscriber_id])
        _buy_renewal_plans(
            lock_wallets(system, subscribers=[row.subscriber_id for row in lapsed]), lapsed
        )


# `@compiled` runs the query that a function builds, so its callers get a list.
@compiled
def _without_subscription(tenant: Tenant, ids: Collection[int]) -> QuerySet[Any, tuple[int]]:
    theirs = Subscriber.of(tenant).filter(id__in=ids, subscription=None, walk_in=False)
    return theirs.values_list("id")


def _without_renewal_hold(
    tenant: Tenant, subscriber_ids: Collection[int]
) -> QuerySet[Subscription]:
    return Subscription.of(tenant).filter(subscriber_id__in=subscriber_ids, renewal_hold="")


@compiled
def _not_renewing(tenant: Tenant, subscriber_ids: Collection[int]) -> QuerySet[Subscription]:
    theirs = _without_renewal_hold(tenant, subscriber_ids).exclude(
        auto_renew=True, renewal_plan__isnull=False
    )
    return theirs.select_related("subscriber", "plan").defer("subscriber__password")


@compiled
def _lapsed_who_can_afford_renewal(
    tenant: Tenant, subscriber_ids: Collection[int], now: datetime
) -> QuerySet[Subscription]:
    """Those with no running plan: it has expired or is used up, or they never had one."""
    # Someone whose next plan is about to take over has paid for it already.
    covered = _without_renewal_hold(tenant, subscriber_ids).filter(
        can_auto_renew(), takeover_at=None
    )
    return _with_plans(covered.exclude(Subscription.running_at(now)))


def _switch_renewal_on(system: Actor, subscriptions: list[Subscription]) -> None:
    entries = []
    for after in subscriptions:
        before = copy(after)
        after.auto_renew, latest = True, after.plan
        # Only an owner may choose a free plan as the renewal plan, so a payment never does.
        if after.renewal_plan_id is None and latest and latest.price and latest.is_renewable:
            after.renewal_plan = latest
        entries += _audit_entries(system, after.subscriber, before, after)
    if entries:
        update_rows(subscriptions, "auto_renew", "renewal_plan_id")
        audit.record_all(entries)


def _with_plans(subscriptions: QuerySet[Subscription]) -> QuerySet[Subscription]:
    return subscriptions.select_related("renewal_plan", "activation")


def _buy_renewal_plans(
    locked: LockedWallets, subscriptions: Iterable[Subscription]
) -> list[Activation]:
    """There is no `at_most_once` here: the caller locked the wallets, then checked who is due.

    The unique constraint on each renewal's key stands behind that.
    """
    system = locked.actor
    offers = {
        subscription.subscriber_id: offer
        for subscription in subscriptions
        if (offer := _renewal_offer(system.tenant, subscription))
    }
    if not offers:
        return []
    sales = []
    for subscriber_id, key in _renewal_keys(offers).items():
        offer, wallet = offers[subscriber_id], locked.subscribers[subscriber_id]
        meaning = Order(subscriber_id, offer.plan.id).meaning()
        intent = system.make_intent("activation", key, **meaning, pay_with=PayWith.WALLET)
        line = None
        if offer.price:
            leg = intent.leg("wallet")
            line = draft_line(leg, Kind.ACTIVATION, wallet, Account.SALES, offer.price)
        sales.append(PaidOffer(intent, wallet, offer, PayWith.WALLET, line))
    if lines := [sale.line for sale in sales if sale.line]:
        post_lines(lines)
    return record_sales(system.tenant, sales)


def _renewal_offer(tenant: Tenant, subscription: Subscription) -> Offer | None:
    """None if buying would give up paid time, or pass a limit."""
    plan = subscription.renewal_plan
    assert plan
    offer = make_offer(tenant, subscription, plan, plan.price, at_expiry=is_ending(subscription))
    try:
        check_offer(Order(subscription.subscriber_id, plan.id), offer)
    except NotAllowedNow as error:
        logger.warning(
            "Subscriber %d was not renewed: %s", subscription.subscriber_id, error.reason
        )
        return None
    return offer


def _renewal_keys(subscriber_ids: Collection[int]) -> dict[int, str]:
    """A renewal is named after the activation that it follows, so it can be bought only once.

    That is the newest one, even if it was refunded, since a refunded renewal keeps its key.
    """
    latest = dict(_latest_activations(list(subscriber_ids)))
    return {
        subscriber_id: f"{RENEWAL_KEY_PREFIX}{latest.get(subscriber_id, f'first-{subscriber_id}')}"
        for subscriber_id in subscriber_ids
    }


@compiled
def _latest_activations(subscriber_ids: Collection[int]) -> QuerySet[Any, Any]:
    theirs = Activation.unscoped.filter(subscriber_id__in=subscriber_ids)
    return theirs.values_list("subscriber_id").annotate(Max("id"))


def take_over(tenant: Tenant, subscriber_ids: Collection[int]) -> list[Subscription]:
    """Put in force the plans that renewal bought ahead, now that the plans before have ended."""
    with write_transaction():
        lock_wallets(Actor.system(tenant), subscribers=subscriber_ids)
        theirs = Subscription.of(tenant).filter(subscriber_id__in=subscriber_ids)
        due = theirs.filter(takeover_at__lte=clock.now()).select_related("activation")
        changed = [subscription.after_takeover() for subscription in due]
        update_rows(changed)
    return changed
