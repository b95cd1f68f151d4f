import gzip
import io
import tracemalloc

import pytest

from backups import archive
from backups.archive import ArchivedTable, BadArchive

TABLES = [
    ArchivedTable("wallets", ["id", "balance"], [[1, 10**15], [2, -5]]),
    ArchivedTable("empty", ["id"], []),
    ArchivedTable("notes", ["id", "text"], [[1, 'محمد\n{"sha256":"0"}'], [2, {"table": None}]]),
]


def written(tables=TABLES):
    file = io.BytesIO()
    archive.write(file, {"tenant": "acme"}, tables)
    return file.getvalue()


def read(data):
    file = io.BytesIO(data)
    archive.verify(file)
    return [
        ArchivedTable(table.name, table.columns, list(table.rows)) for table in archive.tables(file)
    ]


def repacked(change):
    return gzip.compress(change(gzip.decompress(written())))


def test_what_is_written_is_read_back():
    assert read(written()) == TABLES
    assert archive.verify(io.BytesIO(written()))["tenant"] == "acme"


def test_a_file_cut_short_anywhere_is_refused():
    data = written()
    for length in range(len(data)):
        with pytest.raises(BadArchive):
            archive.verify(io.BytesIO(data[:length]))


def test_a_flipped_bit_anywhere_in_the_content_is_refused():
    data = written()
    for place in range(10, len(data)):  # the first ten bytes are gzip's own label
        damaged = bytearray(data)
        damaged[place] ^= 1
        with pytest.raises(BadArchive):
            archive.verify(io.BytesIO(damaged))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(b"[2,-5]", b"[2,500]"),
        lambda text: text.replace(b"[2,-5]\n", b""),
        lambda text: text + b"[3,1]\n",
        lambda text: text[: text.rindex(b'{"sha256"')],
    ],
    ids=["edited", "row removed", "row appended", "checksum removed"],
)
def test_an_edited_file_is_refused_even_when_compressed_again(change):
    with pytest.raises(BadArchive, match="damaged"):
        read(repacked(change))


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(BadArchive, match=r"version 3.*Upgrade"):
        read(repacked(lambda text: text.replace(b'"version":2', b'"version":3')))


@pytest.mark.parametrize(
    "data",
    [b"", b"id,name\n", gzip.compress(b"id,name\n"), gzip.compress(b"[" * 100_000 + b"\n")],
    ids=["empty", "csv", "gzipped csv", "deep"],
)
def test_another_kind_of_file_is_named_as_such(data):
    with pytest.raises(BadArchive, match="not an X-Radius backup"):
        read(data)


def test_a_row_too_long_to_be_read_is_not_written(monkeypatch):
    data = written([ArchivedTable("notes", ["text"], [["x" * 1000]])])
    monkeypatch.setattr(archive, "MAX_LINE_BYTES", 1000)
    with pytest.raises(BadArchive, match="damaged"):
        read(data)
    with pytest.raises(BadArchive, match="too long"):
        written([ArchivedTable("notes", ["text"], [["x" * 1000]])])


def test_memory_does_not_grow_with_the_file(tmp_path):
    rows = ([number, "x" * 10_000] for number in range(2000))
    tracemalloc.start()
    with (tmp_path / "backup").open("w+b") as file:
        archive.write(file, {}, [ArchivedTable("notes", ["id", "text"], rows)])
        count = sum(1 for table in archive.tables(file) for _ in table.rows)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000
    assert peak_bytes < 4 * 2**20
