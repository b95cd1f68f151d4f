"""What happens at the demo's ISP. Everything goes through the services that its staff would use."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto
from random import Random
from string import ascii_uppercase, digits
from uuid import uuid4

from activations.models import Activation, Plan
from activations.offers import Order
from activations.queries import subscription_of
from activations.renewals import renew, set_renewal
from activations.services import activate, refund
from cards.batches import order_batch
from cards.models import Batch, Card, State
from cards.services import redeem
from cards.tasks import make_cards
from cards.voids import void_batch
from core import clock
from demo.cast import KES, Isp
from payments.recording import record_payment
from payments.reports import PaymentReport
from tenants.actors import Actor
from wallets.corrections import correct
from wallets.models import GOODWILL, Wallet
from wallets.services import deposit, deposit_to_manager, transfer, withdraw
from wallets.subscribers import add_subscriber
from wallets.tenders import Tender

DAYS = 90
DemoEvent = Callable[[], object]

CARDS_IN_A_BATCH = 48
RESELLER_TOP_UP = 15_000 * KES


class Habit(Enum):
    COUNTER = auto()
    MPESA = auto()
    RESELLER = auto()
    SCRATCH_CARD = auto()
    HOTSPOT = auto()


@dataclass(slots=True)
class Customer:
    id: int
    username: str
    habit: Habit
    seller: Actor
    plan: Plan
    expires_at: datetime


def key() -> str:
    return f"ui-{uuid4()}"


class Trade:
    def __init__(self, isp: Isp, dice: Random) -> None:
        self.isp, self.dice = isp, dice
        self.customers: list[Customer] = []

    def sign_up(self, username: str, full_name: str) -> None:
        dice, isp = self.dice, self.isp
        (habit,) = dice.choices(list(Habit), [22, 32, 20, 8, 18])
        seller = dice.choice(
            isp.resellers if habit in (Habit.RESELLER, Habit.HOTSPOT) else isp.cashiers
        )
        (plan,) = dice.choices(isp.monthly_plans, [5, 4, 1])
        subscriber = add_subscriber(
            seller,
            username=username,
            password=secrets.token_hex(6),
            full_name=full_name,
            phone=f"+254 700 000 {len(self.customers):03d}",
            email=f"{username}@example.com" if dice.random() < 0.5 else "",
        )
        plan = isp.weekly_pass if habit == Habit.HOTSPOT else plan
        self.customers.append(Customer(subscriber.id, username, habit, seller, plan, clock.now()))
        self._sell(self.customers[-1])
        if habit == Habit.MPESA:
            set_renewal(seller, subscriber_id=subscriber.id, auto_renew=True)

    def renew(self, customer: Customer) -> None:
        if customer.habit != Habit.MPESA:
            self._sell(customer)
            return
        # Recording the payment renews a plan that has ended. `renew` does the worker's part, for a
        # plan that was paid for early.
        if _balance(subscriber_id=customer.id) < customer.plan.price:
            report = PaymentReport("mpesa", self.receipt(), customer.plan.price, customer.username)
            record_payment(self.isp.gateway, report)
        renew(self.isp.owner.tenant, [customer.id])
        subscription = subscription_of(self.isp.owner, customer.id)
        customer.expires_at = subscription.expires_at or customer.expires_at

    def _sell(self, customer: Customer) -> None:
        seller, price = customer.seller, customer.plan.price
        self.fund_if_short(seller, price)
        if customer.habit == Habit.HOTSPOT:
            granted = self._redeem(customer, self._next_card(seller, customer.plan))
        else:
            granted = self._activate(customer)
        if granted:
            customer.expires_at = granted.expires_at

    def _activate(self, customer: Customer) -> Activation:
        payment = None
        if customer.habit == Habit.MPESA:
            self.pay_by_mpesa(customer, customer.plan.price + self.dice.choice([0, 0, 500 * KES]))
        elif customer.habit == Habit.SCRATCH_CARD:
            while _balance(subscriber_id=customer.id) < customer.plan.price:
                self._redeem(customer, self._next_card(self.isp.owner, None))
        elif customer.habit == Habit.COUNTER and self.dice.random() < 0.3:
            payment = Tender("mpesa", self.receipt())
        else:
            payment = Tender()
        order = Order(customer.id, customer.plan.id)
        return activate(customer.seller, request_id=key(), order=order, tender=payment).record

    def pay_by_mpesa(self, customer: Customer, amount: int) -> None:
        receipt = self.receipt()
        deposit(
            self.isp.gateway,
            request_id=f"mpesa-{receipt}",
            subscriber_id=customer.id,
            amount=amount,
            method="mpesa",
            reference=receipt,
        )

    def receipt(self) -> str:
        return "T" + "".join(self.dice.choices(ascii_uppercase + digits, k=9))

    def _redeem(self, customer: Customer, card: Card) -> Activation | None:
        spent = redeem(customer.seller, request_id=key(), subscriber_id=customer.id, code=card.code)
        return spent.record.activation

    def _next_card(self, maker: Actor, plan: Plan | None) -> Card:
        """The maker's next unused card, from a new batch if they have run out."""
        unused = Card.of(maker.tenant).filter(batch__actor=maker.manager, state=State.UNUSED)
        if card := unused.order_by("id").first():
            return card
        value = plan.price if plan else 500 * KES
        self.fund_if_short(maker, value * CARDS_IN_A_BATCH)
        order_batch(
            maker,
            request_id=key(),
            count=CARDS_IN_A_BATCH,
            value=None if plan else value,
            plan_id=plan.id if plan else None,
            name=f"{plan or 'Top-up 500'}, {clock.now():%B}",
            expires_at=(clock.now() + timedelta(days=365)).date(),
        )
        while make_cards():
            pass
        return unused.earliest("id")

    def fund_if_short(self, seller: Actor, needed: int) -> None:
        """A reseller pays up only when their credit is about to run out."""
        if not (seller.manager and seller.is_reseller):
            return
        while _balance(manager_id=seller.manager.id) + seller.manager.credit_limit < needed:
            deposit_to_manager(
                self.isp.owner,
                request_id=key(),
                manager_id=seller.manager.id,
                amount=RESELLER_TOP_UP,
                method="bank",
                reference=f"FT{self.dice.randrange(10**9, 10**10)}",
            )

    # Occasional events.

    def top_up(self) -> None:
        customer, amount = self._cashiers_customer(), self.dice.choice([200, 300, 500, 1000]) * KES
        if self.dice.random() < 0.4:
            self.pay_by_mpesa(customer, amount)
        else:
            deposit(customer.seller, request_id=key(), subscriber_id=customer.id, amount=amount)

    def serve(self, seller: Actor) -> None:
        customer = self.dice.choice([c for c in self.customers if c.seller is seller])
        self.fund_if_short(seller, 400 * KES)
        deposit(seller, request_id=key(), subscriber_id=customer.id, amount=400 * KES)

    def mistype(self) -> None:
        customer = self._cashiers_customer()
        wrong = deposit(
            customer.seller, request_id=key(), subscriber_id=customer.id, amount=5000 * KES
        )
        correct(
            self.isp.owner,
            request_id=key(),
            line_id=wrong.record.id,
            subscriber_id=customer.id,
            amount=500 * KES,
            note="One zero too many",
        )

    def apologise(self) -> None:
        deposit(
            self.isp.owner,
            request_id=key(),
            subscriber_id=self._cashiers_customer().id,
            amount=250 * KES,
            method=GOODWILL,
            note="Fibre cut on the Njoro road",
        )

    def sell_by_mistake(self) -> None:
        customer = self._cashiers_customer()
        order = Order(customer.id, customer.plan.id)
        sold = activate(customer.seller, request_id=key(), order=order, tender=Tender()).record
        refund(self.isp.owner, request_id=key(), activation_id=sold.id, note="Wrong subscriber")

    def move_spare_credit(self) -> None:
        sender, receiver = self._cashiers_customer(), self._cashiers_customer()
        seller, amount = sender.seller, 600 * KES
        deposit(seller, request_id=key(), subscriber_id=sender.id, amount=amount)
        withdraw(seller, request_id=key(), subscriber_id=sender.id, amount=amount // 3)
        if sender is not receiver:
            transfer(
                seller,
                request_id=key(),
                subscriber_id=sender.id,
                to_subscriber_id=receiver.id,
                amount=amount // 2,
                note="For a relative",
            )

    def spoil_cards(self) -> None:
        unfinished = Batch.of(self.isp.owner.tenant).filter(
            cards__position=CARDS_IN_A_BATCH, cards__state=State.UNUSED
        )
        if (batch := unfinished.order_by("id").last()) is None:
            return
        void_batch(
            self.isp.owner,
            request_id=key(),
            batch_id=batch.id,
            first_position=batch.count - 5,
            note="Jammed in the printer",
        )

    def _cashiers_customer(self) -> Customer:
        """Someone whom a cashier serves."""
        return self.dice.choice([c for c in self.customers if not c.seller.is_reseller])


def _balance(**holder: int) -> int:
    return Wallet.unscoped.get(**holder).balance
