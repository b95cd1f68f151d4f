"""Submissions."""

from itertools import accumulate
from typing import TypedDict

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from submissions import services
from submissions.api.base import (
    DocumentField,
    IdempotencyKeyField,
    NothingSerializer,
    V1Endpoint,
    answer,
    keyed_answer,
    page_answer,
)
from submissions.models import MAX_TYPE_LENGTH, Submission, SubmissionStatus
from submissions.results import Cancellation, SubmissionAnswer, cancellation, submission_answer
from tenants.roles import Action
from web.api.endpoint import Call, operation
from web.api.fields import AmountField
from web.api.paging import PagedSerializer, page_of
from web.api.serializers import InputSerializer

MAX_PAGE_CHARS = 8 * 1024 * 1024


class SubmissionOrderSerializer(InputSerializer):
    idempotencyKey = IdempotencyKeyField(source="request_id")
    type = serializers.CharField(max_length=MAX_TYPE_LENGTH)
    payload = DocumentField(default=dict)
    expectedPrice = AmountField(source="expected_price", required=False, allow_null=True)


class SubmissionResultSerializer(InputSerializer):
    status = serializers.ChoiceField([status.value for status in services.RESULTS])
    result = DocumentField(required=False, allow_null=True)


class SubmissionFiltersSerializer(PagedSerializer):
    status = serializers.ChoiceField(SubmissionStatus.values, required=False, allow_blank=True)


class OrderedSubmission(SubmissionAnswer):
    idempotent: bool


class SubmissionPage(TypedDict):
    results: list[SubmissionAnswer]
    next: str | None


def _page_size(call: Call, rows: QuerySet[Submission]) -> int:
    """A payload may be as large as a body, so a page of large ones ends early."""
    ahead = rows.filter(id__gt=call.data.get("cursor", 0)).order_by("id")
    sizes = ahead.values_list("size_chars", flat=True)[: call.data["page_size"]]
    too_many = (n for n, total in enumerate(accumulate(sizes)) if n and total > MAX_PAGE_CHARS)
    return next(too_many, int(call.data["page_size"]))


class Submissions(V1Endpoint):
    @operation(Action.READ, query=SubmissionFiltersSerializer, responses={200: SubmissionPage})
    def get(self, call: Call) -> HttpResponse:
        rows = Submission.visible_to(call.actor)
        if status := call.data.get("status"):
            rows = rows.filter(status=status)
        given = {**call.data, "page_size": _page_size(call, rows)}
        page, next_url = page_of(call.request._request, given, rows, "id")
        return page_answer((submission_answer(call.currency, row) for row in page), next_url)

    @operation(
        Action.ORDER_SUBMISSIONS,
        body=SubmissionOrderSerializer,
        responses={201: OrderedSubmission, 200: OrderedSubmission},
    )
    def post(self, call: Call) -> HttpResponse:
        """Order a job, and pay its rate from the caller's credits."""
        outcome = services.submit(call.actor, **call.data)
        return keyed_answer(submission_answer(call.currency, outcome.record), outcome.replay)


class OneSubmission(V1Endpoint):
    @operation(Action.READ, responses={200: SubmissionAnswer})
    def get(self, call: Call, submission_id: int) -> HttpResponse:
        return answer(submission_answer(call.currency, Submission.find(call.actor, submission_id)))


class CancelSubmission(V1Endpoint):
    @operation(Action.ORDER_SUBMISSIONS, body=NothingSerializer, responses={200: Cancellation})
    def post(self, call: Call, submission_id: int) -> HttpResponse:
        """Cancel a queued job and refund it. The receipt is the same every time."""
        outcome = services.cancel(call.actor, submission_id=submission_id)
        return answer(cancellation(call.currency, outcome.record), replay=outcome.replay)


class FinishSubmission(V1Endpoint):
    @operation(
        Action.WORK_SUBMISSIONS, body=SubmissionResultSerializer, responses={200: SubmissionAnswer}
    )
    def post(self, call: Call, submission_id: int) -> HttpResponse:
        """End a job as `submitted`, or as `failed`, which refunds it."""
        outcome = services.finish(call.actor, submission_id=submission_id, **call.data)
        return answer(submission_answer(call.currency, outcome.record), replay=outcome.replay)


urlpatterns = [
    path("submissions", Submissions.as_view()),
    path("submissions/<id:submission_id>", OneSubmission.as_view()),
    path("submissions/<id:submission_id>/cancel", CancelSubmission.as_view()),
    path("submissions/<id:submission_id>/result", FinishSubmission.as_view()),
]
