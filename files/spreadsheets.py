"""Rows into CSV or XLSX, as a stream. Text stays text: no cell runs as a formula.

openpyxl is imported where it is used, since it is large and most web processes never need it.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import IO, Any

Value = str | int | Decimal | datetime | None
ValueRows = Iterable[Sequence[Value]]

SHEET_ROWS = 1_048_576  # the most that Excel opens, the heading included
MAX_NAME_LENGTH = 31  # of a sheet

# A spreadsheet whose list separator is not the comma ignores our quotes, and starts a new cell
# after a semicolon, a tab or a line break in the middle of a text.
_FORMULA_START = re.compile(r"""^(?=[\t\r\n])|(?:^|(?<=[;\t\r\n]))(?=[\s"]*[-=+@－＝＋＠])""")
_NOT_IN_A_NAME = re.compile(r"[\\/*?:\[\]]")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_csv(
    file: IO[bytes], heading: Sequence[str], rows: ValueRows, *, byte_order_mark: bool = True
) -> None:
    """UTF-8, by default with the byte order mark that Excel needs to read it as that."""
    text = io.TextIOWrapper(file, encoding="utf-8-sig" if byte_order_mark else "utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(heading)
    writer.writerows([_csv_cell(value) for value in row] for row in rows)
    text.detach()


def write_xlsx(file: IO[bytes], heading: Sequence[str], rows: ValueRows) -> None:
    """Rows that do not fit on a sheet go on to the next, under the same heading."""
    book = _new_book()
    sheet = _new_sheet(book, heading)
    for count, row in enumerate(rows):
        if count and count % (SHEET_ROWS - 1) == 0:
            sheet = _new_sheet(book, heading)
        sheet.append([_xlsx_cell(sheet, value) for value in row])
    book.save(file)


def write_workbook(file: IO[bytes], sheets: Iterable[tuple[str, Sequence[str], ValueRows]]) -> None:
    """A few short tables, each as its sheet's name, its heading and its rows."""
    book = _new_book()
    for name, heading, rows in sheets:
        sheet = _new_sheet(book, heading, _NOT_IN_A_NAME.sub(" ", name)[:MAX_NAME_LENGTH])
        for row in rows:
            sheet.append([_xlsx_cell(sheet, value) for value in row])
    book.save(file)


WRITERS: dict[str, Callable[[IO[bytes], Sequence[str], ValueRows], None]] = {
    "csv": write_csv,
    "xlsx": write_xlsx,
}


def _csv_cell(value: Value) -> Value:
    if value and isinstance(value, str):
        return _FORMULA_START.sub("'", value)
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return value


def _new_book() -> Any:
    from openpyxl import Workbook

    return Workbook(write_only=True)


def _new_sheet(book: Any, heading: Sequence[str], name: str = "") -> Any:
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    from files.sheet_buffer import buffer_in_nameless_file

    sheet = book.create_sheet(name or f"Sheet{len(book.sheetnames) + 1}")
    sheet.freeze_panes = "A2"
    cells = [_xlsx_cell(sheet, title) for title in heading]
    for number, cell in enumerate(cells, start=1):
        cell.font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(number)].width = 20
    buffer_in_nameless_file(sheet)
    sheet.append(cells)
    return sheet


def _xlsx_cell(sheet: Any, value: Value) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if isinstance(value, str):
        if not value:
            return None
        cell = WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", value))
        cell.data_type = "s"  # openpyxl takes "=..." for a formula and "#N/A" for an error
        return cell
    if isinstance(value, Decimal):
        cell = WriteOnlyCell(sheet, value)  # type: ignore[arg-type]
        digits = len(str(value).partition(".")[2])
        cell.number_format = f"{0:.{digits}f}"
        return cell
    if isinstance(value, datetime):
        return value.replace(tzinfo=None, microsecond=0)  # XLSX has no time zones
    return value
