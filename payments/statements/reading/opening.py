"""Finds a statement's table, and the layout that it is read by."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import IO, NamedTuple

from django.utils.translation import gettext as _

from core.errors import Invalid
from files.reading.dates import could_be_a_date
from files.reading.decoding import FileSource, as_file
from files.reading.errors import unreadable
from files.reading.headers import Header, best_header, blank_header, possible_headers
from files.reading.sheets import open_sheets
from files.reading.table import FileTable
from payments.statements.bank_files.formats import read_bank_file
from payments.statements.layouts import (
    BUILT_IN_LAYOUTS,
    PLAIN_LAYOUT,
    BuiltInLayout,
    LayoutChoices,
    headers_key,
)


class SavedChoices(NamedTuple):
    """A `SavedLayout`'s contents, for reading without the database."""

    name: str
    headers_key: str
    choices: LayoutChoices


@dataclass(frozen=True)
class OpenStatement:
    header: Header
    layout: BuiltInLayout
    choices: LayoutChoices  # those given, with the saved ones as defaults
    saved_as: str
    encoding: str  # the one that it opened in
    imbalance: str  # of a bank file
    stated_days: list[date]  # days that a bank file says it covers

    @property
    def columns(self) -> dict[str, str]:
        """The header chosen for each column. A column whose header is ignored gets ""."""
        found = self.header.match(self.layout.columns, self.choices.columns)
        ignored = {index for label in self.choices.ignored for index in self.header.find(label)}
        chosen = dict(self.choices.columns)
        for name, indexes in found.items():
            left = [index for index in indexes if index not in ignored]
            if name not in chosen and len(left) < min(len(indexes), 2):
                chosen[name] = self.header.label(left[0]) if left else ""
        return chosen

    def table(self) -> FileTable:
        table = FileTable(
            self.header, self.layout.columns, replace(self.choices, columns=self.columns)
        )
        if could_be_a_date(self.header.cells[table.places["date"]]):
            raise unreadable(_("The file has no row of headers. Add one."), "column_missing")
        return table


@contextmanager
def open_statement(
    source: FileSource, choices: LayoutChoices, saved: Sequence[SavedChoices]
) -> Iterator[OpenStatement]:
    """A file that is not UTF-8 opens only in the encoding given, or saved with its headers."""
    file = as_file(source)
    with ExitStack() as stack:
        try:
            opened = _open(stack, file, choices, saved, choices.encoding)
        except Invalid as error:
            may_be_saved = error.reason == "encoding_wrong" and not choices.encoding
            if not may_be_saved or not (
                found := _open_in_saved_encoding(stack, file, choices, saved)
            ):
                raise
            opened = found
        yield opened


def _open_in_saved_encoding(
    stack: ExitStack, file: IO[bytes], choices: LayoutChoices, saved: Sequence[SavedChoices]
) -> OpenStatement | None:
    for encoding in sorted({one.choices.encoding for one in saved} - {""}):
        alike = [one for one in saved if one.choices.encoding == encoding]
        try:
            opened = _open(stack, file, choices, alike, encoding)
        except Invalid:
            continue
        if opened.saved_as:
            return opened
    return None


def _open(
    stack: ExitStack,
    file: IO[bytes],
    choices: LayoutChoices,
    saved: Sequence[SavedChoices],
    encoding: str,
) -> OpenStatement:
    bank = read_bank_file(file, encoding)
    sheets = [bank.as_sheet()] if bank else stack.enter_context(open_sheets(file, encoding))
    headers = possible_headers(sheets, "" if bank else choices.sheet)
    if bank:
        headers = headers[:1]
    elif blank := blank_header(headers):
        headers = [blank]
    by_key = {one.headers_key: one for one in saved}
    known = [header for header in headers if headers_key(header) in by_key]
    if known:
        match = by_key[headers_key(known[0])]
        headers = [header for header in known if headers_key(header) == match.headers_key]
        choices = choices.with_defaults(match.choices)
        headers = [header for header in headers if header.sheet.name == choices.sheet] or headers
    layout = next(
        (built_in for h in headers for built_in in BUILT_IN_LAYOUTS.values() if built_in.fits(h)),
        PLAIN_LAYOUT,
    )
    return OpenStatement(
        header=best_header(headers, layout.columns, choices),
        layout=layout,
        choices=choices,
        saved_as=match.name if known else "",
        encoding=encoding,
        imbalance=bank.imbalance if bank else "",
        stated_days=bank.days if bank else [],
    )
