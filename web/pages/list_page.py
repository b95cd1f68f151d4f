"""The base of every page that lists rows."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django import forms
from django.db.models import QuerySet
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from web.pages import paging, ui
from web.pages.base import Page, url
from web.pages.registry import PAGES


class ListPage(Page):
    """A table of `rows`, a page at a time, under an optional form of filters."""

    filter_form: ClassVar[type[forms.Form] | None] = None
    order: Sequence[str] = paging.NEWEST_FIRST
    empty: ui.Text = ""

    def rows(self, filters: dict[str, Any]) -> QuerySet[Any]:
        raise NotImplementedError

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        """`rows` are those about to be shown, for whatever is best fetched for all at once."""
        raise NotImplementedError

    def prepare(self, form: forms.Form) -> None:
        """Fill in the filters' choices."""

    def summary(self, filters: dict[str, Any]) -> Sequence[ui.Text]:
        """What stands between the filters and the table."""
        return []

    def selection_buttons(self) -> Sequence[ui.Text]:
        """What can be done to several rows at once. If there is anything, rows can be ticked."""
        return []

    def selection_button(self, name: str, label: ui.Text = "") -> str:
        """Leads to a page that reads `paging.selected_ids`, if this role may open it."""
        if not PAGES[name].allows(self.actor):
            return ""
        markup = '<button class="xr-button" form="selection" formaction="{}">{}</button>'
        return format_html(markup, url(name), label or PAGES[name].title)

    def selected_id(self, row: Any) -> int:
        return int(row.id)

    def parts(self) -> Sequence[ui.Text]:
        form = (self.filter_form or forms.Form)(self.request.GET)
        self.prepare(form)
        filters = self.include("console/parts/filters.html", form=form) if form.fields else ""
        if not form.is_valid():
            return [filters]
        rows = self.rows(form.cleaned_data)
        shown = paging.window(self.request, rows, self.order)
        empty = _("Nothing matches.") if any(form.cleaned_data.values()) else self.empty
        columns, selection = list(self.columns(shown.rows)), ""
        if shown.rows and (buttons := ui.join(self.selection_buttons())):
            columns[0] = self._with_tick_box(columns[0])
            selection = self.include("console/parts/selection.html", buttons=buttons)
        table = ui.card("", ui.table(columns, shown.rows, empty=empty))
        return [filters, *self.summary(form.cleaned_data), selection, table, shown.links]

    def _with_tick_box(self, column: ui.Column) -> ui.Column:
        markup = (
            '<span class="xr-tick"><input type="checkbox" form="selection" name="ids" value="{}" '
            'aria-label="{}"><span>{}</span></span>'
        )

        def cell(row: Any) -> str:
            return format_html(markup, self.selected_id(row), _("Select"), column.cell(row))

        return ui.Column(column.title, cell)
