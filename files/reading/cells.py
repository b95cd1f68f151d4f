"""The types in which the reader of every format returns its contents."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

MAX_COLUMNS = 256

NumberedRows = Iterator[tuple[int, list[str]]]  # each row with its line number in the file


class NumberCell(str):
    """A number that the file stored as a number, so that its decimal mark is a point."""


class DateCell(str):
    """A date or time that the file stored as one, in ISO 8601."""


@dataclass(frozen=True)
class Sheet:
    """One place where the table may be: a workbook's sheet, or text cut at one separator."""

    rows: Callable[[bool], NumberedRows]  # the argument: drop spaces that follow a separator
    name: str = ""  # empty for separated text
