"""Statements: checking and applying one, saved layouts, and the rows that wait for review."""

import base64
from typing import Annotated, Any, TypedDict

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import path
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from core.deadlines import allow_long_work
from core.money import AmountText
from core.once import Outcome
from payments.statements.layouts import MAX_SKIPPED, AmountUnit, LayoutChoices, UndatedRows
from payments.statements.models import (
    MAX_LAYOUT_NAME_LENGTH,
    ReviewStatus,
    RowDecision,
    SavedLayout,
    StatementRow,
)
from payments.statements.queries import rows_with_status
from payments.statements.review import (
    MAX_DISMISSED_TOGETHER,
    assign_row,
    dismiss_row,
    dismiss_rows,
    link_row,
)
from payments.statements.services import (
    delete_layout,
    read_with_saved_layout,
    reconcile_statement,
    save_layout,
)
from tenants.models import MAX_NOTE_LENGTH
from tenants.roles import Action
from wallets.models import MAX_METHOD_LENGTH
from web.api.fields import AmountField, TextField, WholeNumberField
from web.api.generics import ApiDetailView, ApiListView
from web.api.serializers import InputSerializer, KeyedSerializer, ModelOutputSerializer
from web.api.views import ApiCall, ApiView, operation
from web.api.wire import json_response

MAX_STATEMENT_BODY_BYTES = 16 * 2**20
MAX_TEXT_LENGTH = 210  # of a header or a value


@extend_schema_field({"type": "string", "format": "byte"})
class Base64Field(serializers.Field[bytes, Any, str, Any]):
    def to_internal_value(self, data: Any) -> bytes:
        try:
            return base64.b64decode("".join(data.split()), validate=True)
        except (AttributeError, ValueError):
            raise serializers.ValidationError("Give the file's bytes in base64.") from None


def _text_mapping_field() -> serializers.DictField:
    child = serializers.CharField(allow_blank=True, max_length=MAX_TEXT_LENGTH)
    return serializers.DictField(child=child, required=False)


class StatementFileSerializer(InputSerializer):
    """A file, and what it cannot say for itself. A saved layout fills in what is left out."""

    file = Base64Field()
    columns = _text_mapping_field()
    ignored = serializers.ListField(
        child=serializers.CharField(max_length=MAX_TEXT_LENGTH), required=False
    )
    meanings = serializers.DictField(child=_text_mapping_field(), required=False)
    unit = serializers.ChoiceField(AmountUnit.values, required=False)
    date_order = serializers.ChoiceField(["dmy", "mdy"], required=False)
    decimal_mark = serializers.ChoiceField([".", ","], required=False)
    encoding = TextField(40)
    sheet = TextField(100)
    month_language = TextField(3)
    skipped = serializers.ListField(
        child=serializers.CharField(max_length=MAX_TEXT_LENGTH),
        required=False,
        max_length=MAX_SKIPPED,
        help_text="Words that begin a cell of a row that is no transaction.",
    )
    undated = serializers.ChoiceField(UndatedRows.values, required=False)


class StatementSerializer(StatementFileSerializer):
    method = TextField(MAX_METHOD_LENGTH)
    first_day = serializers.DateField(required=False)
    last_day = serializers.DateField(required=False)


class NewStatementLayoutSerializer(StatementFileSerializer):
    name = serializers.CharField(max_length=MAX_LAYOUT_NAME_LENGTH)


class StatementFinding(TypedDict):
    reference: str
    amount: AmountText
    currency: str
    date: Annotated[str, "date"]
    account: str
    line: int | None
    user_id: int | None
    manager_id: int | None
    journal_id: int | None
    payment_id: int | None
    row_id: int | None
    ledger_amount: AmountText | None
    reason: str | None
    message: str | None
    applied: bool


class StatementReport(TypedDict):
    ok: bool
    needs_review: list[StatementFinding]
    amount_mismatch: list[StatementFinding]
    missing_in_ledger: list[StatementFinding]
    missing_in_statement: list[StatementFinding]
    matched: list[StatementFinding]
    applied: int
    warnings: list[str]
    left_out: dict[str, int]
    method: str | None
    first_day: Annotated[str, "date"] | None
    last_day: Annotated[str, "date"] | None
    unchecked: int
    layout: str
    columns: dict[str, str]


class StatementLayoutSerializer(ModelOutputSerializer):
    headers = serializers.ListField(child=serializers.CharField())
    choices = serializers.DictField()

    class Meta:
        model = SavedLayout
        fields = ["id", "name", "headers", "choices", "saved_at"]


class StatementRowQuerySerializer(InputSerializer):
    status = serializers.ChoiceField(ReviewStatus.values, required=False)


class StatementRowSerializer(ModelOutputSerializer):
    status = serializers.CharField(help_text=", ".join(ReviewStatus.values))
    reason = serializers.CharField()
    message = serializers.CharField(source="why")
    amount = serializers.CharField(source="amount_as_read")

    class Meta:
        model = StatementRow
        fields = [
            "id", "status", "reason", "message", "is_reversal", "method", "reference", "amount",
            "currency", "paid_at", "account", "phone", "payer_name", "description", "user_id",
            "journal_id", "payment_id",
        ]  # fmt: skip


class RowAssignmentSerializer(KeyedSerializer):
    user_id = WholeNumberField(source="subscriber_id", required=False)
    manager_id = WholeNumberField(required=False)
    amount = AmountField(required=False, help_text="Needed when the row's own is in doubt.")


class RowLinkSerializer(KeyedSerializer):
    journal_id = WholeNumberField(source="line_id")


