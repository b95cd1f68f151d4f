"""No chain of payments, sales, refunds and favours makes or loses money or time.

After each step, the expiry must be the model's to the second, and the balance to the cent. For a
longer search, set CHAIN_SEEDS to the number of seeds.
"""

import os
from collections import Counter
from decimal import Decimal
from random import Random

import pytest
from django.db.models import F

from activations import tasks
from activations.gifts import extend
from activations.loans import lend
from activations.models import Activation, Subscription
from activations.offers import Order
from activations.outages import record_outage
from activations.pauses import pause, unpause
from activations.plans import edit_plan
from activations.queries import subscription_of
from activations.renewals import set_renewal
from activations.services import activate, refund
from books.reconciliation import reconcile
from cards.services import redeem
from core import clock
from core.errors import InsufficientFunds, NotAllowedNow
from payments.returns import return_payment
from radius.connections import connection_of
from tenants.actors import Actor
from tests.activations.account_model import NONE, AccountModel, length_of
from tests.activations.support import DAY, HOUR, MINUTE, work
from tests.payments.support import pay, taken
from tests.support.api import key
from tests.support.world import World
from wallets.models import Account
from wallets.subscribers import edit_subscriber
from wallets.tenders import Tender

STEPS, SEEDS = 130, int(os.environ.get("CHAIN_SEEDS", "3"))
MOVES = {
    **{"wait": 5, "lapse": 2, "near_expiry": 2, "work": 2, "use": 1},
    **{"pay": 2, "pay_as_asked": 3, "give_payment_back": 1, "switch": 2, "book": 1},
    **{"buy": 2, "change": 3, "card": 1, "refund": 4, "raise_price": 1, "discount": 1},
    **{"pause": 4, "unpause": 1, "lend": 1, "gift": 2, "outage": 2},
}


class NothingToDo(Exception):
    """The move does not apply as things stand."""


