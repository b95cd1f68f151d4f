"""Mixes everything that can happen to a subscription, and checks the promises after each step."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from random import Random

import pytest
from django.db.models import F, Sum

from activations.gifts import extend
from activations.loans import lend
from activations.models import Activation, Subscription
from activations.offers import Order
from activations.outages import record_outage
from activations.outlook import LEAD
from activations.pauses import pause, unpause
from activations.queries import subscription_of
from activations.renewals import set_renewal
from activations.services import activate, refund
from books.reconciliation import reconcile
from cards.services import redeem
from core import clock
from core.errors import InsufficientFunds, NotAllowedNow
from invoices.models import CreditNote, Invoice
from tenants.services import edit_tenant
from tests.activations.support import DAY, HOUR, MINUTE, work
from tests.payments.support import pay
from tests.support.api import key
from tests.support.world import World
from wallets.models import Account
from wallets.tenders import Tender

ZONES = ["Europe/Berlin", "America/Santiago", "Pacific/Auckland", "UTC"]
STEPS = 150
NEVER = datetime.min.replace(tzinfo=UTC)


class Machine:
    def __init__(self, seed, time):
        self.dice, self.time, self.done = Random(seed), time, Counter()
        time.set(datetime(2031, 1, 28, 23, tzinfo=UTC))  # a midnight in Berlin, near a month's end
        self.world = world = World(timezone=ZONES[0])
        self.plans = [
            world.plan(price=100_00, duration=1, duration_unit="months", quota_bytes=1000),
            world.plan(price=233_33, duration=1, duration_unit="months"),
            world.plan(price=30_01, duration=7, quota_bytes=300, online_seconds=5000),
            world.plan(price=5_00, duration=1),
            world.plan(price=1_00, duration=30, duration_unit="minutes"),
            world.plan(price=0, duration=10),
        ]
        self.people = [world.subscriber() for _ in range(2)]
        self.paid = Counter()  # all that each has handed over, less what was handed back

    def step(self):
        person = self.dice.choice(self.people)
        moves = ["buy"] * 3 + ["change", "wait", "pay", "work", "refund"] * 2
        moves += ["card", "gift", "outage", "use", "book", "near_expiry", "move_zone"]
        moves += ["pause", "unpause", "lend"]
        move, before = self.dice.choice(moves), self.expiries()
        asked = False
        with suppress(NotAllowedNow, InsufficientFunds):
            asked = getattr(self, move)(person)
            self.done[move] += 1
        for other, expiry in self.expiries().items():
            assert expiry >= before[other] or (asked and other == person.id), move
        self.check_money()

    def expiries(self):
        """Without what a pause has yet to add, which its early end takes off again."""
        now = clock.now()
        return {p.id: self.subscription(p).expiry_if_unpaused(now) or NEVER for p in self.people}

    def subscription(self, person):
        return subscription_of(self.world.actor(), person.id)

    def buy(self, person):
        plan = self.dice.choice([self.subscription(person).plan or self.plans[0], *self.plans[:3]])
        self.sell(person, plan if self.dice.random() < 0.8 else self.dice.choice(self.plans))

    def change(self, person):
        credit = self.dice.random() < 0.85
        self.sell(person, self.dice.choice(self.plans), replace_plan=True, credit_unused=credit)
        return True

    def sell(self, person, plan, **terms):
        tender = self.dice.choice([None, Tender(), Tender(), Tender("goodwill")])
        order = Order(person.id, plan.id, **terms)
        activate(self.world.actor(), request_id=key(), order=order, tender=tender)
        self.paid[person.id] += plan.price if tender == Tender() else 0

    def card(self, person):
        plan, replace = self.dice.choice(self.plans), self.dice.random() < 0.5
        terms = {"replace_plan": replace, "credit_unused": replace}
        code = self.world.card(plan=plan).code
        redeem(self.world.actor(), request_id=key(), subscriber_id=person.id, code=code, **terms)
        self.paid[person.id] += plan.price
        return replace

    def refund(self, person):
        if sale := self.subscription(person).activation:
            line = refund(self.world.actor(), request_id=key(), activation_id=sale.id).record.line
            if line and line.destination_account == Account.CASH:
                self.paid[person.id] -= line.amount
        return True

    def pay(self, person):
        amount = self.dice.choice([20_00, 100_00, 250_00])
        pay(self.world, key(), amount, person.username)
        self.paid[person.id] += amount

    def gift(self, person):
        time = {
            "duration": self.dice.randint(1, 3),
            "duration_unit": self.dice.choice(["hours", "days", "months"]),
        }
        gift = self.dice.choice([time, {"quota_bytes": 50}, {**time, "quota_bytes": 50}])
        extend(self.world.actor(), request_id=key(), subscriber_id=person.id, **gift)

    def pause(self, person):
        until = clock.now() + self.dice.choice([HOUR, 40 * DAY])
        pause(self.world.actor(), request_id=key(), subscriber_id=person.id, until=until)

    def unpause(self, person):
        unpause(self.world.actor(), request_id=key(), subscriber_id=person.id)

    def lend(self, person):
        lend(self.world.actor(), request_id=key(), subscriber_id=person.id)

    def outage(self, _person):
        end = clock.now() - self.dice.randint(0, 30) * HOUR
        start = end - self.dice.randint(1, 40) * HOUR
        record_outage(self.world.actor(), request_id=key(), started_at=start, ended_at=end)

    def use(self, person):
        Subscription.unscoped.filter(subscriber=person).update(
            used_bytes=F("used_bytes") + self.dice.choice([10, 250, 1200]),
            used_seconds=F("used_seconds") + self.dice.choice([10, 3000]),
        )

    def book(self, person):
        choice = {
            "renewal_plan_id": self.dice.choice(self.plans).id,
            "auto_renew": self.dice.random() < 0.9,
        }
        set_renewal(self.world.actor(), subscriber_id=person.id, **choice)

    def wait(self, _person):
        self.time.advance(self.dice.choice([MINUTE, 7 * HOUR, DAY, 6 * DAY, 29 * DAY]))

    def near_expiry(self, person):
        expiry = max(self.expiries()[person.id], clock.now())
        self.time.set(max(clock.now(), expiry - 2 * MINUTE))
        self.work(person)

    def move_zone(self, _person):
        edit_tenant(self.world.actor(), timezone=self.dice.choice(ZONES))

    def work(self, _person):
        work()

    def check_money(self):
        """Nobody holds more than they paid, even if all that stands were refunded to them."""
        for person in self.people:
            sold = Invoice.unscoped.filter(subscriber=person).exclude(
                line__source_account=Account.GOODWILL
            )
            back = CreditNote.unscoped.filter(subscriber=person).exclude(
                line__destination_account=Account.GOODWILL
            )
            spent = sum(
                sign * rows.aggregate(sum=Sum("total", default=0))["sum"]
                for sign, rows in ((1, sold), (-1, back))
            )
            assert spent >= 0
            assert self.world.balance(person) == self.paid[person.id] - spent

    def check_periods(self):
        """No two periods that stand overlap, unless a replacement was asked for between them."""
        for person in self.people:
            standing = Activation.unscoped.filter(subscriber=person, refund=None).order_by("id")
            for earlier, sale in pairwise(standing):
                if sale.amount and (sale.extends or sale.is_renewal):
                    held_until = (sale.previous_extension or earlier).expires_at
                    assert sale.expires_at > held_until
                    assert sale.invoice.period_start >= held_until or not sale.extends
                if sale.is_renewal and earlier.is_renewal and not earlier.plan.quota_bytes:
                    assert sale.created_at >= earlier.expires_at - LEAD


@pytest.mark.parametrize("seed", range(2))
def test_no_time_is_lost_unasked_no_period_is_doubled_and_no_money_is_made(db, time, seed):
    machine = Machine(seed, time)
    for _ in range(STEPS):
        machine.step()

    machine.check_periods()
    assert reconcile(machine.world.tenant) == []
    assert min(machine.done[move] for move in ("buy", "change", "refund", "pay", "gift")) > 0
    assert CreditNote.unscoped.filter(refund=None).exists(), "no change was credited"
