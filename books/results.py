"""What closing a shift answers. It is read from the record, so a replay agrees."""

from typing import TypedDict

from books.models import Shift
from core.money import AmountText, Currency
from core.once import Outcome


class ShiftResult(TypedDict):
    shift_id: int
    expected: AmountText
    counted: AmountText
    difference: AmountText
    replay: bool


def shift_result(currency: Currency, outcome: Outcome[Shift]) -> ShiftResult:
    shift = outcome.record
    return {
        "shift_id": shift.id,
        "expected": currency.text(shift.expected),
        "counted": currency.text(shift.counted),
        "difference": currency.text(shift.difference),
        "replay": outcome.replay,
    }