class Chain:
    """One subscriber. Each move acts on the product and, unless it is refused, on the model."""

    def __init__(self, seed, time):
        self.dice, self.time, self.done = Random(seed), time, Counter()
        self.world = world = World(timezone="UTC")
        self.owner, self.person = world.actor(), world.subscriber(password="secret")
        self.plans = [
            world.plan(price=100_00, duration=30),
            world.plan(price=233_33, duration=30, quota_bytes=1000),
            world.plan(price=30_01, duration=7),
            world.plan(price=5_00, duration=1),
        ]
        self.model, self.last_sale_id, self.last_outage_end = (
            AccountModel(clock.now()),
            0,
            clock.now(),
        )
        self.percent, self.cash, self.payments, self.credits = Decimal(0), 0, [], []
        self.old_prices = []  # plan, price, and until when it may hold
        self.locked_prices = set()  # what a payment that waits for its purchase may have covered
        self.has_paid_for_one = False

    @property
    def held(self):
        return subscription_of(self.owner, self.person.id)

    def call(self, service, **details):
        return service(self.owner, request_id=key(), subscriber_id=self.person.id, **details).record

    def step(self):
        model, odds = self.model, Counter(MOVES)
        if model.is_paused:
            odds.update(wait=20, unpause=8, outage=3, refund=3)
        elif not model.expiry and not model.debts:
            odds.update(lend=12)
        [move] = self.dice.choices(list(odds), list(odds.values()))
        try:
            getattr(self, move)()
            self.done[move] += 1
        except (NotAllowedNow, InsufficientFunds, NothingToDo):
            pass
        if takeover_at := self.held.takeover_at:
            self.move_clock(takeover_at), tasks.change_plans()
        self.compare(move)

    def compare(self, move):
        held, model, now = self.held, self.model, clock.now()
        assert (held.expires_at if held.has_time_left(now) else None) == model.expiry, move
        assert held.is_paused(now) == model.is_paused, move
        assert held.has_unpaid_loan == bool(model.debts), move
        assert self.world.balance(self.person) == model.balance, move
        assert not model.expiry or held.plan_id == model.life.plan.id, move

    def move_clock(self, instant):
        self.time.set(max(instant, clock.now()))
        self.model.wait_until(clock.now())

    # Time

    def wait(self):
        self.move_clock(clock.now() + self.dice.choice([HOUR, 7 * HOUR, DAY, 2 * DAY, 9 * DAY]))

    def lapse(self):
        self.move_clock((self.model.expiry or clock.now()) + self.dice.choice([0, 1, 40]) * HOUR)

    def near_expiry(self):
        if not (expiry := self.model.expiry):
            raise NothingToDo
        self.move_clock(expiry - 2 * MINUTE), self.work(), self.move_clock(expiry)

    def work(self):
        before = self.held
        work()
        self.follow_renewals(before)

    def use(self):
        more = F("used_bytes") + self.dice.choice([10, 250, 1200])
        Subscription.unscoped.filter(subscriber=self.person).update(used_bytes=more)

    # Money

    def pay(self, amount=None):
        amount, before = amount or self.dice.choice([20_00, 100_00, 500_00]), self.held
        self.payments.append(pay(self.world, key(), amount, self.person.username))
        self.model.balance, self.cash = self.model.balance + amount, self.cash + amount
        self.has_paid_for_one = True
        self.locked_prices |= {price for plan in self.plans for price in self.fair_prices(plan)}
        self.done["pay with the switch off"] += not self.held.auto_renew
        self.follow_renewals(before)

    def pay_as_asked(self):
        if not (to_pay := connection_of(self.owner, self.person.id).to_pay):
            raise NothingToDo
        self.pay(to_pay)
        assert self.model.is_paused or self.held.is_running(clock.now()), "paid, and is offline"

    def give_payment_back(self):
        if not self.payments:
            raise NothingToDo
        payment = self.payments.pop()
        provider = Actor.of_provider(self.world.tenant)
        return_payment(provider, request_id=key(), payment_id=payment.id)
        self.model.balance -= payment.amount
        self.cash, self.has_paid_for_one = self.cash - payment.amount, False

    def switch(self):
        on = self.dice.random() < 0.4
        set_renewal(self.owner, subscriber_id=self.person.id, auto_renew=on)
        self.has_paid_for_one &= on

    def book(self):
        plan = self.dice.choice(self.plans)
        set_renewal(self.owner, subscriber_id=self.person.id, renewal_plan_id=plan.id)

    def raise_price(self):
        plan, at_once = self.dice.choice(self.plans), self.dice.random() < 0.2
        self.old_prices.append((plan, plan.price, clock.now() + 31 * DAY))
        if at_once:
            self.old_prices = [old for old in self.old_prices if old[0] is not plan]
        plan.price += 7_77
        edit_plan(self.owner, plan.id, price=plan.price, price_now=at_once)

    def discount(self):
        self.percent = Decimal(self.dice.choice(["0", "10", "33.33"]))
        edit_subscriber(self.owner, self.person.id, discount_percent=self.percent)

    def fair_prices(self, plan):
        """The price, then those before the last 31 days' rises, each less the discount."""
        held = [
            price for old, price, until in self.old_prices if old is plan and clock.now() <= until
        ]
        return [int(price * (100 - self.percent) / 100) for price in [plan.price, *reversed(held)]]

    # Sales

    def buy(self):
        self.sell(self.dice.choice([self.model.life.plan or self.plans[0], *self.plans]))

    def change(self):
        credit = self.dice.random() < 0.85
        self.sell(self.dice.choice(self.plans), replace_plan=True, credit_unused=credit)

    def sell(self, plan, **terms):
        tender, before = self.dice.choice([None, Tender(), Tender(), Tender("goodwill")]), self.held
        order = Order(self.person.id, plan.id, **terms)
        sale = activate(self.owner, request_id=key(), order=order, tender=tender).record
        self.check_price(sale, before)
        self.cash += sale.amount if tender == Tender() else 0
        self.follow_sale(sale, before, **terms)

    def card(self):
        plan, before = self.dice.choice(self.plans), self.held
        terms = dict.fromkeys(["replace_plan", "credit_unused"], self.dice.random() < 0.5)
        cash_before, code = taken(self.world), self.world.card(plan=plan).code
        self.cash += taken(self.world) - cash_before  # what the card was bought for
        sale = self.call(redeem, code=code, **terms).activation
        assert sale.amount == plan.price
        self.follow_sale(sale, before, **terms)

    def follow_renewals(self, before):
        new = Activation.unscoped.filter(subscriber=self.person, id__gt=self.last_sale_id)
        assert len(new) <= 1, "several periods were bought at once"
        for sale in new:
            assert not self.model.is_paused
            assert self.held.auto_renew or self.has_paid_for_one, "bought with the switch off"
            self.check_price(sale, before)
            self.done["renewal"] += 1
            self.follow_sale(sale, before)

    def check_price(self, sale, before):
        price, *old = self.fair_prices(self.plan_of(sale))
        lower = {*old, *self.locked_prices} if sale.plan_id == before.renewal_plan_id else set()
        assert sale.amount == price or (sale.amount < price and sale.amount in lower)

    def plan_of(self, sale):
        return next(plan for plan in self.plans if plan.id == sale.plan_id)

    def follow_sale(self, sale, before, replace_plan=False, credit_unused=False):
        model, source = self.model, sale.line.source_account
        worth, expiry, old_plan = model.unused_value(), model.expiry, model.life.plan
        self.done["sale that ends a pause"] += model.is_paused
        given_up = model.sell(
            self.plan_of(sale),
            paid=0 if source == Account.GOODWILL else sale.amount,
            from_wallet=sale.amount if source == Account.USER else 0,
            at_expiry=sale.is_renewal and NONE < model.life.left() <= 5 * MINUTE,
        )
        assert replace_plan or not given_up or (before.is_spent and model.expiry >= expiry)
        due = worth if given_up and credit_unused else 0
        # The model does not count data, and a period with less of that left is worth less.
        assert sale.credited <= due if due and old_plan.quota_bytes else sale.credited == due
        if source == Account.CARDS_OUTSTANDING:
            model.life.from_wallet = sale.amount
        model.balance += sale.credited
        self.credits.append(sale.credited)
        self.done["repayment"] += bool(model.life.repaid)
        self.done["credit"] += bool(sale.credited)
        self.last_sale_id, self.has_paid_for_one, self.locked_prices = sale.id, False, set()

    def refund(self):
        if not (sale := self.held.activation):
            raise NothingToDo
        refund(self.owner, request_id=key(), activation_id=sale.id)
        self.cash -= sale.amount if sale.line.source_account == Account.CASH else 0
        self.done["revived loan"] += bool(self.model.life.repaid)
        self.model.refund()
        self.model.balance -= self.credits.pop()
        self.has_paid_for_one = False
        if self.held.is_spent:
            self.model.paused_until = None

    # Favours

    def allowed_only_if(self, is_allowed, service, **details):
        if not is_allowed:
            with pytest.raises(NotAllowedNow):
                self.call(service, **details)
            raise NothingToDo
        try:
            self.call(service, **details)
        except NotAllowedNow as refusal:
            raise AssertionError(refusal.message) from refusal

    def pause(self):
        model, until = self.model, clock.now() + self.dice.choice([HOUR, 5 * DAY, 200 * DAY])
        runs = model.expiry and not (
            model.is_paused or model.life.left("lent") or self.held.is_spent
        )
        self.allowed_only_if(runs, pause, until=until)
        model.paused_until = until

    def unpause(self):
        self.allowed_only_if(self.model.is_paused, unpause)
        self.model.paused_until = None

    def lend(self):
        model, days = self.model, self.dice.randint(1, 3)
        plan = next((plan for plan in self.plans if plan.id == self.held.renewal_plan_id), None)
        bought = Activation.unscoped.filter(subscriber=self.person, refund=None)
        is_regular = plan and length_of(plan) >= 7 * DAY and bought.filter(plan__duration__gte=7)
        may_borrow = bool(is_regular and not model.expiry and not model.debts)
        self.allowed_only_if(may_borrow, lend, days=days)
        model.lend(plan, days * DAY)

    def gift(self):
        hours = self.dice.choice([3, 48, 48, 2000])
        self.call(extend, duration=hours, duration_unit="hours")
        self.model.give(hours * HOUR)

    def outage(self):
        end = clock.now() - self.dice.randint(0, 30) * HOUR
        start = max(end - self.dice.randint(1, 400) * HOUR, self.last_outage_end)
        if start >= end:
            raise NothingToDo
        is_spent, self.last_outage_end = self.held.is_spent, end
        record_outage(self.owner, request_id=key(), started_at=start, ended_at=end)
        tasks.extend_for_outages()
        if is_spent or not (lost := self.model.time_lost_in(start, end)):
            raise NothingToDo
        self.model.give(lost)


def test_no_chain_makes_or_loses_money_or_time(db, time):
    done = Counter()
    for seed in range(SEEDS):
        chain = Chain(seed, time)
        for step in range(STEPS):
            try:
                chain.step()
            except AssertionError as failure:
                raise AssertionError(f"seed {seed}, step {step}") from failure
        assert (taken(chain.world), reconcile(chain.world.tenant)) == (chain.cash, []), seed
        # The worker must leave this tenant alone while the next chain moves the clock.
        Subscription.unscoped.update(auto_renew=False, renews_once=False)
        done += chain.done

    rarer = ["renewal", "repayment", "revived loan", "credit", "sale that ends a pause"]
    assert [move for move in [*MOVES, *rarer, "pay with the switch off"] if not done[move]] == []
