"""What a money operation answers and announces. Both are read from its line, so a replay agrees."""

from typing import TypedDict

from core.money import Currency
from core.once import Outcome
from tenants.models import Tenant
from wallets.commission import commission_leg
from wallets.ledger import HeldWallet
from wallets.models import Kind, Line
from webhooks.models import EventType
from webhooks.outbox import Event, announce_all


class MoneyResult(TypedDict):
    journal_id: int
    amount: str
    currency: str
    new_balance: str
    replay: bool


def names_destination(line: Line) -> bool:
    """Whether the wallet that the call named received the money, rather than paid it."""
    if line.reverses_id and line.reverses:
        return not names_destination(line.reverses)
    return line.kind == Kind.DEPOSIT


def money_result(currency: Currency, outcome: Outcome[Line]) -> MoneyResult:
    line = outcome.record
    last = commission_leg(line) or line
    balance = last.destination_balance if names_destination(line) else last.source_balance
    return {
        "journal_id": line.id,
        "amount": currency.text(line.amount),
        "currency": currency.code,
        "new_balance": currency.text(balance or 0),
        "replay": outcome.replay,
    }


def announce_moves(tenant: Tenant, *moves: tuple[Line, HeldWallet]) -> None:
    """A step: announce deposits or reversals, each with the wallet that its call named."""
    announce_all(tenant, (_event(tenant.currency, line, named) for line, named in moves))


def _event(currency: Currency, line: Line, named: HeldWallet) -> Event:
    data = {
        **money_result(currency, Outcome(line, replay=False)),
        "request_id": line.request_id,
        "user_id": named.subscriber_id,
        "manager_id": None if named.subscriber_id else named.manager_id,
        "method": line.method,
        "reference": line.reference,
    }
    if line.reverses_id and line.reverses:
        data["reverses"] = line.reverses_id
        return Event(EventType.JOURNAL_REVERSED, data, [named.manager_id, line.reverses.actor_id])
    return Event(EventType.DEPOSIT_CREATED, data, [named.manager_id])
