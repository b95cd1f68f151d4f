"""Lists invoices, and gives them and their credit notes as PDFs."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext

from invoices.models import CreditNote, Invoice
from invoices.pages.downloads import pdf_response
from web.pages import formats, ui
from web.pages.base import Page, url
from web.pages.fields import PeriodForm, within
from web.pages.formats import money
from web.pages.list_page import ListPage
from web.pages.registry import Menu, Section, page

MAX_NUMBER = 10**18


def credit_note_buttons(page: Page, invoice: Invoice) -> list[str]:
    label = _("Credit note %(number)s")
    return [
        page.button("credit_note_pdf", note.id, label=label % {"number": note.label})
        for note in invoice.credit_notes.all()
    ]


def listed_invoices(page: Page) -> QuerySet[Invoice]:
    return Invoice.visible_to(page.actor).select_related("charge").prefetch_related("credit_notes")


def invoice_columns(page: Page) -> list[ui.Column]:
    def number(invoice: Invoice) -> str:
        link = ui.link(_("Invoice %(number)s") % {"number": invoice.label}, _receipt_url(invoice))
        credited = invoice.latest_credit_note and ui.badge(pgettext("invoice", "Credited"), "bad")
        # Its own date, which a later change of the tenant's time zone does not move.
        day = formats.day(invoice.issued_at.astimezone(invoice.zone).date())
        return ui.two_lines(ui.join([link, credited]), day)

    def downloads(invoice: Invoice) -> str:
        pdf = page.button("invoice_pdf", invoice.id, label=_("PDF"))
        return ui.buttons(*credit_note_buttons(page, invoice), pdf)

    return [
        ui.Column(_("Invoice"), number),
        ui.Column(_("Buyer"), lambda row: ui.two_lines(row.buyer_username, row.buyer_name)),
        ui.Column(_("For"), lambda row: row.description),
        ui.Column(_("Total"), lambda row: money(row.total), number=True),
        ui.Column("", downloads),
    ]


def _receipt_url(invoice: Invoice) -> str:
    if invoice.activation_id:
        return url("activation", invoice.activation_id)
    if hasattr(invoice, "charge"):
        return url("charge_receipt", invoice.charge.id)
    return url("line", invoice.line_id)


class InvoiceFilters(PeriodForm):
    number = forms.IntegerField(
        label=_("Number"), required=False, min_value=1, max_value=MAX_NUMBER
    )


@page("invoices/", "invoices")
class Invoices(ListPage):
    title = _("Invoices")
    icon = "receipt_long"
    menu = Menu(Section.BOOKS, 30)
    filter_form = InvoiceFilters

    def rows(self, filters: dict[str, Any]) -> QuerySet[Invoice]:
        rows = listed_invoices(self).filter(within(self.actor.tenant, filters, "issued_at"))
        return rows.filter(number=filters["number"]) if filters["number"] else rows

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        return invoice_columns(self)


@page("invoices/<int:invoice_id>/pdf/", "invoice_pdf")
class InvoiceFile(Page):
    title = _("Invoice")
    icon = "download"

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        return pdf_response(Invoice.find(self.actor, ids["invoice_id"]))


@page("credit-notes/<int:credit_note_id>/pdf/", "credit_note_pdf")
class CreditNoteFile(Page):
    title = _("Credit note")
    icon = "download"

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        return pdf_response(CreditNote.find(self.actor, ids["credit_note_id"]))
