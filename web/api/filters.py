"""The filters of lists, on django-filter.

Each reads its parameter with one of the API's own fields, in place of a form's. So a parameter is
checked, refused and described in OpenAPI just as a field of a body is.
"""

from copy import deepcopy
from datetime import date, datetime
from typing import Any

import django_filters
from django.db.models import QuerySet
from rest_framework import serializers

from core import clock
from web.api.fields import DateOrInstantField, TextField, WholeNumberField
from web.api.views import ApiCall


class Filter(django_filters.Filter):  # type: ignore[misc]
    """Takes the model's field, if it has another name, and the options of its `field_class`."""


class NumberFilter(Filter):
    field_class = WholeNumberField


class ChoiceFilter(Filter):
    field_class = serializers.ChoiceField


class TextFilter(Filter):
    field_class = TextField

    def filter(self, rows: QuerySet[Any], text: str) -> QuerySet[Any]:
        """Empty text is compared like any other. django-filter would ignore it."""
        return rows.filter(**{self.field_name: text})


class FromFilter(Filter):
    field_class = DateOrInstantField

    def filter(self, rows: QuerySet[Any], start: date) -> QuerySet[Any]:
        if not isinstance(start, datetime):
            start = clock.start_of(start, self.parent.actor.tenant.zone)
        return rows.filter(**{f"{self.field_name}__gte": start})


class ToFilter(Filter):
    field_class = DateOrInstantField

    def filter(self, rows: QuerySet[Any], end: date) -> QuerySet[Any]:
        if isinstance(end, datetime):
            return rows.filter(**{f"{self.field_name}__lte": end})
        midnight = clock.end_of(end, self.parent.actor.tenant.zone)
        return rows.filter(**{f"{self.field_name}__lt": midnight})


class FilterSet(django_filters.FilterSet):  # type: ignore[misc]
    def __init__(self, call: ApiCall, rows: QuerySet[Any]) -> None:
        super().__init__(call.data, rows)
        self.actor = call.actor

    @classmethod
    def serializer_fields(cls) -> dict[str, Any]:
        return {name: deepcopy(each).field for name, each in cls.base_filters.items()}

    def filter_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        for name, each in self.filters.items():
            if name in self.data:
                rows = each.filter(rows, self.data[name])
        return rows


class DatedFilterSet(FilterSet):
    """Adds `from` and `to`, both included. A bare date is the tenant's day."""

    date_field = "created_at"

    @classmethod
    def get_filters(cls) -> dict[str, Filter]:
        ends = {"from": FromFilter(cls.date_field), "to": ToFilter(cls.date_field)}
        return {**super().get_filters(), **ends}
