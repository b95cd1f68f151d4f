"""The backup file: gzipped JSON, one value a line, written and read as a stream.

    {"format": "xradius-backup", "version": 2, ...}     whose it is, and at which migrations
    {"table": "wallets", "columns": ["id", ...]}        a table...
    [1, ...]                                            ...and its rows
    {"sha256": "..."}                                   of every byte before this line

The checksum shows damage, not forgery: whoever can edit the file can also recompute it.
"""

import gzip
import hashlib
import io
import json
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import IO, Any

from cryptography.exceptions import InvalidTag

from core.errors import DomainError

FORMAT = "xradius-backup"
VERSION = 2
# The longest real row holds a request body of 1 MiB, which escaping can make six times as long.
MAX_LINE_BYTES = 16 * 2**20

DAMAGED = "The backup is damaged or incomplete. Copy the file again, or use another backup."
_NOT_A_BACKUP = (
    "This is not an X-Radius backup. Give the file just as it was saved, still compressed."
)


class BadArchive(DomainError):
    """The file is not a whole backup that this version can read."""

    reason = "bad_backup"


@dataclass(frozen=True)
class ArchivedTable:
    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


def write(file: IO[bytes], header: dict[str, Any], tables: Iterable[ArchivedTable]) -> None:
    """Write a backup. Bytes go in as base 64, and anything else that JSON lacks as its `str()`."""
    encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode
    digest = hashlib.sha256()
    packed = gzip.GzipFile(filename="", fileobj=file, mode="wb", compresslevel=3)
    with io.BufferedWriter(packed, 2**18) as out:

        def write_line(value: object) -> None:
            line = encode(value).encode() + b"\n"
            if len(line) > MAX_LINE_BYTES:
                raise BadArchive(f"A row of {len(line)} bytes is too long to be restored.")
            digest.update(line)
            out.write(line)

        write_line({"format": FORMAT, "version": VERSION, **header})
        for table in tables:
            write_line({"table": table.name, "columns": table.columns})
            for row in table.rows:
                write_line(row)
        out.write(_checksum_line(digest.hexdigest()))


def verify(file: IO[bytes]) -> dict[str, Any]:
    """Read and check the whole file, and return its header line."""
    lines = _lines(file)
    header = _read_header(next(lines))
    for _ in lines:
        pass
    return header


def tables(file: IO[bytes]) -> Iterator[ArchivedTable]:
    """The tables of a file that passed `verify`. Take each one's rows before the next table."""
    lines = _lines(file)
    _read_header(next(lines))
    heading: dict[str, Any] = {}

    def heading_of(value: Any) -> dict[str, Any]:
        nonlocal heading
        if isinstance(value, dict):
            heading = value
        return heading

    for table, values in groupby((json.loads(line.decode()) for line in lines), heading_of):
        yield ArchivedTable(table["table"], table["columns"], islice(values, 1, None))


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _checksum_line(checksum: str) -> bytes:
    return b'{"sha256":"%s"}\n' % checksum.encode()


def _read_header(line: bytes) -> dict[str, Any]:
    try:
        header: dict[str, Any] = json.loads(line)
        known, newer = header["format"] == FORMAT, header["version"] > VERSION
    except (ValueError, TypeError, KeyError, RecursionError):
        raise BadArchive(_NOT_A_BACKUP) from None
    if not known:
        raise BadArchive(_NOT_A_BACKUP)
    if newer:
        raise BadArchive(
            f"The backup has format version {header['version']}, and this X-Radius reads up to "
            f"version {VERSION}. Upgrade X-Radius, then restore it."
        )
    return header


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """Every line but the checksum. Raises at the end unless the checksum is right."""
    digest = hashlib.sha256()
    try:
        file.seek(0)
        if file.read(2) != b"\x1f\x8b":
            raise BadArchive(_NOT_A_BACKUP)
        file.seek(0)
        with io.BufferedReader(gzip.GzipFile(fileobj=file, mode="rb"), 2**18) as source:
            line = source.readline(MAX_LINE_BYTES)
            while True:
                if not line.endswith(b"\n"):
                    raise BadArchive(DAMAGED)
                digest.update(line)
                yield line
                line = source.readline(MAX_LINE_BYTES)
                if line.startswith(b'{"sha256"'):
                    break
            if line != _checksum_line(digest.hexdigest()) or source.read(1):
                raise BadArchive(DAMAGED)
    except (gzip.BadGzipFile, EOFError, zlib.error, InvalidTag):
        raise BadArchive(DAMAGED) from None
