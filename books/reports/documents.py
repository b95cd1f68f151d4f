"""A period's reports as one PDF, and as one workbook."""

from io import BytesIO

from django.utils.translation import gettext as _

from books.reports.queries import Reports
from books.reports.tables import ReportRow, ReportTable, all_tables
from files.pdf.sheet import FAINT, PdfSheet
from files.spreadsheets import Value, write_workbook

MARGIN = 15
LINE = 6
AMOUNT_WIDTH = 30


def reports_workbook(reports: Reports) -> bytes:
    currency = reports.tenant.currency

    def cells(row: ReportRow) -> list[Value]:
        return [row.label, *map(currency.to_decimal, row.amounts)]

    sheets = [
        (table.title, table.headings, [cells(row) for row in [*table.rows, table.total]])
        for table in all_tables(reports)
    ]
    (first, *facts) = [list(fact) for fact in _header_fields(reports)]
    file = BytesIO()
    write_workbook(file, [*sheets, (_("About"), first, facts)])
    return file.getvalue()


def reports_pdf(reports: Reports) -> bytes:
    sheet = PdfSheet(_("Month end"))
    sheet.set_margin(MARGIN)
    sheet.add_page()
    sheet.pen(20, bold=True)
    sheet.write_cell(_("Month end"), MARGIN, sheet.epw, 12)
    sheet.ln(12)
    for label, value in _header_fields(reports):
        sheet.pen(9, shade=FAINT)
        sheet.write_cell(sheet.fit(label, AMOUNT_WIDTH), MARGIN, AMOUNT_WIDTH, 5)
        sheet.pen(9)
        width = sheet.epw - AMOUNT_WIDTH
        sheet.write_cell(sheet.fit(value, width), MARGIN + AMOUNT_WIDTH, width, 5)
        sheet.ln(5)
    for table in all_tables(reports):
        _draw_table(sheet, reports, table)
    return bytes(sheet.output())


def _header_fields(reports: Reports) -> list[tuple[str, str]]:
    tenant, period = reports.tenant, reports.period
    facts = [
        (_("Business"), tenant.name),
        (_("Tax id"), tenant.tax_id),
        (_("Period"), f"{period.first_day or '…'} – {period.last_day}"),
        (_("Currency"), tenant.currency_code),
        (_("Seal"), reports.seal or ""),
    ]
    return [fact for fact in facts if fact[1]]


def _draw_table(sheet: PdfSheet, reports: Reports, table: ReportTable) -> None:
    def texts(row: ReportRow) -> list[str]:
        return [row.label, *(f"{reports.tenant.currency.to_decimal(a):,f}" for a in row.amounts)]

    sheet.ln(LINE)
    if sheet.will_page_break(LINE * min(len(table.rows) + 4, 12)):
        sheet.add_page()
    sheet.pen(12, bold=True)
    sheet.write_cell(table.title, MARGIN, sheet.epw, 8)
    sheet.ln(8)
    _draw_row(sheet, table.headings, shade=FAINT, border="B")
    for row in table.rows:
        if sheet.will_page_break(LINE):
            _draw_row(sheet, table.headings, shade=FAINT, border="B")
        _draw_row(sheet, texts(row))
    _draw_row(sheet, texts(table.total), bold=True, border="T")


def _draw_row(
    sheet: PdfSheet, texts: list[str], *, bold: bool = False, shade: int = 0, border: str = ""
) -> None:
    widths = [sheet.epw - AMOUNT_WIDTH * (len(texts) - 1), *[AMOUNT_WIDTH] * (len(texts) - 1)]
    for column, (text, width) in enumerate(zip(texts, widths, strict=True)):
        sheet.pen(9, bold=bold, shade=shade)
        shown, x = sheet.fit(text, width - 1), MARGIN + sum(widths[:column])
        sheet.write_cell(shown, x, width, LINE, at_end=column > 0, border=border)
    sheet.ln(LINE)
