"""What charges and refunds answer. Each is read from its record, so a replay agrees."""

from typing import Any, TypedDict

from core.money import AmountText, Currency
from core.once import Outcome
from invoices.models import Charge


class ChargeResult(TypedDict):
    charge_id: int
    invoice_number: int
    replay: bool


class RefundResult(TypedDict):
    refund_id: int
    refunded: AmountText
    replay: bool


def charge_result(outcome: Outcome[Charge]) -> ChargeResult:
    charge = outcome.record
    return {
        "charge_id": charge.id,
        "invoice_number": charge.invoice.number,
        "replay": outcome.replay,
    }


def refund_result(currency: Currency, outcome: Outcome[Any]) -> RefundResult:
    """For the refund of a charge or of an activation."""
    refund = outcome.record
    return {
        "refund_id": refund.id,
        "refunded": currency.text(refund.amount),
        "replay": outcome.replay,
    }
