"""The webhook events of this app."""

from typing import Any

from core.money import Currency
from submissions.models import Purchase, Submission, SubmissionStatus
from submissions.results import cancellation, purchase_answer, submission_answer
from webhooks.outbox import OutboxEvent, event_type

SUBMISSION_EVENTS = {
    status: event_type(f"submission.{status}") for status in SubmissionStatus.values
}
CREDITS_PURCHASED = event_type("credits.purchased")


def submission_event(currency: Currency, submission: Submission) -> OutboxEvent:
    data: dict[str, Any] = {**submission_answer(currency, submission)}
    if submission.status == SubmissionStatus.CANCELLED:
        data |= cancellation(currency, submission)
    return OutboxEvent(SUBMISSION_EVENTS[submission.status], data, [submission.actor_id])


def purchase_event(currency: Currency, purchase: Purchase) -> OutboxEvent:
    data = purchase_answer(currency, purchase)
    return OutboxEvent(CREDITS_PURCHASED, data, [purchase.actor_id])
