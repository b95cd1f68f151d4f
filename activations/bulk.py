"""Many ordinary activations in one transaction, for `core.shared_commits`.

An ordinary one has a new key, pays the price of a plan that was sold before, gives no credit and
is not refused. Any other is left untouched, for `make_activation`.
"""

from collections.abc import Sequence

from activations.models import Activation, Plan, Subscription
from activations.offers import check_offer, make_offer
from activations.plans import require_on_sale, require_seller
from activations.queries import subscriptions_of
from activations.selling import Sale, record_sales
from activations.services import Purchase
from core.errors import DomainError
from core.once import Outcome, commit_together, outcomes_or_alone, records_of
from core.shared_commits import Alone
from core.sql import rows_where_in
from tenants.actors import Actor
from wallets.booking import Booking, payers_of
from wallets.ledger import draft_line, lock_wallets
from wallets.models import Account, Kind

Calls = Sequence[tuple[Actor, Purchase]]


def activate_together(calls: Calls) -> list[Outcome[Activation] | Alone]:
    """Activations by any managers of one tenant."""
    intents = [asked.intent for _actor, asked in calls]
    return commit_together(Activation, intents, lambda: _sell_all(calls))


def _sell_all(calls: Calls) -> list[Outcome[Activation] | Alone]:
    first_actor, purchases = calls[0][0], [asked for _actor, asked in calls]
    tenant, subscribers = first_actor.tenant, {asked.order.subscriber_id for asked in purchases}
    payers = [payers_of(actor, [asked.tender]) for actor, asked in calls if asked.tender]
    locked = lock_wallets(first_actor, subscribers=subscribers, payers=set().union(*payers))
    booking = Booking(locked, [asked.tender for asked in purchases if asked.tender])
    keys = set(records_of(Activation, [asked.intent for asked in purchases]))
    plan_ids = {asked.order.plan_id for asked in purchases}
    plans = {plan.id: plan for plan in rows_where_in(Plan, "id", plan_ids, tenant_id=tenant.id)}
    subscriptions = subscriptions_of(tenant, subscribers)

    sales: dict[int, Sale] = {}
    for place, (actor, asked) in enumerate(calls):
        plan = plans.get(asked.order.plan_id)
        # A subscriber's second purchase must see what their first has left.
        subscription = subscriptions.pop(asked.order.subscriber_id, None)
        if plan and subscription and asked.intent.key not in keys:
            locked.actor = booking.actor = actor  # each is judged by its own caller's rights
            if sale := _draft_sale(booking, asked, plan, subscription):
                sales[place] = sale
                keys.add(asked.intent.key)
    booking.post()
    return outcomes_or_alone(len(calls), sales, record_sales(tenant, list(sales.values())))


def _draft_sale(
    booking: Booking, asked: Purchase, plan: Plan, subscription: Subscription
) -> Sale | None:
    (intent, order, tender, pay_with), actor = asked, booking.actor
    if not (plan.in_use and plan.price) or order.credit_unused:
        return None
    if tender and (tender.corrects or booking.is_reported(tender)):
        return None
    leg, whose = intent.leg("wallet"), {"subscriber_id": order.subscriber_id}
    try:
        wallet = booking.locked.subscriber(order.subscriber_id)
        require_seller(actor, plan)
        require_on_sale(plan)
        offer = make_offer(actor.tenant, subscription, plan, plan.price)
        check_offer(order, offer)
        if tender:
            line = booking.draft(leg, Kind.ACTIVATION, tender, Account.SALES, plan.price, **whose)
        else:
            line = draft_line(leg, Kind.ACTIVATION, wallet, Account.SALES, plan.price)
            booking.drafts.append(line)
    except DomainError:
        return None
    return Sale(intent, wallet, offer, pay_with, line)
