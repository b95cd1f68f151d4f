"""Cuts a list into pages by a cursor, in either order, and counts it on request."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NotRequired, TypedDict, TypeVar

from django.db.models import Model, QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from web.api.fields import WholeNumberField
from web.api.serializers import InputSerializer
from web.counting import count_up_to

PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000
MAX_COUNT = 10_000  # counting stops here, so that it takes no longer as a table grows

M = TypeVar("M", bound=Model)


class PagingSerializer(InputSerializer):
    cursor = WholeNumberField(required=False, help_text="Follow `next` rather than setting this.")
    page_size = WholeNumberField(max_value=MAX_PAGE_SIZE, default=PAGE_SIZE)
    order = serializers.ChoiceField(
        ["oldest", "newest"], required=False, help_text="Which come first. The default is `oldest`."
    )
    count = serializers.BooleanField(
        required=False, help_text=f"Also count the rows that match, up to {MAX_COUNT:,}."
    )


class PagingFields(TypedDict):
    """What a list's answer has beside its `results`."""

    next: str | None
    count: NotRequired[int]
    exact: NotRequired[bool]


def rows_after_cursor(
    rows: QuerySet[M], query: Mapping[str, Any], cursor_field: str = "id"
) -> QuerySet[M]:
    """The rows that earlier pages have not shown, in the order that `query` asks for."""
    sign, beyond = ("-", "lt") if query.get("order") == "newest" else ("", "gt")
    if "cursor" in query:
        rows = rows.filter(**{f"{cursor_field}__{beyond}": query["cursor"]})
    return rows.order_by(f"{sign}{cursor_field}")


def paginate(
    request: Request,
    query: Mapping[str, Any],
    rows: QuerySet[M],
    serialize: Callable[[Any], object],
    *,
    prepare: Callable[[list[M]], Iterable[object]] = list,
    cursor_field: str = "id",
) -> dict[str, Any]:
    """The body of the page of `rows` that a `PagingSerializer` query asks for."""
    size = query["page_size"]
    page = list(rows_after_cursor(rows, query, cursor_field)[: size + 1])
    results = [serialize(row) for row in prepare(page[:size])]
    body: dict[str, Any] = {"results": results, "next": None}
    if len(page) > size:
        parameters = request.query_params.copy()
        parameters["cursor"] = str(getattr(page[size - 1], cursor_field))
        body["next"] = request.build_absolute_uri(f"{request.path}?{parameters.urlencode()}")
    if query.get("count"):
        found = count_up_to(rows, MAX_COUNT)
        body |= {"count": min(found, MAX_COUNT), "exact": found <= MAX_COUNT}
    return body
