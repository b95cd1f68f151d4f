"""What a subscriber should hold, by the manual's rules. It shares no code with the product.

The product keeps dates. This keeps a queue of lengths of time, which the clock uses up unless it
is paused. Each sale starts a new `Life`, and the earlier ones go on as if it had never happened.
A refund goes back to the one before.
"""

from copy import copy
from dataclasses import dataclass, field
from datetime import timedelta
from fractions import Fraction
from math import floor

NONE, SECOND, DAY = timedelta(0), timedelta(seconds=1), timedelta(days=1)


def length_of(plan):
    return timedelta(**{plan.duration_unit: plan.duration})


@dataclass(eq=False)
class Debt:
    """Lent days, and how much of them has been used."""

    length: timedelta
    used: timedelta = NONE


@dataclass
class Piece:
    kind: str  # bought, given, lent, or ending: the last minutes of a plan that another follows
    left: timedelta
    length: timedelta = NONE
    paid: int = 0
    debt: Debt | None = None
    is_since_sale: bool = False


@dataclass
class Life:
    plan: object = None
    pieces: list = field(default_factory=list)
    ran: list = field(default_factory=list)  # from and until
    repaid: list = field(default_factory=list)
    from_wallet: int = 0  # what a refund of its sale puts in the wallet

    def left(self, *kinds):
        return sum((p.left for p in self.pieces if not kinds or p.kind in kinds), NONE)

    def run(self, start, length):
        if served := min(length, self.left()):
            self.ran.append((start, start + served))
        for piece in self.pieces:
            used = min(piece.left, length)
            piece.left, length = piece.left - used, length - used


class AccountModel:
    def __init__(self, now):
        self.now, self.lives, self.paused_until = now, [Life()], None
        self.balance, self.debts, self.lent_so_far = 0, [], []

    @property
    def life(self):
        return self.lives[-1]

    @property
    def is_paused(self):
        return self.paused_until is not None and self.now < self.paused_until

    @property
    def expiry(self):
        """None once there is no time left."""
        start = self.paused_until if self.is_paused else self.now
        return start + self.life.left() if self.life.left() else None

    def wait_until(self, instant):
        start = min(self.paused_until, instant) if self.is_paused else self.now
        for life in self.lives:
            life.run(start, instant - start)
        self.now = instant
        self._count_lent_time()

    def _count_lent_time(self):
        for piece in self.life.pieces:
            if piece.debt:
                piece.debt.used = piece.debt.length - piece.left

    def unused_value(self):
        bought = [piece for piece in self.life.pieces if piece.kind == "bought"]
        return sum(p.paid * (p.left // SECOND) // (p.length // SECOND) for p in bought)

    def sell(self, plan, *, paid, from_wallet, at_expiry):
        """Returns the bought time that was given up."""
        before, length, self.paused_until = self.life, length_of(plan), None
        is_same_plan = bool(before.left()) and before.plan.id == plan.id
        repaid = [] if is_same_plan and before.left("bought") else self._repayable_by(length)
        follows_loan = bool(repaid) and not before.left("bought")
        owed, kept, given_up = sum((debt.used for debt in repaid), NONE), NONE, NONE
        if is_same_plan and not follows_loan:
            pieces = [Piece(p.kind, p.left, p.length, p.paid) for p in before.pieces]
        elif at_expiry and not follows_loan:
            pieces = [Piece("ending", before.left())]
        else:
            kept, given_up = self._given_time_kept(plan), before.left("bought")
            pieces = [Piece("given", max(kept - owed, NONE))]
        pieces.append(Piece("bought", length - max(owed - kept, NONE), length, paid))
        self.lives.append(Life(plan, pieces, copy(before.ran), repaid, from_wallet))
        self.debts = [debt for debt in self.debts if debt not in repaid]
        self.balance -= from_wallet
        return given_up

    def _repayable_by(self, length):
        running = [piece.debt for piece in self.life.pieces if piece.debt]
        room, repaid = min(length, 28 * DAY) if length >= 7 * DAY else NONE, []
        for debt in sorted(self.debts, key=lambda d: (d not in running, self.lent_so_far.index(d))):
            if debt.length < room:
                room -= debt.length
                repaid.append(debt)
        return repaid

    def _given_time_kept(self, new):
        given, old = self.life.left("given"), self.life.plan
        if not given or not new.price:
            return given
        worth = Fraction(old.price * (length_of(new) // SECOND))
        worth /= new.price * (length_of(old) // SECOND)
        day_for_day = min(length_of(new), 31 * DAY)
        return min(given, max(day_for_day, floor(given // SECOND * worth) * SECOND))

    def refund(self):
        undone = self.lives.pop()
        self.balance += undone.from_wallet
        self.debts += undone.repaid
        self._count_lent_time()
        gifts = [piece.left for piece in undone.pieces if piece.is_since_sale]
        if left := sum(gifts, NONE):
            if not self.life.left():
                self.life.plan, self.life.pieces = undone.plan, []
            self.give(left)
        if not self.life.left() or self.life.left("lent"):
            self.paused_until = None

    def give(self, length):
        self.life.pieces.append(Piece("given", length, is_since_sale=True))

    def lend(self, plan, length):
        debt = Debt(length)
        self.debts.append(debt), self.lent_so_far.append(debt)
        self.life.plan, self.life.pieces = plan, [Piece("lent", length, debt=debt)]

    def time_lost_in(self, start, end):
        return sum((max(min(end, b) - max(start, a), NONE) for a, b in self.life.ran), NONE)
