"""Where a person settles how a statement is read, on a preview of its rows."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from core.errors import DomainError, Invalid
from files.reading.errors import quoted, unreadable
from files.reading.texts import display_text
from payments.statements.layouts import (
    COLUMN_NAMES,
    MAX_SKIPPED,
    MEANINGS,
    AmountUnit,
    LayoutChoices,
    UndatedRows,
)
from payments.statements.models import MAX_LAYOUT_NAME_LENGTH, SavedLayout
from payments.statements.pages.statements import CoverageForm, money_in
from payments.statements.queries import saved_choices
from payments.statements.reading.movements import Movement, Statement
from payments.statements.reading.statement import read_statement
from payments.statements.reading.survey import Survey, survey_statement
from payments.statements.reasons import LeftOut
from payments.statements.services import delete_layout, save_layout
from tenants.roles import Action
from web.pages import formats, ui
from web.pages.base import url
from web.pages.fields import LinesField
from web.pages.form_page import FormPage
from web.pages.list_page import ListPage
from web.pages.registry import page
from web.pages.uploads import AUTOMATIC, ReadingForm, UploadedFilePage, unreadable_notice

IGNORE = "ignore"
NOT_SAID = ("", _("Not said"))


class SettingsForm(ReadingForm):
    unit = forms.ChoiceField(
        label=_("Amounts"), required=False, choices=[AUTOMATIC, *AmountUnit.choices]
    )
    undated = forms.ChoiceField(
        label=_("Rows without a date"), required=False, choices=[AUTOMATIC, *UndatedRows.choices]
    )
    skipped = LinesField(
        label=_("Rows to leave out"),
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("The first words of a cell in each, such as Subtotal. One on each line."),
    )

    def clean_skipped(self) -> tuple[str, ...]:
        lines = map(display_text, self.cleaned_data["skipped"].splitlines())
        return tuple(filter(None, lines))[:MAX_SKIPPED]

    def clean_month_language(self) -> str:
        return display_text(self.cleaned_data["month_language"])


@page("statements/layout/", "statement_layout")
class ChooseLayout(UploadedFilePage):
    """Each sending shows the rows again. It saves only the choices whose rows were shown."""

    title = _("Statement layout")
    icon = "tune"
    upload = "statement"
    intro = _("Say what each column is. Every later file with these headers is read that way.")

    def subject_link(self) -> ui.Link:
        query = {name: self.request.GET.get(name, "") for name in CoverageForm.base_fields}
        return ui.Link(_("Statement"), url("statement_preview", **query))

    def respond(self) -> HttpResponseBase:
        sent, tenant = self.request.POST, self.actor.tenant
        settings = SettingsForm(sent)
        settings.is_valid()
        choices, survey = LayoutChoices(**settings.cleaned_data), None
        try:
            survey = survey_statement(self.file, choices, saved_choices(tenant))
            if sent.get("headers") == survey.headers_key:  # the form is about these columns
                choices = self._sent_choices(choices, survey)
                survey = survey_statement(self.file, choices)
            else:
                choices = replace(survey.choices, encoding=survey.encoding)
            statement = read_statement(
                self.file, currency=tenant.currency, zone=tenant.zone, choices=choices
            )
        except Invalid as error:
            return self._draw_form(
                choices, survey, None, unreadable_notice(error, _("Settle it below."))
            )
        problem = ""
        if sent.get("step") == "save" and sent.get("shown") != _effect(statement):
            problem = ui.notice(_("Check the rows as they now read, then save."), tone="warn")
        elif sent.get("step") == "save":
            try:
                save_layout(self.actor, statement, name=sent.get("name", ""))
                return self.done(_("The layout is saved."), self.subject_link().url)
            except DomainError as error:
                problem = ui.notice(error.message, tone="bad")
        return self._draw_form(choices, survey, statement, problem)

    def _sent_choices(self, settings: LayoutChoices, survey: Survey) -> LayoutChoices:
        sent = self.request.POST
        columns: dict[str, str] = {}
        ignored = []
        for place, column in enumerate(survey.columns):
            name = sent.get(f"column_{place}", "")
            if name in columns:
                cause = _("Both %(first)s and %(second)s are given as the same thing.")
                words = {"first": quoted(columns[name]), "second": quoted(column.label)}
                raise unreadable(cause % words, option="--column")
            if name == IGNORE:
                ignored.append(column.label)
            elif name in COLUMN_NAMES:
                columns[name] = column.label
        chosen = replace(settings, columns=columns, ignored=tuple(ignored))
        values = survey_statement(self.file, chosen).values
        # Meanings that were saved for values which this file lacks are kept.
        meanings = {name: dict(said) for name, said in survey.choices.meanings.items()}
        for name, found in values.items():
            if sent.get(f"values_of_{name}") == columns.get(name):
                for place, value in enumerate(found):
                    if meaning := sent.get(f"{name}_{place}", ""):
                        meanings.setdefault(name, {})[value] = meaning
                    else:
                        meanings.get(name, {}).pop(value, None)
        return replace(chosen, meanings=meanings)

    def _draw_form(
        self,
        choices: LayoutChoices,
        survey: Survey | None,
        statement: Statement | None,
        problem: str,
    ) -> HttpResponse:
        settings = SettingsForm(
            initial={**choices.as_json(), "skipped": "\n".join(choices.skipped)}
        )
        if choices.encoding and choices.encoding not in dict(
            settings.fields["encoding"].widget.choices
        ):
            settings.fields["encoding"].widget.choices += [(choices.encoding, choices.encoding)]
        sections: list[tuple[ui.Text, forms.Form]] = [(_("The file"), settings)]
        hidden = {"shown": _effect(statement) if statement else ""}
        if survey:
            hidden["headers"] = survey.headers_key
            sections.append((_("Columns"), self._columns_form(survey, statement)))
            for column in survey.columns:
                if column.name in survey.values:
                    hidden[f"values_of_{column.name}"] = column.label
                    title = _("What each value of %(header)s means") % {"header": column.label}
                    sections.append((title, _values_form(column.name, survey)))
        usual_name = (survey and survey.name) or self.request.GET.get("method") or _("My statement")
        form = self.include(
            "statements/layout.html",
            sections=sections,
            hidden=hidden.items(),
            name=self.request.POST.get("name", usual_name),
            max_name_length=MAX_LAYOUT_NAME_LENGTH,
            may_save=statement is not None,
        )
        questions = statement.questions if statement else []
        return self.render(
            problem,
            *(ui.notice(question.message, tone="warn") for question in questions),
            _rows_as_read(statement) if statement else "",
            ui.card("", form),
        )

    def _columns_form(self, survey: Survey, statement: Statement | None) -> forms.Form:
        form, sent = forms.Form(), self.request.POST
        options = [NOT_SAID, (IGNORE, _("Ignore it")), *COLUMN_NAMES.items()]
        is_refused = not statement and sent.get("headers") == survey.headers_key
        for place, column in enumerate(survey.columns):
            said = IGNORE if column.is_ignored else column.name
            form.fields[f"column_{place}"] = forms.ChoiceField(
                label=column.label,
                required=False,
                choices=options,
                initial=sent.get(f"column_{place}", said) if is_refused else said,
                help_text=ui.isolated(*(example[:30] for example in column.examples)),
            )
        return form


def _effect(statement: Statement) -> str:
    """The same for two sets of choices that read this file alike."""
    rows = [
        (p.line, p.reference, p.account, p.amount, p.period, p.doubt) for p in statement.payments
    ]
    return hashlib.sha256(repr(rows).encode()).hexdigest()


def _values_form(name: str, survey: Survey) -> forms.Form:
    form = forms.Form()
    for place, (value, meaning) in enumerate(survey.values[name].items()):
        form.fields[f"{name}_{place}"] = forms.ChoiceField(
            label=value or _("(empty)"),
            required=False,
            choices=[NOT_SAID, *MEANINGS[name].choices],
            initial=meaning,
        )
    return form


def _rows_as_read(statement: Statement) -> str:
    left_out = {line: why for why, lines in statement.left_out.items() for line in lines}

    def meaning(row: Movement) -> str:
        if row.line in left_out:
            return ui.badge(LeftOut(left_out[row.line]).label)
        if row.doubt:
            return ui.two_lines(ui.badge(_("held back"), "warn"), row.doubt.reason.label)
        return ui.badge(_("a payment"), "good")

    def amount(row: Movement) -> str:
        return money_in(row.amount, row.currency or formats.currency().code)

    columns = [
        ui.Column(_("Reference"), lambda row: ui.code(row.reference or "—")),
        ui.Column(_("Date"), lambda row: row.period and formats.day(row.period.start)),
        ui.Column(_("Account"), "account"),
        ui.Column(_("Amount"), amount, number=True),
        ui.Column(_("Read as"), meaning),
    ]
    table = ui.table(columns, statement.first_rows, empty=_("The file has no payments."))
    return ui.card(_("The first rows, as they are read"), table)


@page("statements/layouts/", "statement_layouts")
class Layouts(ListPage):
    title = _("Saved layouts")
    icon = "tune"
    action = Action.MANAGE
    empty = _("None yet. M-Pesa's, Stripe's and PayPal's exports need none.")
    back_to = "statement"

    def rows(self) -> QuerySet[SavedLayout]:
        return SavedLayout.visible_to(self.actor)

    def columns(self) -> Sequence[ui.Column]:
        return [
            ui.Column(_("Name"), "name", sort=("name", "id")),
            ui.Column(_("Headers"), lambda layout: ui.isolated(*layout.headers)),
            ui.time_column(_("Saved"), "saved_at", sort=("-saved_at", "-id")),
            ui.Column("", lambda layout: self.button("statement_layout_delete", layout.id)),
        ]


@page("statements/layouts/<int:layout_id>/delete/", "statement_layout_delete")
class DeleteLayout(FormPage):
    title = _("Delete")
    icon = "delete"
    action = Action.MANAGE
    submit = _("Delete the layout")
    danger = True
    intro = _("The next file with its headers will be asked about again. No payment changes.")

    def get_heading(self) -> ui.Text:
        return SavedLayout.find(self.actor, self.kwargs["layout_id"]).name

    def subject_link(self) -> ui.Link:
        SavedLayout.find(self.actor, self.kwargs["layout_id"])
        return ui.Link(_("Saved layouts"), url("statement_layouts"))

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        delete_layout(self.actor, self.kwargs["layout_id"])
        return self.done(_("The layout is deleted."), url("statement_layouts"))
