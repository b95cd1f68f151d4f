"""The journal, as a list."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from tenants.actors import Actor
from wallets.models import Kind, Line
from wallets.pages.lines import line_columns, visible_lines
from web.pages import ui
from web.pages.fields import PeriodForm, within
from web.pages.list_page import ListPage
from web.pages.registry import Menu, Section, page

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
