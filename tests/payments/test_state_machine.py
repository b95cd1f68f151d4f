"""Every road at once, in a seeded random order, against a count that is kept outside the books.

For a longer search: PAYMENT_SEEDS=50 pytest tests/payments/test_state_machine.py
"""

import os
from dataclasses import dataclass
from random import Random

import pytest
from django.db.models import Sum

from payments.recording import record_payments
from payments.reports import PaymentReport
from tests.payments.support import account, assert_in_order, pay, taken
from wallets.models import Wallet

SEEDS = range(int(os.environ.get("PAYMENT_SEEDS", "1")))
STEPS = 45


@dataclass(eq=False)
class Real:
    """Money that a customer really sent."""

    reference: str
    amount: int
    user: object
    payment_id: int | None = None  # once a provider or a statement has reported it
    returned: int = 0


@dataclass(eq=False)
class Typed:
    """A standing line that a cashier typed for a real payment, rightly or not."""

    line_id: int
    real: Real
    user: object
    amount: int
    has_the_reference: bool
    counts: bool  # it claims money of its own, beside whatever was reported


class Isp:
    def __init__(self, world, seed):
        self.world, self.dice = world, Random(seed)
        self.reseller = world.manager("reseller", commission_percent=10, credit_limit=10**6)
        self.users = [world.subscriber(of=self.reseller) for _ in range(3)]
        self.plan = world.plan(price=20_00)
        self.reals, self.typed, self.returns, self.done = [], [], [], set()

    def send(self, path, by=None, **body):
        """The answer, or None for a refusal, after which the count must not have moved."""
        response = self.world.api(by).do(path, **body)
        assert response.status_code in (200, 402, 409, 422), response.content
        if response.status_code != 200:
            return None
        self.done.add(path.rpartition("/")[2])
        return response.json()

    def pick(self, choices):
        return self.dice.choice(list(choices) or [None])

    def some_real(self):
        if len(self.reals) < 2 or self.dice.random() < 0.25:
            amount = self.pick([20_00, 20_00, 35_00])
            self.reals.append(Real(f"QX{len(self.reals)}Z", amount, self.pick(self.users)))
        return self.pick(self.reals[-3:])

    def some_reported(self):
        return self.pick(real for real in self.reals if real.payment_id)

    def heard(self, real, payment, named):
        if real.payment_id:
            assert payment.id == real.payment_id
            return
        real.payment_id = payment.id
        for typed in (typed for typed in self.typed if typed.real is real):
            is_right = typed.has_the_reference and typed.amount == real.amount
            if is_right and named in (None, typed.user):
                typed.counts = False
            if typed.user is named:
                assert payment.status != "credited", "a typed line was doubled"

    def callback(self):
        real = self.some_real()
        named = self.pick([real.user, real.user, None])
        typed = named.username.upper() if named else "mistyped"
        self.heard(real, pay(self.world, real.reference, real.amount, typed), named)

    def statement(self):
        rows = self.reals[-3:]
        reports = [
            PaymentReport(
                "M-Pesa",
                real.reference.lower(),
                real.amount,
                real.user.username,
                source="statement",
            )
            for real in rows
        ]
        listed = {report.match_key for report in reports}
        verdicts = record_payments(self.world.actor(), reports, listed=listed)
        for real, verdict in zip(rows, verdicts, strict=True):
            if verdict.payment:
                self.heard(real, verdict.payment, real.user)

    def cashier_types(self):
        real, slip = self.some_real(), self.pick([None, None, "reference", "amount", "wallet"])
        reference = (
            f"{real.reference}{self.dice.random()}"
            if slip == "reference"
            else " ".join(real.reference)
        )
        amount = real.amount * (10 if slip == "amount" else 1)
        user = self.pick(self.users) if slip == "wallet" else real.user
        body = {"method": "MPESA", "reference": reference}
        if amount == self.plan.price and self.dice.random() < 0.4:
            sale = {**body, "plan_id": self.plan.id, "pay_with": "manager"}
            sold = self.send(f"users/{user.id}/activation", self.world.cashier, **sale)
            line_id = sold and user.activations.get(id=sold["activation_id"]).line_id
        else:
            paid = self.send(
                f"users/{user.id}/deposit", self.world.cashier, amount=f"{amount}e-2", **body
            )
            line_id = paid and paid["journal_id"]
        if line_id:
            counts = slip == "reference" or not real.payment_id
            self.typed.append(Typed(line_id, real, user, amount, slip != "reference", counts))

    def reseller_types(self):
        """From their own wallet, so no money comes in, whatever receipt they quote."""
        real = self.some_real()
        body = {"amount": f"{real.amount}e-2", "method": "mpesa", "reference": real.reference}
        self.send(f"users/{real.user.id}/deposit", self.reseller, **body)

    def assign(self):
        if real := self.some_reported():
            target = self.pick([{"user_id": real.user.id}] * 2 + [{"manager_id": self.reseller.id}])
            self.send(f"payments/{real.payment_id}/assign", **target)

    def link(self):
        typed = self.pick(t for t in self.typed if t.counts and t.real.payment_id)
        if typed and self.send(
            f"payments/{typed.real.payment_id}/assign", journal_id=typed.line_id
        ):
            typed.counts = False

    def undo_line(self, line):
        if line.kind == "activation":
            undone = self.send(f"activations/{line.activations.get().id}/refund")
        else:
            undone = self.send(f"journal/{line.id}/reversal", allow_debt=True)
        if undone:
            self.typed = [typed for typed in self.typed if typed.line_id != line.id]

    def reverse_or_refund(self):
        lines = self.world.lines.filter(kind__in=["deposit", "activation"], reversals=None)
        if line := self.pick(lines):
            self.undo_line(line)

    def correct(self):
        if not (typed := self.pick(self.typed)):
            return
        real = typed.real
        body = {"amount": f"{real.amount}e-2", "user_id": real.user.id, "allow_debt": True}
        if mended := self.send(f"journal/{typed.line_id}/correction", **body):
            typed.line_id, typed.amount, typed.user = mended["journal_id"], real.amount, real.user
            typed.counts &= not (typed.has_the_reference and real.payment_id)

    def spend(self):
        self.send(f"users/{self.pick(self.users).id}/activation", plan_id=self.plan.id)

    def give_back(self):
        real, body = self.some_reported(), self.pick([{}, {"amount": 15}])
        if real and (answer := self.send(f"payments/{real.payment_id}/return", **body)):
            amount = 15_00 if body else real.amount - real.returned
            real.returned += amount
            self.returns.append((answer["entry_id"], real, amount))

    def undo_return(self):
        if self.returns:
            entry_id, real, amount = self.returns.pop(self.dice.randrange(len(self.returns)))
            assert self.send(f"payment-entries/{entry_id}/undo")
            real.returned -= amount

    def write_off(self):
        self.send(f"users/{min(self.users, key=self.world.balance).id}/write-off")

    def came_in(self):
        return sum(real.amount - real.returned for real in self.reals if real.payment_id)

    def check(self):
        """The books hold what came in, and what typed lines claim until they are mended."""
        world, claimed = self.world, sum(typed.amount for typed in self.typed if typed.counts)
        wallets = Wallet.of(world.tenant).aggregate(sum=Sum("balance"))["sum"]
        elsewhere = ("suspense", "sales", "bad_debts", "commission")
        held = wallets + sum(account(world, name) for name in elsewhere)
        assert held == taken(world) == self.came_in() + claimed
        assert_in_order(world)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_money_that_came_in_is_counted_once_after_every_step(world, seed):
    isp = Isp(world, seed)
    steps = [isp.callback, isp.cashier_types] * 3 + [isp.assign, isp.spend, isp.give_back] * 2
    steps += [isp.statement, isp.reseller_types, isp.link, isp.reverse_or_refund, isp.correct]
    steps += [isp.undo_return, isp.write_off, isp.reverse_or_refund]
    for number in range(STEPS):
        if number % len(steps) == 0:
            isp.dice.shuffle(steps)
        steps[number % len(steps)]()
        isp.check()

    # At the month's end every payment is reported, and the owner undoes each line left over.
    for real in isp.reals:
        isp.heard(real, pay(world, real.reference, real.amount, real.user.username), real.user)
    for line in world.lines.filter(kind="activation", reversals=None).reverse():
        isp.undo_line(line)
    for typed in [typed for typed in isp.typed if typed.counts]:
        isp.undo_line(world.lines.get(id=typed.line_id))
    isp.check()
    assert taken(world) == sum(real.amount - real.returned for real in isp.reals)
    assert {"deposit", "return"} <= isp.done
