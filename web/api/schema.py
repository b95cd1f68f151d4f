"""How endpoints describe themselves in OpenAPI."""

from dataclasses import dataclass
from functools import cache
from typing import Any, is_typeddict

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import OpenApiResponse, inline_serializer
from rest_framework import serializers

from web.api.errors import Error
from web.api.serializers import OutputSerializer


@dataclass(frozen=True)
class Page:
    """In `responses`: a list of `item`."""

    item: type[OutputSerializer]


def described(answer: Any) -> Any:
    """A serializer, a `Page`, a TypedDict or None, as drf-spectacular takes it."""
    if isinstance(answer, Page):
        return _page_of(answer.item)
    if is_typeddict(answer):
        return OpenApiResponse(resolve_type_hint(answer), answer.__name__)
    return answer


@cache
def _page_of(item: type[OutputSerializer]) -> serializers.Serializer[Any]:
    fields = {"results": item(many=True), "next": serializers.CharField(allow_null=True)}
    return inline_serializer(f"{item.__name__.removesuffix('Serializer')}Page", fields)


class EndpointSchema(AutoSchema):
    error: Any = Error

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        content = {"application/json": {"schema": resolve_type_hint(self.error)}}
        return {
            **super()._get_response_bodies(direction),
            "4XX": {"description": "Refused. Nothing changed.", "content": content},
            "5XX": {"description": "Send the same bytes again.", "content": content},
        }

    def get_operation_id(self) -> str:
        return f"{self.method.lower()}{type(self.view).__name__}"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "web.api.endpoint.BearerToken"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
