import codecs
from datetime import date
from types import SimpleNamespace

import pytest

from core.errors import Invalid
from files.reading import decoding, table, texts, workbooks
from files.reading.errors import BadCell
from files.reading.headers import KnownColumns
from files.reading.options import Options
from files.reading.sheets import open_sheets
from files.reading.table import find_table
from tests.files.workbooks import ods, with_sheet_xml, workbook, xls

COLUMNS = KnownColumns({"name": ["name fullname", "user"], "code": ["code"]}, required=["name"])
ROWS = [["A list"], [], ["name", "code"], ["Wu, Li", "007"], [], ["bo", "08"]]
UNICODE_TEXT = "name\tcode\r\nWu, Li\t007\r\nbo\t08\r\n"


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    with open_sheets(data, options.get("encoding", "")) as sheets:
        found = find_table(sheets, COLUMNS, Options(**options))
        return SimpleNamespace(headers=found.headers, unused=found.unused, rows=list(found.rows()))


def cells(content, **options):
    return [(row["name"], row["code"]) for row in read(content, **options).rows]


@pytest.mark.parametrize(
    "content",
    [
        'name,code\n"Wu, Li",007\nbo,08',
        '\ufeffname,code\r\n"Wu, Li",007\r\nbo,08\r\n',
        'name,code\r"Wu, Li",007\rbo,08\r',
        "sep=;\nname;code\nWu, Li;007\n;\n  \nbo;08\n;\n",
        "name\tcode\nWu, Li\t007\nbo\t08\n",
        "Code|Full Name |town\n007|Wu, Li|x\n08|bo|y\n",
        'code, name\n007, "Wu, Li"\n08, bo\n',
        'Name:,Acme\nA list\n\nname,code\n"Wu, Li",007\nname,code\nbo,08\n',
        'name,code\n"Wu, Li",007,\nbo,08,\n',
        '"name";"code"\n"Wu, Li";"007"\n"bo";"08"\n',
        codecs.BOM_UTF16_LE + UNICODE_TEXT.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + UNICODE_TEXT.encode("utf-16-be"),
        workbook(*ROWS),
        ods(*ROWS),
        xls(*ROWS),
    ],
    ids=range(15),
)
def test_table_reads_the_same_however_it_was_saved(content):
    assert cells(content) == [("Wu, Li", "007"), ("bo", "08")]


def test_line_numbers_are_those_of_the_file():
    assert [row.line for row in read('title\n\nname,code\n"a\nb",1\n\nc,2\n').rows] == [4, 7]


def test_space_that_begins_a_value_is_kept_unless_the_header_is_padded_too():
    assert cells("name,code\na, 1 \n") == [("a", " 1 ")]


@pytest.mark.parametrize("row", ["a,1,500,x", "a,1,500,"])
def test_row_shifted_by_an_unquoted_separator_is_not_read(row):
    result = read(f"name,code,town\nb,2,\n{row}\n")
    assert [(row.line, bool(row.fault)) for row in result.rows] == [(2, False), (3, True)]


def test_column_option_names_a_header_or_turns_one_off():
    assert cells("Kunde,name,code\na,b,c\n", columns={"name": "kunde", "code": ""}) == [("a", "")]


def test_better_header_wins_and_the_other_is_reported_unused():
    result = read("user,name\na,b\n")
    assert (result.headers, result.unused) == ({"name": "name"}, ["user"])


