"""Finds what is not understood about a table, and so which of its rows must wait."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from django.utils.translation import gettext as _

from core.money import Currency
from files.reading.amounts import is_currency_code
from files.reading.errors import quoted
from files.reading.table import FileRow, FileTable
from files.reading.texts import NULLS, normalise_keyword
from payments.statements.layouts import MEANINGS, PLAIN_LAYOUT, AmountUnit, matches_any
from payments.statements.reading.movements import LayoutQuestion
from payments.statements.reading.opening import OpenStatement
from payments.statements.reasons import ReviewReason

MAX_VALUES_ASKED = 50
COUNTS_IN_CENTS = re.compile(
    r"\b(c[eé]nt(s|imes|imos|avos|esimi|en)?|minor|pence|in kobo|in paise|thousands)\b",
    re.IGNORECASE,
)
# The ids of card processors, whose APIs count in cents although their exports do not.
GATEWAY_ID = re.compile("(ch|pi|py|pay|txn)_")


class LayoutQuestions:
    def __init__(self, opened: OpenStatement, table: FileTable, currency: Currency) -> None:
        self.layout, self.choices, self.header = opened.layout, opened.choices, opened.header
        self.table, self.currency = table, currency
        self.asked: dict[LayoutQuestion, None] = {}  # in the order in which they came up
        self.has_values = {name: any(table.cells(name)) for name in [*MEANINGS, "currency"]}
        self.known_meaning = lru_cache(maxsize=1000)(self._known_meaning)
        self.ignored = self._ignored_columns(opened)
        self.unread = self._unread_columns()
        self.unit = self.choices.unit or self.layout.unit
        amounts = (cell for _line, cell in table.cells("amount", "paid_out"))
        self.has_decimals = any(re.search(r"[.,٫]\d\d?(?!\d)", cell) for cell in amounts)
        self.unit_question = None if self.unit else self._unit_question()

    def ask(self, question: LayoutQuestion) -> LayoutQuestion:
        if len(self.asked) < MAX_VALUES_ASKED:
            self.asked[question] = None
        return question

    def meaning(self, row: FileRow, name: str) -> str | LayoutQuestion:
        """What the row's direction, status or kind is. It is empty if the file has none."""
        if not self.has_values[name]:
            return ""
        if meaning := self.known_meaning(name, row[name]):
            return meaning
        words = {"header": quoted(self.table.headers[name]), "value": quoted(row[name].strip())}
        return LayoutQuestion(
            ReviewReason.KIND_UNKNOWN if name == "type" else ReviewReason.STATUS_UNKNOWN,
            _("The column %(header)s has %(value)s, whose meaning is not known.") % words,
            f"--value {name}:VALUE={'|'.join(MEANINGS[name].values)}",
        )

    def blocking(self, row: FileRow) -> list[LayoutQuestion]:
        """The questions about unread columns, and about the unit, that hold this row for review."""
        stopping = [
            question
            for index, (question, harmless) in self.unread.items()
            if harmless is None or not _is_harmless(row, index, harmless)
        ]
        return [*stopping, *filter(None, [self.unit_question])]

    def _known_meaning(self, name: str, value: str) -> str:
        return self.choices.meaning(name, value) or self.layout.meaning(name, value)

    def _ignored_columns(self, opened: OpenStatement) -> set[int]:
        """The columns that a person chose to ignore, by their header or by unsetting a column."""
        still_on = {name: label for name, label in opened.columns.items() if label}
        usual = self.header.match(self.layout.columns, still_on)
        off = [usual.get(name, []) for name, label in self.choices.columns.items() if not label]
        named = map(self.header.find, self.choices.ignored)
        return {index for indexes in (*off, *named) for index in indexes}

    def free_text_columns(self) -> list[int]:
        """The indexes of the free-text columns."""
        headers = [
            *PLAIN_LAYOUT.columns.headers["details"],
            *self.layout.columns.headers["details"],
        ]
        places = {index for index, word in enumerate(self.header.words) if word in headers}
        read = self.table.places
        places -= {*self.ignored, *read.values()}
        return sorted(places | {read[name] for name in ("details",) if name in read})

    def _unread_columns(self) -> dict[int, tuple[LayoutQuestion, list[str] | None]]:
        """For each column that is not read, its question and the values that stop no row."""
        settled = {*self.table.places.values(), *self.ignored, *self.free_text_columns()}
        words = dict(enumerate(self.header.words))
        settled |= {
            index for index, word in words.items() if matches_any(word, self.layout.ignored)
        }
        columns: dict[int, _ColumnSummary] = defaultdict(_ColumnSummary)
        for row in self.table.rows():
            if not row.fault and any(map(str.isdigit, row["date"])):
                for index, cell in enumerate(row.all_cells):
                    if index not in settled and cell.strip() and cell not in NULLS:
                        columns[index].add(cell.strip())
        unread = {}
        for index, contents in sorted(columns.items()):
            label = self.header.label(index)
            # Under a real header, a short run such as 1, 2, 3 may be codes and not row numbers.
            may_be_codes = len(words.get(index, "")) > 2 and contents.count < 10
            if (contents.is_row_number and not may_be_codes) or label in self.choices.ignored:
                continue
            harmless = self.layout.harmless.get(words.get(index, ""))
            if contents.is_currencies:
                harmless = [self.currency.code.lower()]
            message = _("The column %(header)s is not read, and may change what a row means.")
            option = _("--column NAME=HEADER, or --ignore HEADER")
            question = LayoutQuestion(
                ReviewReason.COLUMN_UNREAD, message % {"header": quoted(label)}, option
            )
            unread[index] = question, harmless
        return unread

    def _unit_question(self) -> LayoutQuestion | None:
        """Ask whether amounts are in cents, unless they have decimals or their header is known."""
        known = " ".join(self.layout.columns.headers["amount"]).split()
        is_known = self.header.words[self.table.places["amount"]] in known
        above = [self.table.headers["amount"], *map(" ".join, self.header.titles)]
        if not COUNTS_IN_CENTS.search(" ".join(above).replace("_", " ")):
            from_api = any(GATEWAY_ID.match(cell) for _line, cell in self.table.cells("reference"))
            if self.has_decimals or not self.currency.exponent or (is_known and not from_api):
                return None
        message = _("The column %(header)s may count in cents or in whole %(currency)s.")
        words = {"header": quoted(self.table.headers["amount"]), "currency": self.currency.code}
        return LayoutQuestion(
            ReviewReason.UNIT_UNKNOWN, message % words, f"--unit {'|'.join(AmountUnit.values)}"
        )


def _is_harmless(row: FileRow, index: int, patterns: Iterable[str]) -> bool:
    cell = row.all_cells[index] if index < len(row.all_cells) else ""
    return not cell.strip() or matches_any(normalise_keyword(cell), patterns)


@dataclass
class _ColumnSummary:
    """What the cells of a column that is not read have in common."""

    count: int = 0
    is_currencies: bool = True
    first_numbers: tuple[int, ...] = (0, 1)  # the first numbers that fit so far

    def add(self, cell: str) -> None:
        self.is_currencies = self.is_currencies and is_currency_code(cell.upper())
        if self.first_numbers:
            self.first_numbers = tuple(n for n in self.first_numbers if cell == str(n + self.count))
        self.count += 1

    @property
    def is_row_number(self) -> bool:
        """Two rows are too few to tell, since 1 and 2 may stand for in and out."""
        return self.count > 2 and bool(self.first_numbers)
