"""A reseller earns by buying credit cheaply, and gives that back with the credit.

Each deposit is a lot of credit with the commission that it earned. A withdrawal uses up the newest
lots first, and a reversal or a return shrinks its own lot. The commission that the reseller keeps
is each lot's share for what is left of it, whatever their rate has become since.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q
from django.utils.translation import gettext as _

from core.errors import InsufficientFunds
from core.once import Intent
from wallets.ledger import LockedWallet, post_leg
from wallets.models import Account, Kind, Line

_FUNDING = [Account.CASH, Account.SUSPENSE, Account.GOODWILL, Account.COMMISSION]


class _Move(NamedTuple):
    id: int
    kind: str
    change: int  # to the wallet
    is_commission: bool
    follows_id: int | None
    reverses_id: int | None


@dataclass(slots=True)
class _Lot:
    amount: int
    left: int
    commission: int = 0

    def kept(self, less: int = 0) -> int:
        return self.commission * (self.left - less) // self.amount


def commission_on(wallet: LockedWallet, amount: int) -> int:
    """What `amount` of credit earns this wallet now, rounded down."""
    return amount * wallet.commission_basis_points // 10_000


def pay_commission(intent: Intent, wallet: LockedWallet, line: Line) -> None:
    """After a line that credits a manager: its commission. Goodwill earns none.

    It runs in the caller's transaction.
    """
    if line.source_account != Account.GOODWILL:
        leg, earned = intent.leg("commission"), commission_on(wallet, line.amount)
        post_leg(leg, Kind.COMMISSION, Account.COMMISSION, wallet, earned, follows=line)


def settle_commission(
    intent: Intent, wallet: LockedWallet, line: Line, *, allow_debt: bool = False
) -> None:
    """After a withdrawal, reversal or return: move the commission that goes with it.

    It runs in the caller's transaction.
    """
    if wallet.subscriber_id:
        return
    first_leg = commission_leg(line.reverses) if line.reverses else None
    change = commission_change(wallet.id, line, first_leg)
    source, destination = (
        (Account.COMMISSION, wallet) if change > 0 else (wallet, Account.COMMISSION)
    )
    if not allow_debt and change < 0 and wallet.balance + change < wallet.floor:
        raise _short_of_commission(wallet, line, -change)
    is_mirror = line.kind == Kind.REVERSAL and first_leg and first_leg.amount == abs(change)
    post_leg(
        intent.leg("commission"),
        Kind.REVERSAL if is_mirror else Kind.COMMISSION,
        source,
        destination,
        abs(change),
        allow_debt=allow_debt,
        follows=line,
        reverses=first_leg if is_mirror else None,
    )


def _short_of_commission(wallet: LockedWallet, line: Line, commission: int) -> InsufficientFunds:
    """The refusal for a posted line that the wallet could pay, were it not for its commission."""
    funds = available = wallet.balance + line.amount - wallet.floor
    message = _(
        "The wallet can pay %(funds)s, but %(commission)s of commission goes back with this "
        "%(amount)s. No money moved."
    )
    if line.kind == Kind.WITHDRAW:
        available = Payout(wallet.id, without_line_id=line.id).most_within(funds)
        message = _(
            "The wallet can pay %(funds)s, but %(commission)s of commission goes back with this "
            "%(amount)s. At most %(most)s can be paid out. No money moved."
        )
    assert wallet.currency
    figures = {"funds": funds, "commission": commission, "amount": line.amount, "most": available}
    texts = {name: wallet.currency.text(figure) for name, figure in figures.items()}
    return InsufficientFunds(message % texts, available=texts["most"])


def commission_change(wallet_id: int, line: Line, first_leg: Line | None) -> int:
    """The commission that goes with a line. `first_leg` is that of the line that it reverses."""
    moves = [move for move in _moves(wallet_id) if move.id <= line.id]
    change = _commission_change_by(line.id, moves)
    if line.reverses and line.reverses.kind == Kind.WITHDRAW:
        # An older release took back by the rate of the day. What it really took is given back.
        taken = first_leg.amount if first_leg else 0
        change = max(change + taken + _commission_change_by(line.reverses.id, moves), 0)
    in_hand = sum(move.change for move in moves if move.is_commission)
    return max(change, -max(in_hand, 0))


def commission_leg(line: Line) -> Line | None:
    """The commission that was paid or taken back along with a line on a manager's wallet."""
    if line.subscriber_id:
        return None
    commission = Q(source_account=Account.COMMISSION) | Q(destination_account=Account.COMMISSION)
    return Line.unscoped.filter(commission, follows_id=line.id).first()


class Payout:
    """What withdrawing from a manager's wallet would take back, for a form to show beforehand."""

    def __init__(self, wallet_id: int, without_line_id: int | None = None) -> None:
        moves = [move for move in _moves(wallet_id) if move.id != without_line_id]
        self._lots = _lots(moves)
        self._in_hand = max(sum(move.change for move in moves if move.is_commission), 0)

    def commission_on(self, amount: int) -> int:
        due = 0
        for lot in reversed(self._lots):
            used = min(amount, lot.left)
            due += lot.kept() - lot.kept(less=used)
            if not (amount := amount - used):
                break
        return min(due, self._in_hand)

    def most_within(self, funds: int) -> int:
        """The largest withdrawal that, with its commission, takes no more than `funds`."""
        amounts = range(1, funds + 1)
        return bisect_right(amounts, funds, key=lambda amount: amount + self.commission_on(amount))


def _moves(wallet_id: int) -> list[_Move]:
    """The wallet's funding, oldest first. What the manager spent plays no part."""
    lines = Line.unscoped.filter(
        Q(destination_id=wallet_id, source_account__in=_FUNDING)
        | Q(source_id=wallet_id, destination_account__in=_FUNDING)
    )
    columns = ("id", "kind", "amount", "source_id", "source_account", "destination_account")
    return sorted(
        _Move(
            id, kind, -amount if source else amount, Account.COMMISSION in accounts, follows, undoes
        )
        for id, kind, amount, source, *accounts, follows, undoes in lines.values_list(
            *columns, "follows_id", "reverses_id"
        )
    )


def _commission_change_by(line_id: int, moves: list[_Move]) -> int:
    """By how much this line changed the commission that the reseller may keep."""
    before = _lots(move for move in moves if move.id < line_id)
    after = _lots(move for move in moves if move.id <= line_id)
    return sum(lot.kept() for lot in after) - sum(lot.kept() for lot in before)


def _lots(moves: Iterable[_Move]) -> list[_Lot]:
    """What is left of each deposit, oldest first."""
    # Deposits and withdrawals as they stand, once every reversal and return has been applied.
    standing: dict[int | None, _Lot] = {}
    for move in moves:
        if move.kind in (Kind.DEPOSIT, Kind.PURCHASE, Kind.WITHDRAW):
            standing[move.id] = _Lot(move.change, move.change)
        elif move.kind == Kind.REVERSAL:
            standing.pop(move.reverses_id, None)
        elif (lot := standing.get(move.follows_id)) and lot.amount > 0:
            if move.is_commission:
                lot.commission += move.change
            else:
                lot.left += move.change
    lots: list[_Lot] = []
    for lot in standing.values():
        if lot.amount > 0:
            lots.append(lot)
            continue
        withdrawn = -lot.amount
        while lots and withdrawn >= lots[-1].left:
            withdrawn -= lots.pop().left
        if lots:
            lots[-1].left -= withdrawn
    return lots
