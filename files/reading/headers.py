"""Finds a table's header row, and which of its cells heads which of a reader's columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from django.utils.translation import gettext as _

from core.errors import Invalid
from files.reading.amounts import is_currency_code
from files.reading.cells import MAX_COLUMNS, Sheet
from files.reading.dates import ZONE_HOURS, could_be_a_date
from files.reading.errors import quoted, unreadable
from files.reading.options import Options
from files.reading.texts import display_text, normalise_keyword

MAX_TITLE_ROWS = 50
MAX_HEADER_CHARS = 200
HEADERS_LISTED = 30

# A currency or a zone after a header, as in "Amount (KES)", "Amount in EUR" or "created_utc".
SYMBOL = r"(?i:[KTU]\.?shs?|shs|FCFA)\.?|(?:[A-Z]{2})?[$£¥฿₠-₿]"
BRACKETED_UNIT = re.compile(rf"[(\[] ?(?i:in )?({SYMBOL}|[A-Z]{{3}}|(?i:rs\.?)|[^\w\s]) ?[)\]]$")
TRAILING_UNIT = re.compile(
    rf"(?i:(?<!paid)(?<!money)[ _]in)?(?:[ _,(]+|(?=\W))({SYMBOL}|[A-Za-z]{{3}})\)?$"
)
NUMBER = re.compile(r"[-+(]?\d[-\d.,/:' ]*\)?")
MAX_WORDS_CHARS = 50  # a longer cell is a sentence


@dataclass(frozen=True)
class KnownColumns:
    """The columns that a reader knows, by name.

    Each has groups of headers, the best group first, as `normalise_keyword` gives them. Two headers
    from one group are equally likely, so if a file has both, the person must choose.
    """

    headers: Mapping[str, Sequence[str]]
    required: Sequence[str]


@dataclass(frozen=True)
class Header:
    """A row near the top of a sheet, which may be the table's header."""

    sheet: Sheet
    line: int
    cells: list[str]
    titles: list[list[str]]  # the rows above it

    @cached_property
    def words(self) -> list[str]:
        """The cells as they are compared with known headers."""
        return [normalise_keyword(split_unit(cell)[0]) for cell in self.cells]

    @cached_property
    def labels(self) -> list[str]:
        """What a person calls each column. One with no header, or a repeated one, has a number."""
        texts = [display_text(cell)[:MAX_HEADER_CHARS] for cell in self.cells]
        return [
            text if text and texts.index(text) == index else f"{text} #{index + 1}".strip()
            for index, text in enumerate(texts)
        ]

    @cached_property
    def is_transaction(self) -> bool:
        """Whether it has a date and another figure, as no row of headers does."""
        figures = [cell for cell in self.cells if any(map(str.isdigit, cell))]
        return len(figures) > 1 and any(map(could_be_a_date, figures))

    @cached_property
    def word_count(self) -> int:
        """How many of its cells could be headers. It is zero if any is a number."""
        filled = [cell.strip() for cell in self.cells if cell.strip()]
        if any(NUMBER.fullmatch(cell) for cell in filled):
            return 0
        return sum(len(cell) <= MAX_WORDS_CHARS for cell in filled)

    def label(self, index: int) -> str:
        return self.labels[index] if index < len(self.cells) else f"#{index + 1}"

    def find(self, label: str) -> list[int]:
        """The columns that a person means by `label`."""
        if label in self.labels:
            return [self.labels.index(label)]
        wanted = normalise_keyword(label)
        return [
            index
            for index, text in enumerate(self.labels)
            if normalise_keyword(text) == wanted != ""
        ]

    def match(self, known: KnownColumns, chosen: Mapping[str, str]) -> dict[str, list[int]]:
        """For each column's name, the cells that could head it."""
        matches = {name: self.find(label) for name, label in chosen.items() if label}
        taken = {index for indexes in matches.values() for index in indexes}
        free = [(index, word) for index, word in enumerate(self.words) if index not in taken]
        for name, groups in known.headers.items():
            for group in map(str.split, groups if name not in chosen else ()):
                if found := [index for index, word in free if word in group]:
                    matches[name] = found
                    break
        return {name: indexes for name, indexes in matches.items() if indexes}

    def locate_columns(self, known: KnownColumns, chosen: Mapping[str, str]) -> dict[str, int]:
        """The index of each column. Raises `Invalid` if one is missing or ambiguous."""
        if unknown := sorted(chosen.keys() - known.headers.keys()):
            message = _("There is no column called %(name)s. The names are: %(names)s.")
            words = {"name": quoted(unknown[0]), "names": ", ".join(known.headers)}
            raise unreadable(message % words, "column_unknown")
        matches = self.match(known, chosen)
        for name in [*known.required, *(name for name, label in chosen.items() if label)]:
            if name not in matches and not any(self.cells):
                cause = _("The file has no row of headers. Say which column is the %(name)s.")
                option = f"--column {name}=#NUMBER"
                raise unreadable(cause % {"name": name}, "column_missing", option=option)
            if name not in matches:
                cells = [quoted(cell.strip()) for cell in self.cells if cell.strip()]
                raise unreadable(
                    _("No %(name)s column was found. Line %(line)d has %(headers)s.")
                    % {
                        "name": name,
                        "line": self.line,
                        "headers": ", ".join(cells[:HEADERS_LISTED]),
                    },
                    "column_missing",
                    option=f"--column {name}=HEADER",
                )
        for name, indexes in matches.items():
            if len(indexes) > 1:
                first, second = (quoted(self.label(index)) for index in indexes[:2])
                raise unreadable(
                    _("Both %(first)s and %(second)s could be the %(name)s column.")
                    % {"first": first, "second": second, "name": name},
                    "column_ambiguous",
                    option=f"--column {name}=HEADER",
                )
        return {name: indexes[0] for name, indexes in matches.items()}


