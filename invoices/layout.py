"""An invoice or a credit note, on one page."""

from dataclasses import dataclass
from datetime import datetime

from django.utils.translation import gettext as _
from django.utils.translation import pgettext
from fpdf.enums import XPos, YPos

from files.pdf.sheet import FAINT, INK, PdfSheet

MARGIN = 20
HALF = 80  # the width of each of the two columns
RIGHT = 110  # where the second one starts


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
    _write(sheet, bill.title, leading=12, width=sheet.epw)
    for label, value in bill.facts:
        sheet.pen(10, shade=FAINT)
        sheet.cell(32, 5.5, label)
        sheet.pen(10)
        _write(sheet, value)
    _draw_parties(sheet, bill)
    _draw_item(sheet, bill)
    for label, amount in bill.subtotals:
        sheet.pen(10)
        _draw_sum(sheet, label, amount)
    sheet.pen(12, bold=True)
    _draw_sum(sheet, _("Total"), bill.total)
    sheet.ln(12)
    sheet.pen(9, shade=FAINT)
    _write(sheet, bill.footnote, width=sheet.epw)
    return bytes(sheet.output())


def _draw_parties(sheet: PdfSheet, bill: Bill) -> None:
    top = bottom = sheet.y + 10
    for x, heading, party in [
        (MARGIN, pgettext("party", "From"), bill.seller),
        (RIGHT, pgettext("party", "To"), bill.buyer),
    ]:
        sheet.set_xy(x, top)
        sheet.pen(9, shade=FAINT)
        _write(sheet, heading, x=x)
        sheet.pen(11, bold=True)
        _write(sheet, party.name, x=x, leading=6.5)
        sheet.pen(10)
        for detail in party.details:
            _write(sheet, detail, x=x)
        bottom = max(bottom, sheet.y)
    sheet.set_y(bottom + 12)


def _draw_item(sheet: PdfSheet, bill: Bill) -> None:
    sheet.pen(9, shade=FAINT)
    sheet.cell(HALF, 7, _("Description"), border="B")
    sheet.cell(0, 7, _("Amount"), border="B", align="R")
    sheet.ln(10)
    sheet.pen(11, shade=INK)
    sheet.cell(0, 6.5, bill.total, align="R", new_x=XPos.LMARGIN)
    _write(sheet, bill.item, leading=6.5, width=115)
    sheet.pen(9, shade=FAINT)
    for detail in bill.item_details:
        _write(sheet, detail, width=115)
    sheet.cell(0, 3, border="B")
    sheet.ln(6)


def _draw_sum(sheet: PdfSheet, label: str, amount: str) -> None:
    sheet.set_x(RIGHT)
    sheet.cell(HALF / 2, 7, label)
    sheet.cell(0, 7, amount, align="R", new_x=XPos.LMARGIN, new_y=YPos.NEXT)


def _write(
    sheet: PdfSheet, text: str, *, x: float = MARGIN, leading: float = 5.5, width: float = HALF
) -> None:
    """Wrap text from where the pen is, and leave the pen below it at `x`."""
    # Line by line, because each takes its direction from its own first letter.
    for line in text.splitlines():
        sheet.multi_cell(width, leading, sheet.printable(line), align="L", new_y=YPos.NEXT)
        sheet.set_x(x)
