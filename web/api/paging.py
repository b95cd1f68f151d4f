"""Lists go oldest first, by cursor, and may be narrowed to a span of the tenant's days."""

from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from core import clock
from web.api.fields import DateOrInstantField, WholeNumberField
from web.api.serializers import InputSerializer

PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000

M = TypeVar("M", bound=Model)


class PagedSerializer(InputSerializer):
    cursor = WholeNumberField(required=False, help_text="Follow `next` rather than setting this.")
    page_size = WholeNumberField(max_value=MAX_PAGE_SIZE, default=PAGE_SIZE)


class DateRangeSerializer(InputSerializer):
    """`from` and `to`, both included. The first is a keyword, so neither can be an attribute."""

    def get_fields(self) -> dict[str, Any]:
        ends = {end: DateOrInstantField(required=False) for end in ("from", "to")}
        return {**super().get_fields(), **ends}


def between(given: Mapping[str, Any], zone: tzinfo, column: str = "created_at") -> Q:
    span: dict[str, date] = {}
    if start := given.get("from"):
        span[f"{column}__gte"] = (
            start if isinstance(start, datetime) else clock.start_of(start, zone)
        )
    if isinstance(end := given.get("to"), datetime):
        span[f"{column}__lte"] = end
    elif end:
        span[f"{column}__lt"] = clock.end_of(end, zone)
    return Q(**span)


def page_of(
    request: HttpRequest, given: Mapping[str, Any], rows: QuerySet[M], order: str
) -> tuple[list[M], str | None]:
    """The rows of the page that a `PagedSerializer` query asks for, and the URL of the next."""
    size = given["page_size"]
    page = list(rows.filter(**{f"{order}__gt": given.get("cursor", 0)}).order_by(order)[: size + 1])
    if len(page) <= size:
        return page, None
    query = request.GET.copy()
    query["cursor"] = str(getattr(page[size - 1], order))
    return page[:size], request.build_absolute_uri(f"{request.path}?{query.urlencode()}")
