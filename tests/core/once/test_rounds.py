"""Any mix of the shared operations gives, in batches, exactly what it gives one by one."""

import json
import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from activations.models import Plan
from activations.offers import Order
from activations.services import ActivationCall, ActivationRound
from books.reconciliation import reconcile
from cards import guesses
from cards.services import PlanTerms, RedemptionCall, RedemptionRound
from core import clock, once
from core.errors import DomainError
from notices.models import MessageChannel
from payments.providers import callbacks
from payments.providers.booking import book_each
from payments.providers.services import add_provider
from payments.recording import PaymentCall, PaymentRound, record_payment
from payments.reports import PaymentReport
from tenants.models import Tenant
from tests.support.api import key
from tests.support.sharing import rows_without_ids
from tests.support.world import World
from wallets.services import DepositCall, DepositRound, reverse
from wallets.tenders import Tender
from webhooks.models import Endpoint

PRICE = 100_00
SEEDS = range(60)


class Scene:
    """A few of everything, with SMS and a webhook on, so that random calls bear on each other."""

    def __init__(self):
        self.world = world = World(currency="KES")
        self.plan = plan = world.plan(price=PRICE)
        other, free, retired = world.plan(price=40_00), world.plan(price=0), world.plan()
        self.plans = [plan, plan, plan, other, other, free, retired, world.plan(price=5_00)]
        self.people = [world.subscriber(phone=f"+25472200010{n}") for n in range(5)]
        self.people += [world.subscriber(of=world.reseller, phone="+254722000105")]
        with clock.fixed_at(clock.now() - timedelta(days=90)):
            for lapsed in self.people[:3]:
                world.activate(lapsed, plan)
        with clock.fixed_at(clock.now() - timedelta(days=10)):
            world.activate(self.people[3], plan)
        world.deposit(self.people[4], 150_00, method="mpesa", reference="TYPED")
        self.people += [world.subscriber(enabled=False)]
        Plan.unscoped.filter(id=retired.id).update(retired=True)
        world.deposit(world.reseller, 250_00)
        self.undone = world.deposit(self.people[1], 7_00)
        reverse(world.actor(), request_id=key(), line_id=self.undone.id)
        for reference in ("WAITING1", "WAITING2"):
            record_payment(world.actor(), PaymentReport("mpesa", reference, PRICE))
        self.cards = [*world.cards(4), *world.cards(2, plan=plan), *world.cards(2, plan=other)]
        for _ in range(guesses.MANAGER_GUESSES.max_tries - 1):
            guesses.MANAGER_GUESSES.spend(world.tenant.id, world.cashier.id)

        whose = {"tenant": world.tenant, "manager": world.owner, "whole_tenant": True}
        Endpoint.unscoped.create(**whose, url="http://127.0.0.1:9", secret="s")
        MessageChannel.unscoped.create(tenant=world.tenant, kind="sms", url="kannel://127.0.0.1:9")
        Tenant.objects.update(has_webhooks=True, has_message_channels=True)
        self.provider = add_provider(world.actor(), kind="mpesa", method="mpesa", shortcode="1")
        self.owner, self.gateway = world.actor(), world.actor(world.gateway)
        self.sellers = [self.owner, *map(world.actor, [world.cashier] * 2 + [world.reseller])]

    def batches(self, seed):
        """Pairs of a function that runs a batch, and its calls."""
        self.dice = dice = random.Random(seed)
        kinds = [self.deposit, self.activation, self.redemption, self.payment, self.callback]
        chosen = dice.choices(kinds, k=4)
        return [
            (RUN[kind.__name__], [kind() for _ in range(dice.randint(2, 9))]) for kind in chosen
        ]

    def key(self):
        return f"k{self.dice.randrange(25)}"

    def amount(self):
        return self.dice.choice([PRICE, PRICE, PRICE, 60_00, 150_00])

    def reference(self):
        return self.dice.choice(["TYPED", "WAITING1", "WAITING2", *(f"R{n}" for n in range(8))])

    def tender(self, actor):
        if actor is self.owner and self.dice.random() < 0.25:
            return Tender.given(actor, corrects=self.undone.id)
        return self.dice.choice([Tender(), Tender("mpesa", self.reference())])

    def account(self):
        person = self.dice.choice(self.people)
        names = [person.username, f"{person.username}.", person.phone]
        return self.dice.choice([*names * 3, self.world.reseller.username, "nobody"])

    def deposit(self):
        actor, person = self.dice.choice(self.sellers), self.dice.choice(self.people)
        return DepositCall.of(actor, self.key(), person.id, self.amount(), self.tender(actor), "")

    def activation(self):
        actor, dice = self.dice.choice(self.sellers), self.dice
        terms = {"replace_plan": dice.random() < 0.7, "credit_unused": dice.random() < 0.5}
        order = Order(dice.choice(self.people).id, dice.choice(self.plans).id, **terms)
        return ActivationCall.of(actor, self.key(), order, dice.choice([None, self.tender(actor)]))

    def redemption(self):
        actor, dice = self.dice.choice(self.sellers), self.dice
        card_id = dice.choice([None, None, *(card.id for card in self.cards)])
        terms = PlanTerms(dice.random() < 0.7, dice.random() < 0.5)
        return RedemptionCall.of(actor, self.key(), dice.choice(self.people).id, card_id, terms)

    def payment(self):
        report = PaymentReport("mpesa", self.reference(), self.amount(), self.account())
        return PaymentCall.of(self.dice.choice([self.owner, self.gateway]), report, self.key())

    def callback(self):
        paid = {"TransID": self.reference(), "TransAmount": str(self.amount() // 100)}
        shortcode = self.dice.choice("1111112")
        body = {**paid, "BusinessShortCode": shortcode, "BillRefNumber": self.account()}
        return self.provider, json.dumps(body)


def answers_of(operation):
    def run(calls):
        return [
            result.reason
            if isinstance(result, DomainError)
            else ["effect", "replay"][result.replay]
            for result in operation.run_each(calls)
        ]

    return run


def store_and_book(calls):
    stored = callbacks._store_each([callbacks._new(*call) for call in calls])
    return [type(booked.problem).__name__ for booked in book_each(stored)]


RUN = {
    "deposit": answers_of(DepositRound),
    "activation": answers_of(ActivationRound),
    "redemption": answers_of(RedemptionRound),
    "payment": answers_of(PaymentRound),
    "callback": store_and_book,
}


@pytest.fixture
def scene(db):
    with clock.fixed_at(clock.now()):
        yield Scene()


def compare(scene, seed):
    """Returns the answers, and the rows that were left."""

    def left_by(batches, *, check_books):
        with transaction.atomic():
            answers = [answer for run, calls in batches for answer in run(calls)]
            rows = rows_without_ids(scene.world.tenant)
            assert not check_books or reconcile(scene.world.tenant) == []
            transaction.set_rollback(True)
        return answers, rows

    batches = scene.batches(seed)
    answers, rows = left_by(batches, check_books=seed % 4 == 0)
    singly = [(run, [call]) for run, calls in batches for call in calls]
    answers_singly, rows_singly = left_by(singly, check_books=False)
    assert answers == answers_singly, seed
    for table in rows:
        assert rows[table] == rows_singly[table], (seed, table)
    return answers, rows


@pytest.mark.slow
def test_any_mix_gives_together_what_it_gives_one_by_one(scene):
    answers, rows = Counter(), set()
    for seed in SEEDS:
        some_answers, tables = compare(scene, seed)
        answers.update(some_answers)
        rows.update(*tables.values())

    # The seeds reach the unusual cases, and not only the easy ones.
    assert answers.keys() >= {
        *("effect", "replay", "request_id_conflict", "activation_request_conflict", "not_found"),
        *("duplicate_reference", "insufficient_funds", "plan_change_unconfirmed", "plan_retired"),
        *("card_used", "card_not_found", "rate_limited", "subscriber_disabled"),
        "ForAnotherAccount",
    }
    for sign in ("renewal after", "'kind': 'credit'", "paid_and_renewed", "payment.matched"):
        assert any(sign in row for row in rows), sign


@pytest.mark.slow
@pytest.mark.parametrize(
    "guard",
    ["core.once._calls_before_first_repeat", "wallets.booking.Booking._wait_for_taken_payments"],
)
def test_the_comparison_fails_when_a_round_may_hold_calls_that_bear_on_each_other(
    scene, monkeypatch, guard
):
    monkeypatch.setattr(guard, lambda calls, *_others: calls)
    with pytest.raises(AssertionError):
        for seed in range(400):
            compare(scene, seed)


def test_a_batch_of_two_tenants_is_refused_and_moves_nothing(db):
    worlds = World(), World()
    ours = worlds[0].subscriber()
    calls = [DepositCall.of(world.actor(), "k", ours.id, 1_00, Tender(), "") for world in worlds]

    with pytest.raises(ValueError, match="one tenant's"):
        list(DepositRound.run_each(calls))

    assert worlds[0].balance(ours) == 0


def test_the_unique_constraint_stops_a_key_that_the_round_did_not_see(world, monkeypatch):
    """As when another request, for another wallet, inserts the key after the round has read."""
    people, actor = [world.subscriber() for _ in range(3)], world.actor()
    world.deposit(world.subscriber(), 1_00, request_id="taken")
    keys = ["a", "taken", "b"]
    calls = [
        DepositCall.of(actor, k, p.id, 1_00, Tender(), "")
        for k, p in zip(keys, people, strict=True)
    ]
    draft_all = once._lock_draft_store

    def without_reading_keys(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(once, "_records_by_key", lambda *_arguments: {})
            return draft_all(*arguments)

    monkeypatch.setattr(once, "_lock_draft_store", without_reading_keys)

    assert RUN["deposit"](calls) == ["effect", "request_id_conflict", "effect"]
    assert [world.balance(person) for person in people] == [1_00, 0, 1_00]


def test_a_batch_of_callbacks_that_renew_takes_as_many_queries_whatever_its_size(scene):
    def queries_for(count):
        with clock.fixed_at(clock.now() - timedelta(days=90)):
            people = [scene.world.subscriber(phone="+254722000199") for _ in range(count)]
            for person in people:
                scene.world.activate(person, scene.plan)
        paid = {"BusinessShortCode": "1", "TransAmount": "100"}
        bodies = [{**paid, "TransID": f"T{p.id}", "BillRefNumber": p.username} for p in people]
        with CaptureQueriesContext(connection) as queries:
            store_and_book([(scene.provider, json.dumps(body)) for body in bodies])
        assert all(p.subscription.expires_at > clock.now() for p in people)
        return len(queries)

    queries_for(1)
    assert queries_for(3) == queries_for(40)
