"""Keeps a sheet's rows in a file with no name until its workbook is saved.

openpyxl keeps them in a named temporary file, in clear, which a process that is killed leaves
behind. It has no public way to use another, so `pyproject.toml` caps its version.
"""

from tempfile import TemporaryFile
from typing import Any

from openpyxl.worksheet._writer import WorksheetWriter


class _NamelessWriter(WorksheetWriter):
    def __init__(self, sheet: Any) -> None:
        self.buffer = TemporaryFile()  # noqa: SIM115 - `cleanup` closes it
        super().__init__(sheet, self.buffer)

    def close(self) -> None:
        super().close()
        self.buffer.flush()
        self.buffer.seek(0)
        self.out = f"/dev/fd/{self.buffer.fileno()}"  # the workbook copies it in by its path

    def cleanup(self) -> None:
        self.buffer.close()


def buffer_in_nameless_file(sheet: Any) -> None:
    """Call it on a write-only sheet after its columns are set, and before its first row."""
    sheet._writer = _NamelessWriter(sheet)
    sheet._writer.write_top()
