"""Workbooks: XLSX, XLS, ODS, and the tables in HTML or XML that banks also call XLS.

A few kilobytes of workbook can describe gigabytes of cells, and the libraries that read them set
no limit. So `workbook_process.py` does the reading, in a process whose memory and time are limited
in proportion to the file, and hands back plain rows.
"""

import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryFile
from typing import IO

from django.utils.translation import gettext as _

from core.errors import Invalid
from files.reading import workbook_process
from files.reading.cells import MAX_COLUMNS, DateCell, NumberCell, NumberedRows, Sheet
from files.reading.decoding import as_file, declared_text, opening_text
from files.reading.errors import unreadable

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and Excel's older container
MARKUP_START = re.compile(r"(?is)\s*<(?:.*?<)?(?:\w+:)?(?:table|workbook)[\s>]")
MAX_MARKUP_BYTES = 20 * 2**20  # it is decoded in memory
MAX_UNPACKED_BYTES = 500 * 2**20
# Real sheets unpack to 5 to 30 times their size. A small file is harmless at any ratio.
MAX_UNPACKED_RATIO = 100
HARMLESS_BYTES = 2**20
BASE_MEMORY_BYTES, MEMORY_PER_BYTE = 128 * 2**20, 40
BASE_SECONDS, SECONDS_PER_MIB = 5, 20

CELL_TYPES = {
    workbook_process.TEXT: str,
    workbook_process.NUMBER: NumberCell,
    workbook_process.DATE: DateCell,
}


def is_workbook(file: IO[bytes]) -> bool:
    return _signature(file) in SIGNATURES or bool(MARKUP_START.match(opening_text(file)))


@contextmanager
def open_workbook(file: IO[bytes], encoding: str) -> Iterator[list[Sheet]]:
    """The workbook's visible sheets. Only markup has an `encoding`."""
    reader = _reader_for(file)
    if reader == "markup":
        file = io.BytesIO(declared_text(as_file(file, MAX_MARKUP_BYTES), encoding).encode())
    with TemporaryFile() as rows:
        _convert(file, reader, rows)
        rows.seek(0)
        sheets, offset = [], 0
        for line in rows:
            offset += len(line)
            if line.startswith(b'"'):
                sheets.append(Sheet(partial(_rows, rows, offset), json.loads(line)))
        yield sheets


def _signature(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(4)


def _reader_for(file: IO[bytes]) -> str:
    """Its name among `workbook_process.READERS`."""
    if (signature := _signature(file)) != SIGNATURES[0]:
        return "calamine" if signature in SIGNATURES else "markup"
    try:
        parts = zipfile.ZipFile(file).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise _damaged() from None
    if not any(part.filename in ("content.xml", "[Content_Types].xml") for part in parts):
        raise unreadable(_("The file is a zip archive. Unpack it, and use the files in it."))
    packed, unpacked = sum(p.compress_size for p in parts), sum(p.file_size for p in parts)
    if unpacked > min(MAX_UNPACKED_BYTES, max(HARMLESS_BYTES, packed * MAX_UNPACKED_RATIO)):
        raise _too_large()
    return "calamine" if any(part.filename == "content.xml" for part in parts) else "openpyxl"


def _convert(file: IO[bytes], reader: str, rows: IO[bytes]) -> None:
    with TemporaryFile() as workbook:
        file.seek(0)
        shutil.copyfileobj(file, workbook)
        size = workbook.tell()
        workbook.seek(0)
        memory_bytes = BASE_MEMORY_BYTES + size * MEMORY_PER_BYTE
        seconds = BASE_SECONDS + size * SECONDS_PER_MIB // 2**20
        limits = map(str, (MAX_COLUMNS, memory_bytes, seconds, MAX_UNPACKED_BYTES))
        command = [sys.executable, "-P", workbook_process.__file__, reader, *limits]
        status = subprocess.call(command, stdin=workbook, stdout=rows, stderr=subprocess.DEVNULL)
    if status == workbook_process.DISK_FULL:
        raise OSError(workbook_process.DISK_FULL, "No space left on device")
    if status:
        raise _damaged() if status == workbook_process.DAMAGED else _too_large()


def _rows(file: IO[bytes], offset: int, _padded: bool) -> NumberedRows:
    file.seek(offset)
    for line in file:
        if line.startswith(b'"'):  # the next sheet's name
            return
        number, *cells = json.loads(line)
        yield number, [cell and CELL_TYPES[cell[0]](cell[1:]) for cell in cells]


def _damaged() -> Invalid:
    return unreadable(
        _("The file is damaged, has a password, or is not a workbook. Save it again, as CSV.")
    )


def _too_large() -> Invalid:
    cause = _("The workbook is too large or too wide once it is unpacked. Save it as CSV.")
    return unreadable(cause, "file_too_large")
