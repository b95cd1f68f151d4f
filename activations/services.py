"""Sells a plan, and takes the sale back. Paying by card is in `cards.services`."""

from collections.abc import Callable

from django.utils.translation import gettext as _

from activations.answers import refund_result
from activations.invoices import issue_credit_note
from activations.models import Activation, PayWith, Refund, Subscription
from activations.offers import Order
from activations.plans import plan_on_sale
from activations.subscriptions import accept_offer, provision, subscription_of
from core.once import Intent, Outcome, at_most_once, key_conflict
from core.refusals import Conflict, Refusal, Refused
from tenants.actors import Actor
from tenants.roles import Action
from wallets.ledger import Held, Side, lock_sides, lock_wallets, post_leg
from wallets.models import Account, Kind, Line
from wallets.payments import Payment, check_payment
from webhooks.models import EventType
from webhooks.outbox import Event, announce


def activate(
    actor: Actor, *, request_id: str, order: Order, payment: Payment | None = None, note: str = ""
) -> Outcome[Activation]:
    """Sell a plan. The subscriber's wallet pays or, given a `payment`, the actor's source does."""
    actor.require(Action.ACTIVATE)
    pay_with = PayWith.MANAGER if payment else PayWith.WALLET
    meaning = {**order.meaning(), "pay_with": pay_with, **(payment.meaning() if payment else {})}
    intent = actor.intends("activation", request_id, note, **meaning)

    def effect() -> Activation:
        held = lock_wallets(actor, subscribers=[order.subscriber_id], paying=payment is not None)
        wallet = held.subscriber(order.subscriber_id)
        payer: Side = wallet
        if payment:
            check_payment(actor, payment)
            payer = Account.GOODWILL if payment.is_goodwill else held.source()
        plan = plan_on_sale(actor, order.plan_id)
        offer = accept_offer(actor, order, plan, plan.price)
        line = charge(intent, payer, order.subscriber_id, offer.price, payment)
        return provision(actor, intent, wallet, offer, pay_with, line)

    return at_most_once(Activation, intent, effect, activation_conflict(order))


def charge(
    intent: Intent, payer: Side, subscriber_id: int, price: int, payment: Payment | None = None
) -> Line | None:
    """A step: the line that pays for an activation."""
    columns = {"subscriber_id": subscriber_id, **(payment.columns() if payment else {})}
    return post_leg(intent.leg("wallet"), Kind.ACTIVATION, payer, Account.SALES, price, **columns)


def activation_conflict(order: Order) -> Callable[[Activation], Refusal]:
    def conflict(first: Activation) -> Refusal:
        if first.subscriber_id == order.subscriber_id:
            return key_conflict()
        return Conflict(
            _("This request_id already activated another subscriber. Nothing was changed."),
            "activation_request_conflict",
        )

    return conflict


def refund(actor: Actor, *, request_id: str, activation_id: int, note: str = "") -> Outcome[Refund]:
    """Undo a subscriber's latest standing activation, once, and give back what was paid."""
    actor.require(Action.CORRECT)
    intent = actor.intends("refund", request_id, note, activation=activation_id)

    def effect() -> Refund:
        activation = Activation.find(actor, activation_id)
        subscriber_id, sale = activation.subscriber_id, activation.line
        held = lock_sides(actor, sale) if sale else lock_wallets(actor, subscribers=[subscriber_id])
        _roll_back(subscription_of(actor, subscriber_id, lock=True), activation)
        record = Refund.unscoped.create(
            **intent.columns(),
            activation=activation,
            amount=activation.amount,
            line=_repay(intent, held, subscriber_id, sale) if sale else None,
        )
        if sale:
            issue_credit_note(actor.tenant, record)
        answer = refund_result(actor.tenant.currency, Outcome(record, replay=False))
        subject = {"activation_id": activation_id, "user_id": subscriber_id}
        data = {**answer, "request_id": request_id, **subject}
        concerns = [held.subscribers[subscriber_id].manager_id, activation.actor_id]
        announce(actor.tenant, Event(EventType.ACTIVATION_REFUNDED, data, concerns))
        return record

    return at_most_once(Refund, intent, effect)


def _roll_back(subscription: Subscription, activation: Activation) -> None:
    if Refund.unscoped.filter(activation=activation).exists():
        raise Conflict(_("This activation is already refunded."), "already_reversed")
    if subscription.activation_id != activation.id:
        raise Refused(_("Refund the subscriber's later activations first."), "not_latest")
    subscription.follow(activation.previous)
    if not activation.extends:
        subscription.used_bytes = activation.used_bytes_before
    subscription.auto_renew = False  # or the worker would buy back what was just refunded
    subscription.save()


def _repay(intent: Intent, held: Held, subscriber_id: int, sale: Line) -> Line | None:
    payer = held.side(sale.source_account, sale.source_id)
    if payer == Account.CARDS_OUTSTANDING:  # the card is spent, so its value goes to the wallet
        payer = held.subscribers[subscriber_id]
    columns = {"subscriber_id": subscriber_id, "reverses": sale, "method": sale.method}
    return post_leg(intent.leg("wallet"), Kind.REFUND, Account.SALES, payer, sale.amount, **columns)
