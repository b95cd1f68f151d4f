"""Sends an invoice or a credit note as a PDF, to the API's callers and to browsers alike."""

from io import BytesIO

from django.http import FileResponse

from invoices.models import CreditNote, Invoice
from web.downloads import attachment


def pdf_response(document: Invoice | CreditNote) -> FileResponse:
    from invoices.pdf import document_pdf  # the library that draws it is large, so it loads on use

    return attachment(BytesIO(document_pdf(document)), document.file_name)
