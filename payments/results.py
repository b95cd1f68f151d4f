"""What the calls on payments answer. A payment is shown as it stands now, on a replay too."""

from typing import TypedDict

from core.money import AmountText, Currency
from core.once import Outcome
from payments.models import MethodChange, Payment, PaymentEntry, PaymentMove


class PaymentResult(TypedDict):
    payment_id: int
    status: str
    reason: str | None
    user_id: int | None
    manager_id: int | None
    replay: bool


class PaymentEntryResult(PaymentResult):
    entry_id: int
    journal_id: int
    amount: AmountText  # what this call moved
    returned: AmountText  # in all, so far


class PaymentMoveResult(TypedDict):
    move_id: int
    journal_id: int  # the right subscriber's deposit
    amount: AmountText
    from_user_id: int
    user_id: int
    refunded: AmountText  # the prices of the plans that it had bought
    activation_id: int | None  # what it bought for the right subscriber
    replay: bool


class MethodChangeResult(TypedDict):
    change_id: int
    method: str
    count: int
    replay: bool


def payment_result(outcome: Outcome[Payment]) -> PaymentResult:
    payment = outcome.record
    return {
        "payment_id": payment.id,
        "status": payment.status,
        "reason": payment.shown_reason,
        "user_id": payment.subscriber_id,
        "manager_id": payment.manager_id,
        "replay": outcome.replay,
    }


def entry_result(currency: Currency, outcome: Outcome[PaymentEntry]) -> PaymentEntryResult:
    entry = outcome.record
    return {
        **payment_result(Outcome(entry.payment, outcome.replay)),
        "entry_id": entry.id,
        "journal_id": entry.line_id,
        "amount": currency.text(entry.amount),
        "returned": currency.text(entry.payment.returned),
    }


def move_result(currency: Currency, outcome: Outcome[PaymentMove]) -> PaymentMoveResult:
    move = outcome.record
    return {
        "move_id": move.id,
        "journal_id": move.line_id,
        "amount": currency.text(move.line.amount),
        "from_user_id": move.wrong_line.subscriber_id or 0,
        "user_id": move.line.subscriber_id or 0,
        "refunded": currency.text(move.refunded),
        "activation_id": move.activation_id,
        "replay": outcome.replay,
    }


def method_change_result(outcome: Outcome[MethodChange]) -> MethodChangeResult:
    change = outcome.record
    return {
        "change_id": change.id,
        "method": change.method,
        "count": change.count,
        "replay": outcome.replay,
    }
