"""Where /v1 differs from /api/v1."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.fields import empty

from core import exact_json
from core.errors import Invalid
from core.keys import validate_key
from web.api.fields import KeyField
from web.api.schema import ApiSchema
from web.api.serializers import InputSerializer
from web.api.views import ApiView


class V1Error(TypedDict):
    error: str
    message: str
    fields: NotRequired[dict[str, list[str]]]
    submissionId: NotRequired[str]
    intentId: NotRequired[str]
    status: NotRequired[str]


class V1Schema(ApiSchema):
    error = V1Error


class V1View(ApiView):
    schema = V1Schema()


class IdempotencyKeyField(KeyField):
    """Like a `request_id`, but nothing is reserved: journal lines are keyed by the row's id."""

    def run_validation(self, data: Any = empty) -> str:
        try:
            return validate_key(None if data is empty else data)
        except Invalid as refusal:
            fault = refusal.reason.removeprefix("request_id_")
            if fault == "reserved":  # the last of the checks, so the others have passed
                return str(data)
            [message] = refusal.details["fields"]["request_id"]
            raise Invalid.field("idempotencyKey", message, f"idempotency_key_{fault}") from None


@extend_schema_field({"type": "object", "additionalProperties": {}})
class JsonObjectField(serializers.Field[dict[str, Any], Any, Any, Any]):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Give a JSON object.")
        return data


class NothingSerializer(InputSerializer):
    """The body of a call that takes no field."""


def v1_response(
    data: Mapping[str, Any], status: int = 200, *, replay: bool = False
) -> HttpResponse:
    headers = {"Idempotent-Replayed": "true"} if replay else {}
    return HttpResponse(f"{exact_json.dumps(data)}\n", "application/json", status, headers=headers)


def keyed_response(data: Mapping[str, Any], replay: bool) -> HttpResponse:
    return v1_response({**data, "idempotent": replay}, 200 if replay else 201, replay=replay)