def test_encoding_option_reads_an_older_spreadsheet_export():
    assert cells("name\nzoë\n".encode("cp1252"), encoding="cp1252") == [("zoë", "")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("Kunde;Ort\na;b\n", {}, "'Kunde', 'Ort'.*--column name=HEADER"),
        ("name,Full name\na,b\n", {}, "Both 'name' and 'Full name'"),
        ("name\na\n", {"columns": {"code": "PIN"}}, "No code column"),
        ("name\na\n", {"columns": {"colour": "x"}}, "The names are: name, code"),
        ('name,code\na,1\nb,"2\nc,3\n', {}, "Line 3 .*quotation mark"),
        (b"name\na\nzo\xeb\n", {}, "Line 3 .*--encoding"),
        ("name\na\n", {"encoding": "klingon"}, "no encoding"),
        (b"%PDF-1.7", {}, "PDF"),
        (b"PK\x03\x04 cut short", {}, "damaged"),
        (with_sheet_xml(workbook(["name"], ["a"]), rb"</sheetData>.*", b""), {}, "damaged"),
    ],
    ids=range(11),
)
def test_unreadable_file_is_refused_with_its_cause(content, options, message):
    with pytest.raises(Invalid, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(table, "MAX_ROWS"), (decoding, "MAX_FILE_BYTES"), (workbooks, "MAX_UNPACKED_BYTES")],
)
def test_file_past_a_limit_is_refused(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(Invalid) as refusal:
        read(workbook(["name"], ["a"], ["b"], ["c"]))
    assert refusal.value.reason == "file_too_large"


def test_workbook_numbers_read_as_the_sheet_shows_them():
    def pad(book):
        book.active["B2"].number_format = "0000000000"

    data = workbook(["name", "code"], ["a", 722000111], ["b", 0.1 + 0.2], ["c", 12.0], change=pad)
    assert cells(data) == [("a", "0722000111"), ("b", "0.3"), ("c", "12")]


def test_formula_gives_its_result_and_never_passes_for_an_empty_cell():
    data = workbook(["name", "code"], ["a", "=1+1"])
    assert cells(with_sheet_xml(data, rb"<v ?/>|<v></v>", b"<v>2</v>")) == [("a", "2")]
    with pytest.raises(BadCell, match="formula"):
        texts.clean_text(cells(data)[0][1])


def test_rows_past_a_wrongly_declared_size_are_read():
    data = with_sheet_xml(workbook(["name"], ["a"], ["b"]), rb'ref="A1:A3"', b'ref="A1:A2"')
    assert cells(data) == [("a", ""), ("b", "")]


def test_second_sheet_with_a_table_is_not_dropped_silently():
    def add(book):
        book.create_sheet("Notes").append(["nothing here"])
        more = book.create_sheet("More")
        more.append(["name"])
        more.append(["z"])

    data = workbook(["name"], ["a"], change=add)
    with pytest.raises(Invalid, match="--sheet"):
        read(data)
    assert cells(data, sheet="more") == [("z", "")]


@pytest.mark.parametrize("value", ["2.54722E+11", 12345678901234500, date(2025, 3, 1)])
def test_identifier_that_a_spreadsheet_changed_is_refused(value):
    [(_, cell)] = cells(workbook(["name", "code"], ["a", value]))
    for reader in (texts.identifier, texts.password):
        with pytest.raises(BadCell, match="by a spreadsheet"):
            reader(cell)


@pytest.mark.parametrize("cell", ['="0722"', "'0722", " 0722\x00", "\u200e0722"])
def test_identifier_loses_its_wrapping_and_keeps_its_zeros(cell):
    assert texts.identifier(cell) == "0722"


@pytest.mark.parametrize("piece_bytes", [1, 2, 3, 7])
def test_letter_or_line_end_that_straddles_two_pieces_is_whole(monkeypatch, piece_bytes):
    monkeypatch.setattr(decoding, "PIECE_BYTES", piece_bytes)
    rows = read("name,code\r\nzoë,1\r\n\r\n李,2\r\n").rows
    assert [(row.line, row["name"]) for row in rows] == [(2, "zoë"), (4, "李")]


def test_repeated_header_is_chosen_by_its_number():
    assert cells("name,name\na,b\n", columns={"name": "name #2"}) == [("b", "")]


@pytest.mark.parametrize("build", [ods, xls])
def test_older_workbooks_numbers_are_exact(build):
    assert cells(build(["name", "code"], ["a", 0.1 + 0.2], ["b", 12.0])) == [
        ("a", "0.3"),
        ("b", "12"),
    ]


def with_empty_cells(count):
    return with_sheet_xml(
        workbook(["name"], ["a"]), rb"</row></sheetData>", b"<c/>" * count + b"</row></sheetData>"
    )


def test_small_workbook_of_very_wide_rows_is_refused_unopened(monkeypatch):
    monkeypatch.delattr(workbooks, "_convert")
    data = with_empty_cells(5_000_000)
    assert len(data) < 35_000
    with pytest.raises(Invalid, match="too wide"):
        read(data)


def test_workbook_that_outgrows_its_memory_is_refused(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_RATIO", 10_000)
    with pytest.raises(Invalid, match="too wide"):
        read(with_empty_cells(5_000_000))


def test_cell_in_the_last_column_costs_nothing_and_is_not_read():
    def stray(book):
        book.active["XFD2"] = "x"

    assert cells(workbook(["name"], ["a"], change=stray)) == [("a", "")]


def test_ods_that_repeats_a_cell_without_end_is_refused():
    data = ods(["name"], ["a"], repeated=16_000)
    with pytest.raises(Invalid, match="Save it"):
        read(data)
