"""Filters that narrow a list by its model's fields."""

from collections.abc import Callable, Iterable
from datetime import date
from typing import Any

import django_filters
from django import forms
from django.db.models import Model, QuerySet
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from tenants.actors import Actor
from web.pages.fields import DayField, IdChoiceField, PeriodForm, row_choices, within

ANY = _("Any")


class ChoiceFilter(django_filters.ChoiceFilter):  # type: ignore[misc]
    def __init__(self, **options: Any) -> None:
        super().__init__(empty_label=ANY, **options)


class IntegerFilter(django_filters.Filter):  # type: ignore[misc]
    field_class = forms.IntegerField


class DayFilter(django_filters.Filter):  # type: ignore[misc]
    field_class = DayField


class RowFilter(django_filters.Filter):  # type: ignore[misc]
    """Filters by a foreign key. `rows` gives those that an actor may choose from."""

    field_class = IdChoiceField

    def __init__(
        self, *, rows: Callable[[Actor], Iterable[Model]], blank: Any = ANY, **options: Any
    ) -> None:
        super().__init__(**options)
        self.rows, self.blank = rows, blank


class FilterSet(django_filters.FilterSet):  # type: ignore[misc]
    def __init__(self, data: QueryDict, queryset: QuerySet[Any], *, actor: Actor) -> None:
        super().__init__(data, queryset)
        self.actor = actor
        for each in self.filters.values():
            if isinstance(each, RowFilter):
                each.extra["choices"] = row_choices(each.rows(actor), each.blank)


class PeriodFilters(FilterSet):
    """The rows whose `time_field` falls between two of the tenant's days, both included."""

    time_field = "created_at"

    first_day = DayFilter(label=_("From"), method="by_day")
    last_day = DayFilter(label=_("To"), method="by_day")

    class Meta:
        form = PeriodForm

    def by_day(self, rows: QuerySet[Any], name: str, day: date) -> QuerySet[Any]:
        return rows.filter(within(self.actor.tenant, {name: day}, self.time_field))
