"""An invoice or a credit note, on one page."""

from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from files.pdf.sheet import FAINT, INK, PdfSheet

MARGIN = 20
HALF = 80  # the width of each of the two columns
SECOND_COLUMN = 110
LABEL_WIDTH = 32
ITEM_WIDTH = 115
LEADING = 5.5


@dataclass(frozen=True)
class BillParty:
    name: str
    details: list[str]


@dataclass(frozen=True)
class Bill:
    """Everything on the page, with dates and amounts already written out."""

    title: str
    issued_at: datetime
    facts: list[tuple[str, str]]
    seller: BillParty
    buyer: BillParty
    item: str
    item_details: list[str]
    subtotals: list[tuple[str, str]]
    total: str
    footnote: str


def draw_bill(bill: Bill) -> bytes:
    sheet = PdfSheet(bill.title)
    sheet.set_creation_date(bill.issued_at)  # so that every download is the same file
    sheet.set_margin(MARGIN)
    sheet.add_page()
    sheet.pen(22, bold=True)
    sheet.write_lines(bill.title, MARGIN, sheet.epw, 12)
    for label, value in bill.facts:
        sheet.pen(10, shade=FAINT)
        sheet.write_cell(label, MARGIN, LABEL_WIDTH, LEADING)
        sheet.pen(10)
        sheet.write_lines(value, MARGIN + LABEL_WIDTH, HALF, LEADING)
    _draw_parties(sheet, bill)
    _draw_item(sheet, bill)
    for label, amount in bill.subtotals:
        sheet.pen(10)
        _draw_sum(sheet, label, amount)
    sheet.pen(12, bold=True)
    _draw_sum(sheet, _("Total"), bill.total)
    sheet.ln(12)
    sheet.pen(9, shade=FAINT)
    sheet.write_lines(bill.footnote, MARGIN, sheet.epw, LEADING)
    return bytes(sheet.output())


def _draw_parties(sheet: PdfSheet, bill: Bill) -> None:
    top = bottom = sheet.y + 10
    for x, heading, party in [
        (MARGIN, pgettext("party", "From"), bill.seller),
        (SECOND_COLUMN, pgettext("party", "To"), bill.buyer),
    ]:
        sheet.set_y(top)
        sheet.pen(9, shade=FAINT)
        sheet.write_lines(heading, x, HALF, LEADING)
        sheet.pen(11, bold=True)
        sheet.write_lines(party.name, x, HALF, 6.5)
        sheet.pen(10)
        for detail in party.details:
            sheet.write_lines(detail, x, HALF, LEADING)
        bottom = max(bottom, sheet.y)
    sheet.set_y(bottom + 12)


def _draw_item(sheet: PdfSheet, bill: Bill) -> None:
    sheet.pen(9, shade=FAINT)
    sheet.write_cell(_("Description"), MARGIN, sheet.epw, 7, border="B")
    sheet.write_cell(_("Amount"), MARGIN, sheet.epw, 7, at_end=True)
    sheet.ln(10)
    sheet.pen(11, shade=INK)
    sheet.write_cell(bill.total, MARGIN, sheet.epw, 6.5, at_end=True)
    sheet.write_lines(bill.item, MARGIN, ITEM_WIDTH, 6.5)
    sheet.pen(9, shade=FAINT)
    for detail in bill.item_details:
        sheet.write_lines(detail, MARGIN, ITEM_WIDTH, LEADING)
    sheet.write_cell("", MARGIN, sheet.epw, 3, border="B")
    sheet.ln(6)


def _draw_sum(sheet: PdfSheet, label: str, amount: str) -> None:
    sheet.write_cell(label, SECOND_COLUMN, HALF, 7)
    sheet.write_cell(amount, SECOND_COLUMN, HALF, 7, at_end=True)
    sheet.ln(7)
