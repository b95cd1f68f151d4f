"""The books as lists: journal lines, activations and invoices."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from activations.models import Activation, Invoice
from tenants.actors import Actor
from wallets.models import Kind, Line
from xradius.console import formats, naming, ui
from xradius.console.fields import PeriodForm, within
from xradius.console.formats import money
from xradius.console.lines import line_columns, visible_lines
from xradius.console.registry import Menu, Place, Section, page, panel
from xradius.console.subjects import AboutSubscriber
from xradius.console.views import ListPage, url

BY_TIME = ("-created_at", "-id")
RECENT_ACTIVATIONS = 5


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


def listed_activations(actor: Actor) -> QuerySet[Activation]:
    return Activation.visible_to(actor).select_related("plan", "subscriber", "actor", "refund")


def activation_columns(actor: Actor, *, name_subscriber: bool = True) -> list[ui.Column]:
    def what(activation: Activation) -> str:
        plan = ui.link(activation.plan.name, url("activation", activation.id))
        refunded = hasattr(activation, "refund") and ui.badge(_("Refunded"), "bad")
        return ui.two_lines(ui.join([plan, refunded]), ui.time(activation.created_at))

    whose = ui.Column(_("Subscriber"), lambda row: naming.subscriber_link(actor, row.subscriber))
    return [
        ui.Column(_("Plan"), what),
        *([whose] if name_subscriber else []),
        ui.Column(_("Runs until"), lambda row: ui.time(row.expires_at)),
        ui.Column(_("Paid with"), lambda row: row.get_pay_with_display()),
        ui.Column(_("By"), lambda row: naming.manager_name(actor, row.actor)),
        ui.Column(_("Amount"), lambda row: money(row.amount), number=True),
    ]


@page("activations/", "activations")
class Activations(ListPage):
    title = _("Activations")
    icon = "bolt"
    menu = Menu(Section.BOOKS, 20)
    filter_form = PeriodForm

    def rows(self, filters: dict[str, Any]) -> QuerySet[Activation]:
        return listed_activations(self.actor).filter(within(self.actor.tenant, filters))

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        return activation_columns(self.actor)


@panel(Place.SUBSCRIBER, order=45)
def latest_activations(page: AboutSubscriber) -> str:
    theirs = listed_activations(page.actor).filter(subscriber=page.subscriber)
    if not (rows := theirs.order_by("-id")[:RECENT_ACTIVATIONS]):
        return ""
    columns = activation_columns(page.actor, name_subscriber=False)
    return ui.card(_("Latest activations"), ui.table(columns, rows))


class InvoiceFilters(PeriodForm):
    number = forms.IntegerField(label=_("Number"), required=False, min_value=1)


@page("invoices/", "invoices")
class Invoices(ListPage):
    title = _("Invoices")
    icon = "receipt_long"
    menu = Menu(Section.BOOKS, 30)
    filter_form = InvoiceFilters

    def rows(self, filters: dict[str, Any]) -> QuerySet[Invoice]:
        rows = Invoice.visible_to(self.actor).select_related("credit_note")
        rows = rows.filter(within(self.actor.tenant, filters, "issued_at"))
        return rows.filter(number=filters["number"]) if filters["number"] else rows

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        def number(invoice: Invoice) -> str:
            link = ui.link(
                _("Invoice %d") % invoice.number, url("activation", invoice.activation_id)
            )
            credited = hasattr(invoice, "credit_note") and ui.badge(_("Credited"), "bad")
            return ui.two_lines(ui.join([link, credited]), formats.when(invoice.issued_at))

        def downloads(invoice: Invoice) -> str:
            note = getattr(invoice, "credit_note", None)
            return ui.buttons(
                note and self.button("credit_note_pdf", note.refund_id, label=_("Credit note")),
                self.button("invoice_pdf", invoice.id, label=_("PDF")),
            )

        return [
            ui.Column(_("Invoice"), number),
            ui.Column(_("Buyer"), lambda row: ui.two_lines(row.buyer_username, row.buyer_name)),
            ui.Column(_("For"), lambda row: row.description),
            ui.Column(_("Total"), lambda row: money(row.total), number=True),
            ui.Column("", downloads),
        ]
