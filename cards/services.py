"""Spends a card: by redeeming it, or by paying for an activation with it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from activations.models import Activation, PayWith
from activations.offers import Order
from activations.plans import plan_on_sale
from activations.selling import accept_offer, sell
from activations.services import activation_conflict
from cards.events import CARD_REDEEMED
from cards.guesses import counting_guesses, known_card
from cards.models import Card, Redemption, State
from cards.queries import card_with, refusal_of
from cards.results import redemption_result
from core.errors import NotAllowedNow
from core.once import Intent, Outcome, at_most_once
from core.rows import insert_new, new_row, update_rows
from core.sql import compiled
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action
from wallets.ledger import LockedWallet, Side, lock_wallets, post_leg
from wallets.models import Account, Kind, Line
from webhooks.outbox import Event, announce_all


def redeem(
    actor: Actor,
    *,
    request_id: str,
    subscriber_id: int,
    code: str,
    replace_plan: bool = False,
    credit_unused: bool = False,
    expected_credit: int | None = None,
    note: str = "",
) -> Outcome[Redemption]:
    """Credit a balance card to a subscriber's wallet, or grant them a plan card's plan."""
    terms = (replace_plan, credit_unused, expected_credit)
    return make_redemption(actor, Redeeming(request_id, subscriber_id, code, *terms, note))


@dataclass(frozen=True, slots=True)
class Redeeming:
    """A redemption as it was asked for, alone or as one of many."""

    request_id: str
    subscriber_id: int
    code: str = field(repr=False)
    replace_plan: bool = False
    credit_unused: bool = False
    expected_credit: int | None = None
    note: str = ""

    @property
    def terms(self) -> dict[str, bool]:
        return {"replace_plan": self.replace_plan, "credit_unused": self.credit_unused}

    def intent(self, actor: Actor, card_id: int | None) -> Intent:
        actor.require(Action.REDEEM)
        meaning = {"user": self.subscriber_id, "card": card_id, **self.terms}
        return actor.make_intent("redeem", self.request_id, self.note, **meaning)


def make_redemption(actor: Actor, asked: Redeeming) -> Outcome[Redemption]:
    subscriber_id, card_id = asked.subscriber_id, card_with(actor, asked.code)
    intent = asked.intent(actor, card_id)

    def effect() -> Redemption:
        wallet = lock_wallets(actor, subscribers=[subscriber_id]).subscriber(subscriber_id)
        card = _spend_typed_card(actor, subscriber_id, card_id)
        if card.batch.plan:
            return grant_card_plan(
                actor, intent, wallet, card, **asked.terms, expected_credit=asked.expected_credit
            )
        line = _credit(intent.leg("wallet"), wallet, card.batch.value)
        return _record(actor, intent, wallet, card, line)

    with counting_guesses(actor, subscriber_id):
        return at_most_once(Redemption, intent, effect)


def activate_by_card(
    actor: Actor, *, request_id: str, order: Order, code: str, note: str = ""
) -> Outcome[Activation]:
    """Sell a plan for its own plan card, or for a balance card, which goes through the wallet."""
    actor.require(Action.ACTIVATE)
    subscriber_id, card_id = order.subscriber_id, card_with(actor, code)
    meaning = {**order.meaning(), "pay_with": PayWith.CARD, "card": card_id}
    intent = actor.make_intent("activation", request_id, note, **meaning)

    def effect() -> Activation:
        wallet = lock_wallets(actor, subscribers=[subscriber_id]).subscriber(subscriber_id)
        card = _spend_typed_card(actor, subscriber_id, card_id)
        plan, price = card.batch.plan, card.batch.value
        payer: Side = Account.CARDS_OUTSTANDING
        if plan is None:
            line = _credit(intent.leg("card"), wallet, card.batch.value)
            _record(actor, intent.leg("card"), wallet, card, line)
            plan = plan_on_sale(actor, order.plan_id)
            payer, price = wallet, plan.price
        elif plan.id != order.plan_id:
            raise NotAllowedNow(
                _("This card is for another plan. It is unused."), "card_plan_mismatch"
            )
        offer = accept_offer(actor, order, plan, price)
        activation = sell(actor, intent, wallet, offer, PayWith.CARD, payer)
        if card.batch.plan:
            _record(actor, intent.leg("card"), wallet, card, activation.line, activation)
        return activation

    with counting_guesses(actor, subscriber_id):
        return at_most_once(Activation, intent, effect, activation_conflict(order))


def grant_card_plan(
    actor: Actor, intent: Intent, wallet: LockedWallet, card: Card, **terms: Any
) -> Redemption:
    """A step: grant the plan of a card that was just spent. `terms` are those of an `Order`."""
    plan, value = card.batch.plan, card.batch.value
    assert plan is not None and wallet.subscriber_id is not None
    offer = accept_offer(actor, Order(wallet.subscriber_id, plan.id, **terms), plan, value)
    leg, payer = intent.leg("activation"), Account.CARDS_OUTSTANDING
    granted = sell(actor, leg, wallet, offer, PayWith.CARD, payer, parent=intent)
    return _record(actor, intent, wallet, card, granted.line, granted)


def lock_card(tenant: Tenant, card_id: int) -> Card:
    [card] = lock_cards(tenant, [card_id])
    return card


@compiled
def lock_cards(tenant: Tenant, card_ids: Collection[int]) -> QuerySet[Card]:
    cards = Card.of(tenant).filter(id__in=card_ids).select_related("batch").order_by("id")
    return cards.select_for_update(no_key=True, of=["self"])


def spend_card(card: Card) -> Card:
    """A step, under the card's lock."""
    if refusal := refusal_of(card):
        raise refusal
    card.state = State.USED
    update_rows([card], "state")
    return card


def _spend_typed_card(actor: Actor, subscriber_id: int, card_id: int | None) -> Card:
    return spend_card(lock_card(actor.tenant, known_card(actor, subscriber_id, card_id)))


def _credit(leg: Intent, wallet: LockedWallet, value: int) -> Line | None:
    return post_leg(leg, Kind.REDEEM, Account.CARDS_OUTSTANDING, wallet, value)


def _record(
    actor: Actor,
    intent: Intent,
    wallet: LockedWallet,
    card: Card,
    line: Line | None,
    activation: Activation | None = None,
) -> Redemption:
    return record_redemptions(actor.tenant, [Spent(intent, wallet, card, line, activation)])[0]


class Spent(NamedTuple):
    """A card that was just spent, with its posted line and whatever plan it granted."""

    intent: Intent
    wallet: LockedWallet
    card: Card
    line: Line | None
    activation: Activation | None = None


def record_redemptions(tenant: Tenant, spent: Sequence[Spent]) -> list[Redemption]:
    """A step: record and announce cards that were spent for different subscribers."""
    redemptions = [
        new_row(
            Redemption,
            **intent.columns(),
            card=card,
            subscriber_id=wallet.subscriber_id,
            mode=card.batch.mode,
            amount=card.batch.value,
            new_balance=wallet.balance,
            line=line,
            activation=activation,
        )
        for intent, wallet, card, line, activation in spent
    ]
    insert_new(redemptions)
    announce_all(tenant, (_event(tenant, *pair) for pair in zip(spent, redemptions, strict=True)))
    return redemptions


def _event(tenant: Tenant, spent: Spent, redemption: Redemption) -> Event:
    answer = redemption_result(tenant.currency, Outcome(redemption, replay=False))
    data = {**answer, "request_id": spent.intent.key, "user_id": redemption.subscriber_id}
    return Event(CARD_REDEEMED, data, [spent.wallet.manager_id])
