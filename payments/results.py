"""What the calls on payments answer. A payment is shown as it stands now, on a replay too."""

from typing import TypedDict

from core.money import AmountText, Currency
from core.once import Outcome
from payments.models import Payment, PaymentEntry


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
