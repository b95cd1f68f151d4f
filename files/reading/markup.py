"""Tables in HTML and in Excel 2003's XML, both of which banks hand out under the name XLS."""

import re
from functools import partial
from html.parser import HTMLParser
from typing import IO

from files.reading.cells import MAX_COLUMNS, DateCell, NumberCell, NumberedRows, Sheet
from files.reading.decoding import as_file, declared_text
from files.reading.workbooks import too_large_workbook

MAX_MARKUP_BYTES = 20 * 2**20  # the rows are held in memory
MAX_MARKUP_CELLS = 5_000_000
START = re.compile(r"(?is)\s*<(?:.*?<)?(?:\w+:)?(?:table|workbook)[\s>]")
ROWS, CELLS, UNSEEN = ("tr", "row"), ("td", "th", "cell"), ("style", "script", "comment")


def markup_sheets(file: IO[bytes], encoding: str) -> list[Sheet]:
    """Each worksheet of the XML, or all the tables of the HTML as one sheet."""
    parser = _TableParser()
    parser.feed(declared_text(as_file(file, MAX_MARKUP_BYTES), encoding))
    parser.close()
    parser.end_cell()
    return [Sheet(partial(_numbered, rows), name) for name, rows in parser.sheets.items()]


def _numbered(rows: list[list[str]], _padded: bool) -> NumberedRows:
    return enumerate(rows, start=1)


class _TableParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self.sheets = {"HTML": self.rows}
        self.pieces: list[str] | None = None  # of the cell that is open
        self.cell_type, self.span, self.is_unseen = "", 1, False
        self.cell_count = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag, given = _local(tag), {_local(name): value or "" for name, value in attrs}
        if tag in ROWS or tag in CELLS:
            self.end_cell()
        if tag == "worksheet":
            self.rows = self.sheets.setdefault(given.get("name") or tag, [])
        elif tag in ROWS:
            self.rows.append([])
        elif tag in CELLS and self.rows:
            self._extend_row([""] * (_count(given.get("index")) - 1 - len(self.rows[-1])))
            self.span = _count(given.get("colspan")) or _count(given.get("mergeacross")) + 1
            self.pieces, self.cell_type = [], ""
        elif tag == "data" and not self.is_unseen:
            self.cell_type = given.get("type", "")
        elif tag in ("br", "p", "div"):
            self.handle_data(" ")
        elif tag in UNSEEN:
            self.is_unseen = True

    def handle_endtag(self, tag: str) -> None:
        if _local(tag) in (*CELLS, *ROWS, "table"):
            self.end_cell()
        elif _local(tag) in UNSEEN:
            self.is_unseen = False

    def handle_data(self, data: str) -> None:
        if self.pieces is not None and not self.is_unseen:
            self.pieces.append(data)

    def end_cell(self) -> None:
        if self.pieces is None:
            return
        text = " ".join("".join(self.pieces).split())
        if self.cell_type == "DateTime":
            text = DateCell(re.sub(r"T00:00:00(\.0+)?$", "", text))
        elif self.cell_type == "Number" and re.fullmatch(r"-?\d{1,15}(\.\d+)?", text):
            text = NumberCell(f"{float(text):.15g}")  # the rest of a float is noise
        self._extend_row([text, *[""] * (self.span - 1)])
        self.pieces = None

    def _extend_row(self, cells: list[str]) -> None:
        self.cell_count += len(cells)
        if self.cell_count > MAX_MARKUP_CELLS:
            raise too_large_workbook()
        self.rows[-1] += cells


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _count(text: str | None) -> int:
    return min(int(text), MAX_COLUMNS) if text and re.fullmatch("[0-9]{1,5}", text) else 0
