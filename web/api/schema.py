"""How views are described in the OpenAPI document."""

from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    NotRequired,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import OpenApiResponse, inline_serializer
from rest_framework import serializers

from web.api.errors import Error
from web.api.serializers import OutputSerializer


def response_schema(response: Any) -> Any:
    """A serializer, a TypedDict or None, as drf-spectacular takes it."""
    if is_typeddict(response):
        return OpenApiResponse(schema_of(response), response.__name__)
    return response


def schema_of(hint: Any) -> dict[str, Any]:
    """A type's schema. A TypedDict has its name as `title`, and `Annotated` gives a `format`.

    drf-spectacular drops both, and a generated client needs them.
    """
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return schema_of(arguments[0]) | {"format": arguments[1]}
    if origin is NotRequired:
        return schema_of(arguments[0])
    if origin is list:
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin in (Union, UnionType):
        members = [schema_of(member) for member in arguments if member is not NoneType]
        union = members[0] if len(members) == 1 else {"oneOf": members}
        return union | {"nullable": True} if NoneType in arguments else union
    schema: dict[str, Any] = resolve_type_hint(hint)
    if is_typeddict(hint):
        fields = get_type_hints(hint, include_extras=True)
        properties = {name: schema_of(field) for name, field in fields.items()}
        schema |= {"title": hint.__name__, "properties": properties}
    return schema


@cache
def page_serializer(item: type[OutputSerializer]) -> serializers.Serializer[Any]:
    """Describes what `paging.paginate` answers for a list of `item`."""
    fields = {
        "results": item(many=True),
        "next": serializers.CharField(allow_null=True),
        "count": serializers.IntegerField(required=False, help_text="Only with `count=true`."),
        "exact": serializers.BooleanField(
            required=False, help_text="False when more rows match than `count` says."
        ),
    }
    return inline_serializer(f"{item.__name__.removesuffix('Serializer')}Page", fields)


class ApiSchema(AutoSchema):
    error: Any = Error

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        content = {"application/json": {"schema": resolve_type_hint(self.error)}}
        return {
            **super()._get_response_bodies(direction),
            "4XX": {"description": "Refused. Nothing changed.", "content": content},
            "5XX": {"description": "Send the same bytes again.", "content": content},
        }

    def get_operation_id(self) -> str:
        """It is published, so renaming a view renames a method in generated clients."""
        return f"{self.method.lower()}{type(self.view).__name__.removesuffix('View')}"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "web.api.views.BearerToken"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
