"""What submissions and purchases answer, in the camelCase of /v1."""

from datetime import datetime
from typing import Any, Literal, TypedDict, cast

from core.exact_json import RawJson
from core.money import AmountText, Currency
from submissions.models import Purchase, PurchaseStatus, Submission, SubmissionStatus


class SubmissionAnswer(TypedDict):
    submissionId: str
    idempotencyKey: str
    status: SubmissionStatus
    type: str
    price: AmountText
    refunded: AmountText
    currency: str
    managerId: str
    createdAt: datetime
    endedAt: datetime | None
    payload: dict[str, Any]
    result: dict[str, Any] | None


class Cancellation(TypedDict):
    submissionId: str
    status: Literal["cancelled"]
    refunded: AmountText
    cancelledAt: datetime | None


class PurchaseAnswer(TypedDict):
    intentId: str
    idempotencyKey: str
    status: PurchaseStatus
    amount: AmountText
    currency: str
    reference: str
    managerId: str
    createdAt: datetime
    confirmedAt: datetime | None


def submission_answer(currency: Currency, submission: Submission) -> SubmissionAnswer:
    """To be written by `core.exact_json`, which passes the two documents through untouched."""
    return {
        "submissionId": str(submission.id),
        "idempotencyKey": submission.request_id,
        "status": SubmissionStatus(submission.status),
        "type": submission.type,
        "price": currency.text(submission.price),
        "refunded": currency.text(submission.refunded),
        "currency": currency.code,
        "managerId": str(submission.actor_id),
        "createdAt": submission.created_at,
        "endedAt": submission.ended_at,
        "payload": cast(Any, RawJson(submission.payload)),
        "result": cast(Any, RawJson(submission.result)),
    }


def cancellation(currency: Currency, submission: Submission) -> Cancellation:
    return {
        "submissionId": str(submission.id),
        "status": "cancelled",
        "refunded": currency.text(submission.refunded),
        "cancelledAt": submission.ended_at,
    }


def purchase_answer(currency: Currency, purchase: Purchase) -> PurchaseAnswer:
    return {
        "intentId": str(purchase.id),
        "idempotencyKey": purchase.request_id,
        "status": PurchaseStatus(purchase.status),
        "amount": currency.text(purchase.amount),
        "currency": currency.code,
        "reference": purchase.reference,
        "managerId": str(purchase.actor_id),
        "createdAt": purchase.created_at,
        "confirmedAt": purchase.ended_at if purchase.status == PurchaseStatus.CONFIRMED else None,
    }