class RowDismissalsSerializer(InputSerializer):
    row_ids = serializers.ListField(child=WholeNumberField(), max_length=MAX_DISMISSED_TOGETHER)
    note = TextField(MAX_NOTE_LENGTH)


class RowDismissals(TypedDict):
    dismissed: int


class RowResult(TypedDict):
    row_id: int
    status: str
    payment_id: int | None
    replay: bool


def _read_choices(call: ApiCall) -> LayoutChoices:
    return LayoutChoices.from_json(call.given(*LayoutChoices().as_json()))


def _reconcile(call: ApiCall, *, apply: bool) -> HttpResponse:
    terms = {
        "choices": _read_choices(call),
        "apply": apply,
        **call.given("method", "first_day", "last_day"),
    }
    allow_long_work()
    result = reconcile_statement(call.actor, call.data["file"], **terms)
    return json_response(result.as_json(call.actor.tenant))


def _decision_response(outcome: Outcome[RowDecision]) -> HttpResponse:
    decision, replay = outcome.record, outcome.replay
    result = RowResult(
        row_id=decision.row_id,
        status=decision.status,
        payment_id=decision.payment_id,
        replay=replay,
    )
    return json_response(result, replay=replay)


class StatementCheckView(ApiView):
    max_body_bytes = MAX_STATEMENT_BODY_BYTES

    @operation(Action.AUDIT, body=StatementSerializer, responses={200: StatementReport})
    def post(self, call: ApiCall) -> HttpResponse:
        """Hold a statement against the books. Nothing changes."""
        return _reconcile(call, apply=False)


class StatementApplyView(ApiView):
    max_body_bytes = MAX_STATEMENT_BODY_BYTES

    @operation(Action.MANAGE, body=StatementSerializer, responses={200: StatementReport})
    def post(self, call: ApiCall) -> HttpResponse:
        """Record what the books lack. Each reference is its own key, so it is safe to repeat."""
        return _reconcile(call, apply=True)


class StatementLayoutsView(ApiListView):
    max_body_bytes = MAX_STATEMENT_BODY_BYTES
    read_action = Action.AUDIT
    serializer_class = StatementLayoutSerializer

    @operation(
        Action.MANAGE, body=NewStatementLayoutSerializer, responses={200: StatementLayoutSerializer}
    )
    def post(self, call: ApiCall) -> HttpResponse:
        """Save how this file is read, for every file with its headers."""
        statement = read_with_saved_layout(call.actor, call.data["file"], _read_choices(call))
        layout = save_layout(call.actor, statement, name=call.data["name"])
        return call.respond(StatementLayoutSerializer, layout)


class OneStatementLayoutView(ApiDetailView):
    read_action = Action.AUDIT
    serializer_class = StatementLayoutSerializer

    @operation(Action.MANAGE, responses={204: None})
    def delete(self, call: ApiCall, layout_id: int) -> HttpResponse:
        delete_layout(call.actor, layout_id)
        return HttpResponse(status=204)


class StatementRowsView(ApiListView):
    read_action = Action.AUDIT
    serializer_class = StatementRowSerializer
    query_class = StatementRowQuerySerializer

    def get_queryset(self) -> QuerySet[StatementRow]:
        return rows_with_status(self.call.actor, self.call.data.get("status"))


class OneStatementRowView(ApiDetailView):
    read_action = Action.AUDIT
    serializer_class = StatementRowSerializer


class StatementRowAssignView(ApiView):
    @operation(Action.MANAGE, body=RowAssignmentSerializer, responses={200: RowResult})
    def post(self, call: ApiCall, row_id: int) -> HttpResponse:
        """Record the row as a payment to a subscriber or a reseller."""
        return _decision_response(assign_row(call.actor, row_id=row_id, **call.data))


class StatementRowLinkView(ApiView):
    @operation(Action.MANAGE, body=RowLinkSerializer, responses={200: RowResult})
    def post(self, call: ApiCall, row_id: int) -> HttpResponse:
        """Say that a journal line is this row, so that its money is counted once."""
        return _decision_response(link_row(call.actor, row_id=row_id, **call.data))


class StatementRowDismissView(ApiView):
    @operation(Action.MANAGE, body=KeyedSerializer, responses={200: RowResult})
    def post(self, call: ApiCall, row_id: int) -> HttpResponse:
        """Say that the row needs no booking."""
        return _decision_response(dismiss_row(call.actor, row_id=row_id, **call.data))


class StatementRowsDismissView(ApiView):
    @operation(Action.MANAGE, body=RowDismissalsSerializer, responses={200: RowDismissals})
    def post(self, call: ApiCall) -> HttpResponse:
        """Dismiss those of these rows that still wait. It is safe to repeat."""
        return json_response(RowDismissals(dismissed=dismiss_rows(call.actor, **call.data)))


urlpatterns = [
    path("statements/check", StatementCheckView.as_view()),
    path("statements/apply", StatementApplyView.as_view()),
    path("statement-layouts", StatementLayoutsView.as_view()),
    path("statement-layouts/<id:layout_id>", OneStatementLayoutView.as_view()),
    path("statement-rows", StatementRowsView.as_view()),
    path("statement-rows/dismiss", StatementRowsDismissView.as_view()),
    path("statement-rows/<id:row_id>", OneStatementRowView.as_view()),
    path("statement-rows/<id:row_id>/assign", StatementRowAssignView.as_view()),
    path("statement-rows/<id:row_id>/link", StatementRowLinkView.as_view()),
    path("statement-rows/<id:row_id>/dismiss", StatementRowDismissView.as_view()),
]