def split_unit(header: str) -> tuple[str, str]:
    """A header without its currency or time zone, and that currency or zone."""
    header = " ".join(unicodedata.normalize("NFKC", header[:MAX_HEADER_CHARS]).split())
    if match := BRACKETED_UNIT.search(header):
        return header[: match.start()], match[1]
    if match := TRAILING_UNIT.search(header):
        unit = match[1].upper()
        is_zone = unit in ("UTC", "GMT") or (unit in ZONE_HOURS and header.endswith(")"))
        if re.fullmatch(SYMBOL, unit) or is_zone or (unit != "ALL" and is_currency_code(unit)):
            return header[: match.start()], unit
    return header, ""


def possible_headers(sheets: list[Sheet], sheet_name: str) -> list[Header]:
    """Every row that is near enough to the top of a sheet to be its header."""
    if sheet_name:
        sheets = [sheet for sheet in sheets if sheet.name.casefold() == sheet_name.casefold()]
        if not sheets:
            cause = _("The file has no sheet called %(name)s.") % {"name": quoted(sheet_name)}
            raise unreadable(cause, "sheet_unknown", option="--sheet NAME")
    headers: list[Header] = []
    for sheet in sheets:
        titles: list[list[str]] = []
        try:
            for line, cells in islice(sheet.rows(True), MAX_TITLE_ROWS + 1):
                if any(map(str.strip, cells)):
                    headers.append(Header(sheet, line, cells[:MAX_COLUMNS], titles.copy()))
                    titles.append(cells[:MAX_COLUMNS])
        except Invalid:
            if sheet.name:  # otherwise, the text may be cut at the wrong separator
                raise
    if not headers:
        raise unreadable(_("The file is empty, or does not begin with a table."), "file_empty")
    return headers


def best_header(headers: list[Header], known: KnownColumns, options: Options) -> Header:
    """The row that heads the most known columns."""
    matched = [(header, header.match(known, options.columns).keys()) for header in headers]
    required = set(known.required)
    sheets = list(dict.fromkeys(h.sheet.name for h, names in matched if names >= required))
    if len(sheets) > 1:
        raise unreadable(
            _("The sheets %(first)s and %(second)s both hold a table.")
            % {"first": quoted(sheets[0]), "second": quoted(sheets[1])},
            "sheet_ambiguous",
            option="--sheet NAME",
        )
    if not sheets:
        # A title such as "Account: 12" has a known word too, so here every word counts.
        return max(matched, key=lambda pair: (pair[0].word_count + len(pair[1]), len(pair[1])))[0]
    return max(
        (pair for pair in matched if pair[0].sheet.name in sheets),
        key=lambda pair: (len(pair[1]), pair[1] >= required, sum(map(bool, pair[0].cells))),
    )[0]


def blank_header(headers: list[Header]) -> Header | None:
    """For a table of transactions with no row of headers: one whose columns go by number."""
    rows = [header for header in headers if header.is_transaction]
    if not rows:
        return None
    first = max(rows, key=lambda header: len(header.cells))
    enough_words = min(len(first.cells), 3)
    beside = (h for h in headers if h.sheet is first.sheet or h.sheet.name)
    if any(header.word_count >= enough_words and not header.is_transaction for header in beside):
        return None
    return Header(first.sheet, first.line - 1, [""] * len(first.cells), first.titles)
