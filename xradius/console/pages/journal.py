"""The journal, as a list."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from tenants.actors import Actor
from wallets.models import Kind, Line
from xradius.console import ui
from xradius.console.fields import PeriodForm, within
from xradius.console.lines import line_columns, visible_lines
from xradius.console.list_page import ListPage
from xradius.console.registry import Menu, Section, page

BY_TIME = ("-created_at", "-id")


class JournalFilters(PeriodForm):
    kind = forms.ChoiceField(
        label=_("Kind"), required=False, choices=[("", _("Any")), *Kind.choices]
    )


@page("journal/", "journal")
class Journal(ListPage):
    title = _("Journal")
    icon = "menu_book"
    menu = Menu(Section.BOOKS, 10)
    filter_form = JournalFilters

    @classmethod
    def allows(cls, actor: Actor) -> bool:
        # A reseller reads the same lines in their own and their subscribers' statements.
        return super().allows(actor) and not actor.is_reseller

    def rows(self, filters: dict[str, Any]) -> QuerySet[Line]:
        period = within(self.actor.tenant, filters)
        if period:
            self.order = BY_TIME  # so that one index both finds and orders the lines
        rows = visible_lines(self.actor).filter(period)
        return rows.filter(kind=filters["kind"]) if filters["kind"] else rows

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        return line_columns(self.actor)
