import tempfile
from io import BytesIO

from openpyxl import load_workbook

from files.spreadsheets import write_xlsx


def test_a_workbook_in_the_making_has_no_file_that_a_kill_would_leave(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    seen, file = [], BytesIO()

    def rows():
        yield ["amina"]
        seen.extend(tmp_path.iterdir())

    write_xlsx(file, ["username"], rows())

    assert seen == []
    assert list(load_workbook(file).active.values) == [("username",), ("amina",)]
