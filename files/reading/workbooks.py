"""Workbooks: XLSX, XLS and ODS.

A few kilobytes of workbook can describe gigabytes of cells, and the libraries that read them set
no limit. So `workbook_process.py` does the reading, in a process whose memory and time are limited
in proportion to the file, and hands back plain rows.
"""

import json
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
from files.reading.errors import unreadable

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and Excel's older container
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


@contextmanager
def open_workbook(file: IO[bytes]) -> Iterator[list[Sheet]]:
    """The workbook's visible sheets."""
    library = _library_for(file)
    with TemporaryFile() as rows:
        _convert(file, library, rows)
        rows.seek(0)
        sheets, offset = [], 0
        for line in rows:
            offset += len(line)
            if line.startswith(b'"'):
                sheets.append(Sheet(partial(_rows, rows, offset), json.loads(line)))
        yield sheets


def _library_for(file: IO[bytes]) -> str:
    file.seek(0)
    if file.read(4) != SIGNATURES[0]:
        return "calamine"
    try:
        parts = zipfile.ZipFile(file).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        raise _damaged() from None
    if not any(part.filename in ("content.xml", "[Content_Types].xml") for part in parts):
        raise unreadable(_("The file is a zip archive. Unpack it, and use the files in it."))
    packed, unpacked = sum(p.compress_size for p in parts), sum(p.file_size for p in parts)
    if unpacked > min(MAX_UNPACKED_BYTES, max(HARMLESS_BYTES, packed * MAX_UNPACKED_RATIO)):
        raise too_large_workbook()
    return "calamine" if any(part.filename == "content.xml" for part in parts) else "openpyxl"


def _convert(file: IO[bytes], library: str, rows: IO[bytes]) -> None:
    with TemporaryFile() as workbook:
        file.seek(0)
        shutil.copyfileobj(file, workbook)
        size = workbook.tell()
        workbook.seek(0)
        memory_bytes = BASE_MEMORY_BYTES + size * MEMORY_PER_BYTE
        seconds = BASE_SECONDS + size * SECONDS_PER_MIB // 2**20
        limits = map(str, (MAX_COLUMNS, memory_bytes, seconds, MAX_UNPACKED_BYTES))
        command = [sys.executable, "-P", workbook_process.__file__, library, *limits]
        status = subprocess.call(command, stdin=workbook, stdout=rows, stderr=subprocess.DEVNULL)
    if status == workbook_process.DISK_FULL:
        raise OSError(workbook_process.DISK_FULL, "No space left on device")
    if status:
        raise _damaged() if status == workbook_process.DAMAGED else too_large_workbook()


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


def too_large_workbook() -> Invalid:
    cause = _("The workbook is too large or too wide once it is unpacked. Save it as CSV.")
    return unreadable(cause, "file_too_large")
