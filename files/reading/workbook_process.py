"""The program that `workbooks.py` runs: a workbook on standard input becomes lines of JSON.

A line is a sheet's name, or one of its rows: the row's number and then its cells, each led by a
letter for its type. It imports nothing of the project, so that it starts quickly.
"""

import errno
import json
import re
import resource
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from html.parser import HTMLParser
from typing import IO, Any

TEXT, NUMBER, DATE = "t", "n", "d"
DAMAGED, TOO_LARGE, DISK_FULL = 3, 4, errno.ENOSPC  # exit statuses
UNCALCULATED = "#UNCALCULATED!"
ROW_TAGS, CELL_TAGS = ("tr", "row"), ("td", "th", "cell")
UNSEEN_TAGS = ("style", "script", "comment")

Sheets = Iterator[tuple[str, Iterator[list[str]]]]


def read_with_openpyxl(file: IO[bytes], width: int) -> Sheets:
    """For XLSX. Unlike calamine it streams, and shows padding zeros and uncalculated formulas."""
    import openpyxl

    @cache
    def load(results: bool) -> Any:
        return openpyxl.load_workbook(file, read_only=True, data_only=results, keep_links=False)

    for sheet in load(False).worksheets:
        if sheet.sheet_state == "visible":
            yield sheet.title, _openpyxl_rows(load, sheet.title, width)


def _openpyxl_rows(load: Callable[[bool], Any], title: str, width: int) -> Iterator[list[str]]:
    def numbered(results: bool) -> Iterator[tuple[int, Any]]:
        sheet = load(results)[title]
        sheet.reset_dimensions()  # some programs declare too small a sheet, which would lose rows
        yield from enumerate(sheet.iter_rows())

    # openpyxl gives formulas or their results, and a missing result looks like an empty cell.
    # So the results are read beside the formulas, and only once a formula turns up.
    results = numbered(True)
    for line, row in numbered(False):
        cells = row[:width]
        texts = [_encode(cell.value, cell) for cell in cells]
        if formulas := [index for index, cell in enumerate(cells) if cell.data_type == "f"]:
            calculated = next(found for number, found in results if number == line)
            for index in formulas:
                cell = calculated[index]
                missing = cell.value is None and cell.data_type != "str"
                texts[index] = _encode(UNCALCULATED if missing else cell.value, cell)
        yield texts


def read_with_calamine(file: IO[bytes], width: int) -> Sheets:
    """For XLS and ODS."""
    from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

    def encode(value: Any) -> str:
        return _encode("#VALUE!" if isinstance(value, CellError) else value)

    book = CalamineWorkbook.from_filelike(file)
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            yield about.name, ([encode(value) for value in row[:width]] for row in rows)


def read_markup(file: IO[bytes], width: int) -> Sheets:
    """For UTF-8: each worksheet of Excel 2003's XML, or all the tables of HTML as one sheet."""
    parser = _TableParser(width)
    parser.feed(file.read().decode())
    parser.close()
    parser.end_cell()
    for name, rows in parser.sheets.items():
        yield name, (row[:width] for row in rows)


class _TableParser(HTMLParser):
    """It knows only HTML's own entities, so a file can define none."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.rows: list[list[str]] = []
        self.sheets = {"HTML": self.rows}
        self.pieces: list[str] | None = None  # of the cell that is open
        self.cell_type, self.span, self.is_unseen = "", 1, False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag, given = _local_name(tag), {_local_name(name): value or "" for name, value in attrs}

        def count(name: str) -> int:
            text = given.get(name, "")
            return min(int(text), self.width) if re.fullmatch("[0-9]{1,5}", text) else 0

        if tag in (*ROW_TAGS, *CELL_TAGS, "worksheet"):
            self.end_cell()
        if tag == "worksheet":
            self.rows = self.sheets.setdefault(given.get("name") or tag, [])
        elif tag in ROW_TAGS:
            self.rows.append([])
        elif tag in CELL_TAGS and self.rows:
            self.rows[-1] += [""] * (count("index") - 1 - len(self.rows[-1]))
            self.span = count("colspan") or count("mergeacross") + 1
            self.pieces, self.cell_type = [], ""
        elif tag == "data" and not self.is_unseen:
            self.cell_type = given.get("type", "")
        elif tag in ("br", "p", "div"):
            self.handle_data(" ")
        elif tag in UNSEEN_TAGS:
            self.is_unseen = True

    def handle_endtag(self, tag: str) -> None:
        if _local_name(tag) in (*CELL_TAGS, *ROW_TAGS, "table"):
            self.end_cell()
        elif _local_name(tag) in UNSEEN_TAGS:
            self.is_unseen = False

    def handle_data(self, data: str) -> None:
        if self.pieces is not None and not self.is_unseen:
            self.pieces.append(data)

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))

    def end_cell(self) -> None:
        if self.pieces is None:
            return
        text = " ".join("".join(self.pieces).split())
        if self.cell_type == "DateTime":
            cell = DATE + re.sub(r"T00:00:00(\.0+)?$", "", text)
        elif self.cell_type == "Number" and re.fullmatch(r"-?\d{1,15}(\.\d+)?", text):
            cell = _encode(float(text))
        else:
            cell = _encode(text)
        self.rows[-1] += [cell, *[""] * (self.span - 1)]
        self.pieces = None


def _local_name(name: str) -> str:
    return name.rpartition(":")[2]


READERS = {"openpyxl": read_with_openpyxl, "calamine": read_with_calamine, "markup": read_markup}


def _encode(value: Any, cell: Any = None) -> str:
    if value is None or value == "":
        return ""
    if isinstance(value, datetime) and value.time() == time.min:
        value = value.date()  # a workbook stores a bare date as its midnight
    if isinstance(value, date | time):
        return DATE + value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return f"{TEXT}{value}"
    # Spreadsheets keep 15 digits; the rest of a float is noise, as in 0.1 + 0.2.
    digits = str(value) if isinstance(value, int) else f"{Decimal(f'{value:.15g}'):f}"
    if cell is not None and digits.isdigit() and re.fullmatch("0+", cell.number_format):
        digits = digits.zfill(len(cell.number_format))  # the zeros that the cell shows
    return NUMBER + digits


def main(reader: str, width: int, memory_bytes: int, seconds: int, output_bytes: int) -> int:
    for kind, most in [
        (resource.RLIMIT_DATA, memory_bytes),
        (resource.RLIMIT_CPU, seconds),
        (resource.RLIMIT_FSIZE, output_bytes),
        (resource.RLIMIT_CORE, 0),
    ]:
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(kind, (most, most))
    # openpyxl loads numpy wherever it is installed, which would use up the memory.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    try:
        for name, rows in READERS[reader](sys.stdin.buffer, width):
            print(json.dumps(name))
            for number, cells in enumerate(rows, start=1):
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    print(json.dumps([number, *cells]))
        sys.stdout.flush()
    except MemoryError:
        return TOO_LARGE
    except OSError as error:
        return {errno.ENOSPC: DISK_FULL, errno.EFBIG: TOO_LARGE}.get(error.errno or 0, DAMAGED)
    except Exception:  # the libraries pass on whatever their zip and XML parsers raise
        return DAMAGED
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], *map(int, sys.argv[2:])))
