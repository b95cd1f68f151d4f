"""Closes a drawer, prints its slip, and lists the shifts that were closed."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from books.drawers import find_shift, lines_of_shift, shifts_with_corrections
from books.models import Shift
from books.shifts import close_shift, expected_in_drawer
from core.once import Outcome
from tenants.actors import Actor
from tenants.roles import Action
from wallets.models import Line
from wallets.pages import naming
from wallets.pages.lines import LineList, visible_lines
from web.pages import formats, ui
from web.pages.base import Page, url
from web.pages.fields import AmountField, ExpectedField, NoteField
from web.pages.formats import money
from web.pages.keyed import KeyedPage
from web.pages.list_page import ListPage
from web.pages.paging import NEWEST_FIRST
from web.pages.registry import Menu, Section, page


def difference_text(difference: int) -> str:
    if not difference:
        return ui.toned(gettext("None"), "good")
    text = gettext("%(amount)s over") if difference > 0 else gettext("%(amount)s short")
    return ui.toned(text % {"amount": money(abs(difference))}, "bad")


class ShiftsPage(Page):
    @classmethod
    def allows(cls, actor: Actor) -> bool:
        return actor.may(Action.CLOSE_SHIFTS) or actor.may(Action.AUDIT)


@page("shifts/", "shifts")
class Shifts(ShiftsPage, ListPage):
    title = _("Shifts")
    icon = "history"
    menu = Menu(Section.BOOKS, 35)
    empty = _("No shift has been closed yet.")
    primary_button = "shift_close"

    def rows(self) -> QuerySet[Shift]:
        return shifts_with_corrections(self.actor).select_related("actor")

    def columns(self) -> Sequence[ui.Column]:
        def closed(shift: Shift) -> str:
            return ui.link(ui.time(shift.created_at), url("shift", shift.id))

        def difference(shift: Any) -> int:
            return int(shift.difference + shift.corrected)

        return [
            ui.Column(_("Closed"), closed, sort=NEWEST_FIRST),
            naming.by_column(self.actor),
            ui.money_column(_("Counted"), "counted"),
            ui.Column(
                _("Difference"),
                lambda shift: difference_text(difference(shift)),
                number=True,
                exported_as=[ui.Column(_("Difference"), lambda shift: money(difference(shift)))],
            ),
        ]


class CountForm(forms.Form):
    counted = AmountField(
        label=_("Cash counted"),
        allow_zero=True,
        autofocus=True,
        help_text=_("Notes and coins only. Leave out any float that the drawer started with."),
    )
    note = NoteField()
    expected = ExpectedField()


@page("shifts/close/", "shift_close")
class CloseShift(KeyedPage[Shift]):
    title = submit = _("Close my shift")
    icon = "lock_clock"
    action = Action.CLOSE_SHIFTS
    form_class = CountForm
    record_model = Shift
    back_to = "shifts"
    intro = _("Count the cash that you took since your last close. Your next shift starts at zero.")

    def review(self, data: dict[str, Any]) -> ui.Text:
        """A count that agrees needs no second look."""
        expected = data["expected"] = expected_in_drawer(self.actor)
        if data["counted"] == expected:
            return ""
        self.confirm_with(expected=expected)
        figures = ui.facts(
            (_("Expected"), money(expected)),
            (_("Counted"), money(data["counted"])),
            (_("Difference"), difference_text(data["counted"] - expected)),
        )
        advice = _("The difference goes into the books under your name. Count again if in doubt.")
        return ui.join([figures, ui.notice(advice, tone="warn")])

    def operate(self, data: dict[str, Any]) -> Outcome[Shift]:
        return close_shift(self.actor, request_id=self.key, **data)

    def describe(self, record: Shift) -> str:
        text = gettext("The shift was closed with %(amount)s counted.")
        return text % {"amount": money(record.counted)}

    def result_url(self, record: Shift) -> str:
        return url("shift", record.id)


@page("shifts/<int:shift_id>/", "shift")
class ShiftSlip(ShiftsPage, LineList):
    title = _("Shift")
    empty = _("No cash was booked in this shift.")
    back_to = "shifts"

    @cached_property
    def shift(self) -> Any:
        return find_shift(self.actor, self.kwargs["shift_id"])

    def get_heading(self) -> ui.Text:
        return _("Shift %(number)d") % {"number": self.shift.id}

    def buttons(self) -> Sequence[ui.Text]:
        return [ui.print_button()]

    def summary(self) -> Sequence[ui.Text]:
        shift, corrected = self.shift, self.shift.corrected
        facts = ui.facts(
            (_("Drawer"), naming.manager_name(self.actor, shift.actor)),
            (_("From"), shift.opened_at and formats.when(shift.opened_at)),
            (_("Closed"), formats.when(shift.created_at)),
            (_("Expected"), money(shift.expected)),
            (_("Counted"), money(shift.counted)),
            (_("Difference"), difference_text(shift.difference)),
            (_("Mistakes mended since"), money(corrected, signed=True) if corrected else ""),
            (
                _("Difference now"),
                difference_text(shift.difference + corrected) if corrected else "",
            ),
            (_("Note"), shift.note),
        )
        return [ui.card(self.actor.tenant.name, facts)]

    def rows(self) -> QuerySet[Line]:
        return visible_lines(self.actor) & lines_of_shift(self.shift)
