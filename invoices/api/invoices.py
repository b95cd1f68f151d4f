"""Invoices and credit notes, as data and as PDFs."""

from django.http import FileResponse, HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from activations.api.activations import HistoryFiltersSerializer, history
from invoices.models import CreditNote, Invoice
from invoices.pages.downloads import pdf_response
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import AmountField, InstantField, WholeNumberField
from web.api.schema import Page
from web.api.serializers import OutputSerializer

PDF = {(200, "application/pdf"): OpenApiTypes.BINARY}


class DocumentSerializer(OutputSerializer):
    id = serializers.IntegerField()
    series = serializers.IntegerField()
    number = serializers.IntegerField()
    user_id = serializers.IntegerField(source="subscriber_id", allow_null=True)
    manager_id = serializers.IntegerField(allow_null=True, help_text="The buyer of a submission.")
    journal_id = serializers.IntegerField(source="line_id")
    buyer_name = serializers.CharField()
    buyer_address = serializers.CharField()
    buyer_tax_id = serializers.CharField()
    description = serializers.CharField()
    total = AmountField()
    tax = AmountField()
    issued_at = InstantField()


class InvoiceSerializer(DocumentSerializer):
    activation_id = serializers.IntegerField(allow_null=True)
    charge_id = serializers.IntegerField(source="charge.id", allow_null=True)
    period_start = InstantField(allow_null=True)
    period_end = InstantField(allow_null=True)
    cancels_credit_note_id = serializers.IntegerField(source="cancels_id", allow_null=True)
    credit_note_number = serializers.IntegerField(
        source="latest_credit_note.number", allow_null=True
    )


class CreditNoteSerializer(DocumentSerializer):
    invoice_id = serializers.IntegerField()


class DocumentFiltersSerializer(HistoryFiltersSerializer):
    number = WholeNumberField(required=False)


class Invoices(Endpoint):
    @operation(
        Action.READ, query=DocumentFiltersSerializer, responses={200: Page(InvoiceSerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        rows = Invoice.visible_to(call.actor).filter(**call.given("number"))
        rows = rows.select_related("charge").prefetch_related("credit_notes")
        return call.page(InvoiceSerializer, history(call, rows, "issued_at"))


class OneInvoice(Endpoint):
    @operation(Action.READ, responses={200: InvoiceSerializer})
    def get(self, call: Call, invoice_id: int) -> HttpResponse:
        return call.one(InvoiceSerializer, Invoice.find(call.actor, invoice_id))


class InvoicePdf(Endpoint):
    @operation(Action.READ, responses=PDF)
    def get(self, call: Call, invoice_id: int) -> FileResponse:
        return pdf_response(Invoice.find(call.actor, invoice_id))


class CreditNotes(Endpoint):
    @operation(
        Action.READ, query=DocumentFiltersSerializer, responses={200: Page(CreditNoteSerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        rows = CreditNote.visible_to(call.actor).filter(**call.given("number"))
        return call.page(CreditNoteSerializer, history(call, rows, "issued_at"))


class OneCreditNote(Endpoint):
    @operation(Action.READ, responses={200: CreditNoteSerializer})
    def get(self, call: Call, credit_note_id: int) -> HttpResponse:
        return call.one(CreditNoteSerializer, CreditNote.find(call.actor, credit_note_id))


class CreditNotePdf(Endpoint):
    @operation(Action.READ, responses=PDF)
    def get(self, call: Call, credit_note_id: int) -> FileResponse:
        return pdf_response(CreditNote.find(call.actor, credit_note_id))


urlpatterns = [
    path("invoices", Invoices.as_view()),
    path("invoices/<id:invoice_id>", OneInvoice.as_view()),
    path("invoices/<id:invoice_id>/pdf", InvoicePdf.as_view()),
    path("credit-notes", CreditNotes.as_view()),
    path("credit-notes/<id:credit_note_id>", OneCreditNote.as_view()),
    path("credit-notes/<id:credit_note_id>/pdf", CreditNotePdf.as_view()),
]
