"""The forms that assign, link or dismiss one row of a statement."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext

from core.errors import Invalid
from core.once import Outcome
from core.text import fold
from payments.statements import queries
from payments.statements.models import ReviewStatus, RowDecision
from payments.statements.pages.rows import AboutRow, amount_of
from payments.statements.reasons import ReviewReason
from payments.statements.review import assign_row, dismiss_row, link_row
from payments.statements.stored_matches import generated_reference
from tenants.models import Manager
from tenants.roles import Action, Role
from wallets.models import Line, Subscriber
from wallets.pages.lookalikes import lookalike_warning
from wallets.pages.naming import subscriber_cell
from web.pages import formats, ui
from web.pages.base import url
from web.pages.fields import AmountField, NoteField, NoteForm
from web.pages.keyed import KeyedPage
from web.pages.registry import page


class DecisionPage(AboutRow, KeyedPage[RowDecision]):
    record_model = RowDecision
    action = Action.MANAGE
    form_class: type[forms.Form] = NoteForm

    def subject_link(self) -> ui.Link:
        return ui.Link(_("Statement row"), url("statement_row", self.row.id, **self.preview_query))

    def parts(self) -> Sequence[ui.Text]:
        return [ui.notice(self.row.why, tone="warn"), ui.card("", self.facts())]

    def result_url(self, record: RowDecision) -> str:
        return self.origin_link().url

    def describe(self, record: RowDecision) -> str:
        if record.payment is None:
            return str(_("The row is dismissed. No money moved."))
        if record.status == ReviewStatus.LINKED:
            return str(_("The row is linked, so its money is counted once."))
        holder = record.payment.subscriber or record.payment.manager
        words = {"amount": formats.money(record.payment.amount), "to": holder or _("suspense")}
        return _("Deposited %(amount)s to %(to)s.") % words


class AssignRowForm(forms.Form):
    username = forms.CharField(
        label=_("Username"),
        help_text=_("Of a subscriber or a reseller."),
        widget=forms.TextInput({"autocapitalize": "none", "autofocus": True}),
    )
    amount = AmountField(help_text=_("What really came in, since the row's figure is in doubt."))
    note = NoteField()


@page("statements/rows/<int:row_id>/assign/", "statement_assign")
class AssignRow(DecisionPage):
    title = _("Assign")
    icon = "person_check"
    form_class = AssignRowForm
    submit = _("Continue")

    def initial(self) -> dict[str, Any]:
        named = self.row.subscriber and self.row.subscriber.username
        return {"username": self.request.GET.get("username") or named}

    def prepare(self, form: forms.BaseForm) -> None:
        if self.row.certain_amount:
            del form.fields["amount"]

    def review(self, data: dict[str, Any]) -> ui.Text:
        holder = self._holder_named(data["username"])
        amount = data.get("amount") or self.row.certain_amount or 0
        return ui.join(
            [
                self._booked_already_warning(holder, amount),
                ui.facts(
                    (_("Reference"), self.row.reference),
                    (
                        pgettext("party", "To"),
                        subscriber_cell(self.actor, holder)
                        if isinstance(holder, Subscriber)
                        else holder.username,
                    ),
                    (_("Amount"), formats.money(amount)),
                ),
            ]
        )

    def _booked_already_warning(self, holder: Subscriber | Manager, amount: int) -> str:
        row = self.row
        reference = row.reference if row.match_key else generated_reference(row.key)
        ask = partial(
            lookalike_warning,
            self.actor,
            holder,
            reference=reference,
            method=row.method,
            amount=amount,
            paid_at=row.paid_at,
        )
        warning = ask(is_reported=True)
        if not row.match_key:  # nothing then tells it from a payment that a provider has reported
            warning = ui.join([warning, ask(is_reported=False)])
        if not warning and row.reason == ReviewReason.LOOKS_BOOKED:
            twice = _("If it is booked already, link it instead, or it will be counted twice.")
            warning = ui.notice(twice, tone="warn")
        if not warning:
            return ""
        lines = queries.lines_to_link(self.actor.tenant, row)
        theirs = [line for line in lines if line.id == row.line_id or line.subscriber == holder]
        return ui.join([warning, self.lines_to_link(theirs)])

    def operate(self, data: dict[str, Any]) -> Outcome[RowDecision]:
        holder = self._holder_named(data.pop("username"))
        data["subscriber_id" if isinstance(holder, Subscriber) else "manager_id"] = holder.id
        return assign_row(self.actor, request_id=self.key, row_id=self.row.id, **data)

    def _holder_named(self, username: str) -> Subscriber | Manager:
        named = {"username_key": fold(username)}
        subscriber = Subscriber.visible_to(self.actor).filter(**named).first()
        resellers = Manager.visible_to(self.actor).filter(role=Role.RESELLER, **named)
        if holder := subscriber or resellers.first():
            return holder
        raise Invalid.field("username", str(_("No subscriber or reseller has this username.")))


class LinkRowForm(NoteForm):
    line = forms.IntegerField(label=_("Journal line"), min_value=1, max_value=2**63 - 1)
    field_order = ["line"]


@page("statements/rows/<int:row_id>/link/", "statement_link")
class LinkRow(DecisionPage):
    title = _("Link")
    icon = "link"
    form_class = LinkRowForm
    submit = _("Continue")
    intro = _("Says that a line in the books is this row. No wallet changes.")

    def initial(self) -> dict[str, Any]:
        return {"line": self.request.GET.get("line")}

    def review(self, data: dict[str, Any]) -> ui.Text:
        line = Line.visible_to(self.actor).filter(id=data["line"]).first()
        if line is None:
            raise Invalid.field("line", Line.not_found().message)
        return ui.facts(
            (_("Statement row"), ui.isolated(self.row.reference, amount_of(self.row))),
            (_("Journal line"), ui.isolated(line.reference, formats.money(line.amount))),
            (_("For"), line.subscriber and subscriber_cell(self.actor, line.subscriber)),
            (_("Paid"), ui.time(queries.when_paid(line))),
        )

    def operate(self, data: dict[str, Any]) -> Outcome[RowDecision]:
        ids = {"row_id": self.row.id, "line_id": data["line"]}
        return link_row(self.actor, request_id=self.key, note=data["note"], **ids)


@page("statements/rows/<int:row_id>/dismiss/", "statement_dismiss")
class DismissRow(DecisionPage):
    title = _("Dismiss")
    icon = "block"
    submit = _("Dismiss")
    intro = _("For a row that needs no booking, such as a loan. Later statements leave it out.")

    def operate(self, data: dict[str, Any]) -> Outcome[RowDecision]:
        return dismiss_row(self.actor, request_id=self.key, row_id=self.row.id, **data)
