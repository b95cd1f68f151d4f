"""Sells a plan, and takes the sale back. Paying by card is in `cards.services`."""

from collections.abc import Callable
from typing import NamedTuple

from django.utils.translation import gettext as _

from activations.events import ACTIVATION_REFUNDED
from activations.models import Activation, PayWith, Plan, Refund
from activations.offers import Order
from activations.plans import plan_on_sale, require_on_sale, with_terms_fixed
from activations.queries import subscription_of
from activations.refunding import check_refundable, roll_back, take_credit_back
from activations.selling import Sale, accept_offer, post_unused_credit, record_sales, sell
from core.errors import Conflict, DomainError
from core.once import Intent, Outcome, at_most_once, key_conflict
from invoices.issuing import cancel_credit_notes, issue_credit_note
from invoices.results import refund_result
from tenants.actors import Actor
from tenants.roles import Action
from wallets.booking import payers_of, post_paid
from wallets.debts import repay_bad_debt
from wallets.ledger import LockedWallet, lock_sides, lock_wallets
from wallets.models import Account, Kind
from wallets.tenders import Tender
from wallets.undoing import Drawer, post_refund
from webhooks.outbox import Event, announce


def activate(
    actor: Actor,
    *,
    request_id: str,
    order: Order,
    tender: Tender | None = None,
    note: str = "",
) -> Outcome[Activation]:
    """Sell a plan. The subscriber's wallet pays or, given a `tender`, the actor's source does."""
    return make_activation(actor, Purchase.of(actor, request_id, order, tender, note))


class Purchase(NamedTuple):
    """An activation as it was asked for, alone or as one of many."""

    intent: Intent
    order: Order
    tender: Tender | None
    pay_with: PayWith

    @classmethod
    def of(
        cls, actor: Actor, request_id: str, order: Order, tender: Tender | None, note: str = ""
    ) -> "Purchase":
        actor.require(Action.ACTIVATE)
        if tender:
            actor.require(Action.DEPOSIT)
        pay_with = PayWith.MANAGER if tender else PayWith.WALLET
        meaning = {**order.meaning(), "pay_with": pay_with, **(tender.meaning() if tender else {})}
        intent = actor.make_intent("activation", request_id, note, **meaning)
        return cls(intent, order, tender, pay_with)


def make_activation(actor: Actor, asked: Purchase) -> Outcome[Activation]:
    intent, order, tender, pay_with = asked
    subscriber_id = order.subscriber_id

    def effect() -> Activation:
        payers = payers_of(actor, [tender]) if tender else []
        locked = lock_wallets(actor, subscribers=[subscriber_id], payers=payers)
        wallet = locked.subscriber(subscriber_id)
        plan = plan_on_sale(actor, order.plan_id)
        offer = accept_offer(actor, order, plan, plan.price)
        if tender is None:
            return sell(actor, intent, wallet, offer, pay_with, payer=wallet)
        credit_line = post_unused_credit(intent, wallet, offer)
        line = post_paid(
            locked,
            intent.leg("wallet"),
            Kind.ACTIVATION,
            tender,
            Account.SALES,
            offer.price,
            subscriber_id=subscriber_id,
        )
        return record_sales(
            actor.tenant, [Sale(intent, wallet, offer, pay_with, line, credit_line)]
        )[0]

    return at_most_once(Activation, intent, effect, activation_conflict(order))


def activation_conflict(order: Order) -> Callable[[Activation], DomainError]:
    def conflict(first: Activation) -> DomainError:
        if first.subscriber_id == order.subscriber_id:
            return key_conflict()
        return Conflict(
            _("This request_id already activated another subscriber. Nothing was changed."),
            "activation_request_conflict",
        )

    return conflict


def buy_from_wallet(actor: Actor, intent: Intent, wallet: LockedWallet, order: Order) -> Activation:
    """A step, for a checkout that was paid: buy its plan at the price that the checkout showed.

    Who may sell the plan was checked when the checkout was made. Renewal stays as it is.
    """
    plan = with_terms_fixed(Plan.of(actor.tenant).get(id=order.plan_id))
    require_on_sale(plan)
    price = plan.price if order.expected_price is None else order.expected_price
    offer = accept_offer(actor, order, plan, price)
    return sell(actor, intent, wallet, offer, PayWith.WALLET, wallet, leaves_renewal_alone=True)


def refund(
    actor: Actor,
    *,
    request_id: str,
    activation_id: int,
    drawer_manager_id: int | None = None,
    mistake: bool = False,
    note: str = "",
) -> Outcome[Refund]:
    """Undo a subscriber's latest standing activation, once, and give back what was paid."""
    actor.require(Action.CORRECT)
    drawer = Drawer(drawer_manager_id, mistake)
    meaning = {"activation": activation_id, **drawer.meaning()}
    intent = actor.make_intent("refund", request_id, note, **meaning)

    def effect() -> Refund:
        activation = Activation.find(actor, activation_id)
        subscriber_id, sale = activation.subscriber_id, activation.line
        locked = (
            lock_sides(actor, sale) if sale else lock_wallets(actor, subscribers=[subscriber_id])
        )
        wallet = locked.subscribers[subscriber_id]
        subscription = subscription_of(actor, subscriber_id).after_takeover()
        check_refundable(subscription, activation)

        balance_before, line = wallet.balance, None
        if sale:
            line = post_refund(locked, intent.leg("wallet"), Kind.REFUND, sale, drawer=drawer)
        credit_line = take_credit_back(intent, wallet, activation)
        if line and wallet.balance > balance_before:
            repay_bad_debt(intent, wallet, line, wallet.balance - balance_before)

        record = Refund.unscoped.create(
            **intent.columns(),
            activation=activation,
            amount=activation.amount,
            line=line,
            credit_line=credit_line,
        )
        roll_back(actor, intent, subscription, record)
        if line:
            issue_credit_note(actor.tenant, activation.invoice, line, line.amount, refund=record)
        if credit_line:
            cancel_credit_notes(actor.tenant, credit_line)
        _announce_refund(actor, record, wallet)
        return record

    return at_most_once(Refund, intent, effect)


def _announce_refund(actor: Actor, record: Refund, wallet: LockedWallet) -> None:
    data = {
        **refund_result(actor.tenant.currency, Outcome(record, replay=False)),
        "request_id": record.request_id,
        "activation_id": record.activation_id,
        "user_id": wallet.subscriber_id,
    }
    concerns = [wallet.manager_id, record.activation.actor_id]
    announce(actor.tenant, Event(ACTIVATION_REFUNDED, data, concerns))
