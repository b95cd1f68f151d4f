"""The rows of statements that wait for a person to assign, link or dismiss them."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext, pgettext

from core.errors import Invalid
from core.once import Outcome
from core.text import fold
from payments.statements import queries
from payments.statements.models import ReviewStatus, RowDecision, StatementRow
from payments.statements.pages.statements import money_in
from payments.statements.reasons import ReviewReason
from payments.statements.review import assign_row, dismiss_row, link_row
from payments.suggestions import Suggestion
from tenants.models import Manager
from tenants.roles import Action, Role
from wallets.models import Line, Subscriber
from wallets.pages.naming import subscriber_cell
from web.pages import formats, ui
from web.pages.base import Page, row_in_url, url
from web.pages.fields import AmountField, NoteField, NoteForm
from web.pages.keyed import KeyedPage
from web.pages.list_page import ListPage
from web.pages.registry import Place, page, panel


@panel(Place.HOME, order=22, action=Action.AUDIT)
def rows_waiting(shown_on: Page) -> str:
    count = queries.waiting_rows(shown_on.actor).count()
    words = ngettext(
        "%(count)s statement row waits for review.",
        "%(count)s statement rows wait for review.",
        count,
    )
    link = ui.link(words % {"count": formats.number(count)}, url("statement_rows"))
    return ui.notice(link, tone="warn") if count else ""


class RowFilter(forms.Form):
    status = forms.ChoiceField(label=_("Status"), required=False, choices=ReviewStatus.choices)


@page("statements/rows/", "statement_rows")
class StatementRows(ListPage):
    title = _("Statement rows")
    icon = "rule"
    action = Action.AUDIT
    filter_form = RowFilter
    empty = _("No row waits for review.")
    other_buttons = ["statement"]
    intro = _("Rows that a statement did not book. The next statement remembers what you decide.")

    def rows(self) -> QuerySet[StatementRow]:
        return queries.rows_with_status(self.actor, self.filters["status"] or ReviewStatus.WAITING)

    def columns(self) -> Sequence[ui.Column]:
        return row_columns()

    def selection_buttons(self) -> Sequence[ui.Text]:
        is_waiting = self.filters["status"] in ("", ReviewStatus.WAITING)
        return [self.selection_button("statement_rows_dismiss")] if is_waiting else []


def row_columns() -> list[ui.Column]:
    def reference(row: StatementRow) -> str:
        return ui.link(row.reference or _("No reference"), url("statement_row", row.id))

    day = ui.Column(_("Date"), lambda row: formats.day(row.paid_at))
    amount_and_currency = [
        ui.Column(_("Amount"), lambda row: formats.number(Decimal(row.amount_as_read))),
        ui.Column(_("Currency"), "currency"),
    ]
    return [
        ui.Column(_("Reference"), reference, below=[day]),
        ui.Column(_("Payer"), lambda r: ui.isolated(r.account, r.payer_name, r.description)),
        ui.Column(_("Amount"), _amount, number=True, exported_as=amount_and_currency),
        ui.Column(_("Why"), "why"),
    ]


class AboutRow(Page):
    """For a route with `<int:row_id>`. `preview` in its address leads back to the statement."""

    row = row_in_url(StatementRow, "row_id")

    @property
    def preview_query(self) -> dict[str, Any]:
        return {"preview": query} if (query := self.request.GET.get("preview")) else {}

    def origin_link(self) -> ui.Link:
        if self.preview_query:
            return ui.Link(
                _("Statement"), f"{url('statement_preview')}?{self.preview_query['preview']}"
            )
        return ui.Link(_("Statement rows"), url("statement_rows"))

    def facts(self, *more: tuple[ui.Text, ui.Text]) -> str:
        row = self.row
        paid = formats.day(row.paid_at) if row.paid_until > row.paid_at else ui.time(row.paid_at)
        return ui.facts(
            (_("Amount"), _amount(row)),
            (_("Paid"), paid),
            (_("Method"), row.method),
            (_("Reference"), row.reference and ui.code(row.reference)),
            (_("Account"), row.account),
            (_("Payer"), ui.isolated(row.payer_name, row.phone)),
            (_("Description"), row.description),
            *more,
        )


@page("statements/rows/<int:row_id>/", "statement_row")
class StatementRowPage(AboutRow):
    title = _("Statement row")
    action = Action.AUDIT

    def subject_link(self) -> ui.Link:
        return self.origin_link()

    def buttons(self) -> Sequence[ui.Text]:
        row, query = self.row, self.preview_query
        is_waiting = row.status == ReviewStatus.WAITING
        return [
            self.button("statement_assign", row.id, primary=True, **query) if row.is_open else "",
            self.button("statement_dismiss", row.id, **query) if is_waiting else "",
        ]

    def parts(self) -> Sequence[ui.Text]:
        row = self.row
        facts = self.facts(
            (_("Status"), ReviewStatus(row.status).label),
            (_("Payment"), row.payment and ui.link(row.payment, url("payment", row.payment_id))),
            (_("Journal line"), row.line_id and ui.link(row.line_id, url("line", row.line_id))),
        )
        advice = _("Record the return on its payment, or reverse its line. Then dismiss this row.")
        why = ui.notice(row.why, advice if row.is_reversal and row.line_id else "", tone="warn")
        is_waiting = row.status == ReviewStatus.WAITING
        return [why if is_waiting else "", ui.card("", facts), self._lines(), self._guesses()]

    def _guesses(self) -> str:
        row = self.row
        guesses = queries.likely_payees(self.actor, row) if row.is_open else []

        def assign(guess: Suggestion) -> str:
            name = guess.subscriber.username
            if not guess.subscriber.enabled:
                return ui.badge(_("disabled"), "warn")
            label = _("Assign to %(name)s") % {"name": name}
            query = {"username": name, **self.preview_query}
            return self.button("statement_assign", row.id, label=label, **query)

        columns = [
            ui.Column(_("Subscriber"), lambda guess: subscriber_cell(self.actor, guess.subscriber)),
            ui.Column(_("Why"), lambda guess: ui.isolated(*(clue.label for clue in guess.clues))),
            ui.Column("", assign),
        ]
        return ui.card(_("Is it for one of these?"), ui.table(columns, guesses)) if guesses else ""

    def _lines(self) -> str:
        lines = queries.lines_to_link(self.actor.tenant, self.row) if self.row.is_open else []

        def link(line: Line) -> str:
            return self.button("statement_link", self.row.id, line=line.id, **self.preview_query)

        columns = [
            ui.Column(
                _("For"), lambda line: ui.link(line.subscriber or line.id, url("line", line.id))
            ),
            ui.Column(_("Paid"), lambda line: ui.time(queries.when_paid(line))),
            ui.Column(_("Typed as"), lambda line: ui.isolated(line.method, line.reference)),
            ui.money_column(_("Amount"), "amount"),
            ui.Column("", link),
        ]
        return ui.card(_("Is it one of these lines?"), ui.table(columns, lines)) if lines else ""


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
        twice = _("If it is booked already, link it instead, or it will be counted twice.")
        return ui.join(
            [
                ui.notice(twice, tone="warn")
                if self.row.reason == ReviewReason.LOOKS_BOOKED
                else "",
                ui.facts(
                    (_("Reference"), self.row.reference),
                    (
                        pgettext("party", "To"),
                        subscriber_cell(self.actor, holder)
                        if isinstance(holder, Subscriber)
                        else holder.username,
                    ),
                    (
                        _("Amount"),
                        formats.money(data.get("amount") or self.row.certain_amount or 0),
                    ),
                ),
            ]
        )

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
            (_("Statement row"), ui.isolated(self.row.reference, _amount(self.row))),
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


def _amount(row: StatementRow) -> str:
    return money_in(Decimal(row.amount_as_read), row.currency)
