"""A file as numbered rows of text, whether it is CSV or a workbook."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

from django.utils.translation import gettext as _

from files.reading.cells import NumberedRows, Sheet
from files.reading.decoding import FileSource, as_file, opening_text, text_lines
from files.reading.errors import unreadable
from files.reading.workbooks import is_workbook, open_workbook

SEPARATORS = ",;\t|"
# The start of other XML, a web page, QIF or JSON.
NO_TABLE = re.compile(r'\s*(<\?xml|<!doctype|<html|!type:|!account|\[?\s*\{\s*")', re.I)


@contextmanager
def open_sheets(source: FileSource, encoding: str) -> Iterator[list[Sheet]]:
    """The places where the file's table may be. Read one sheet's rows at a time."""
    file = as_file(source)
    start = file.read(4)
    if start == b"%PDF":
        raise unreadable(_("The file is a PDF. Export it as CSV or as a workbook instead."))
    if is_workbook(file):
        with open_workbook(file, encoding) as sheets:
            yield sheets
    elif NO_TABLE.match(opening_text(file)):
        raise unreadable(_("The file is in a format that is not read. Export it as CSV instead."))
    else:
        deque(text_lines(file, encoding), maxlen=0)  # report a wrong encoding first
        yield [Sheet(partial(_csv_rows, file, encoding, separator)) for separator in SEPARATORS]


def _csv_rows(file: IO[bytes], encoding: str, separator: str, padded: bool) -> NumberedRows:
    # Without `strict`, one stray quote would swallow every row after it.
    lines = text_lines(file, encoding)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        message = _(
            "Line %(line)d is not valid CSV (%(error)s). "
            "Look for a quotation mark without its pair."
        )
        raise unreadable(message % {"line": line, "error": error}) from None
