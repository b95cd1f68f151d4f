"""Dismisses the statement rows that were ticked on their list."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext

from payments.statements import queries
from payments.statements.models import StatementRow
from payments.statements.pages.rows import row_columns
from payments.statements.review import dismiss_rows
from tenants.roles import Action
from web.pages import formats, paging, ui
from web.pages.base import url
from web.pages.fields import NoteForm
from web.pages.form_page import FormPage
from web.pages.registry import page


@page("statements/rows/dismiss/", "statement_rows_dismiss")
class DismissRows(FormPage):
    title = _("Dismiss")
    icon = "block"
    action = Action.MANAGE
    form_class = NoteForm
    submit = _("Dismiss")
    back_to = "statement_rows"
    narrow = False
    intro = _("For rows that need no booking. Each can still be assigned later.")

    @cached_property
    def rows(self) -> list[StatementRow]:
        ticked = paging.selected_ids(self.request)
        return list(queries.waiting_rows(self.actor).filter(id__in=ticked).order_by("id"))

    def parts(self) -> Sequence[ui.Text]:
        empty = _("No waiting row is selected. Go back and tick some.")
        return [ui.card("", ui.table(row_columns(), self.rows, empty=empty))]

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        count = dismiss_rows(self.actor, [row.id for row in self.rows], note=data["note"])
        words = ngettext(
            "%(count)s row is dismissed. No money moved.",
            "%(count)s rows are dismissed. No money moved.",
            count,
        )
        return self.done(words % {"count": formats.number(count)}, url("statement_rows"))
