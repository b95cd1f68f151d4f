"""Describes a file's columns and values, so that a person can choose its layout."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from files.reading.cells import MAX_COLUMNS
from files.reading.decoding import FileSource
from files.reading.texts import display_text
from payments.statements.layouts import MEANINGS, LayoutChoices, headers_key, value_key
from payments.statements.reading.opening import SavedChoices, open_statement

EXAMPLES = 3
MAX_VALUES = 60  # for each of direction, status and kind
MAX_VALUE_CHARS = 100


@dataclass(frozen=True)
class SurveyedColumn:
    label: str
    name: str  # what it is read as, if anything
    is_ignored: bool  # by a person's choice
    examples: list[str]


@dataclass(frozen=True)
class Survey:
    name: str  # of the saved layout or, failing that, the built-in one
    headers_key: str
    choices: LayoutChoices
    encoding: str
    columns: list[SurveyedColumn]
    values: dict[str, dict[str, str]]  # for direction, status and kind: each value's meaning


def survey_statement(
    source: FileSource, choices: LayoutChoices, saved: Sequence[SavedChoices] = ()
) -> Survey:
    with open_statement(source, choices, saved) as opened:
        header, layout, choices = opened.header, opened.layout, opened.choices
        matches = header.match(layout.columns, opened.columns)
        names = {
            indexes[0]: name for name, indexes in reversed(matches.items()) if len(indexes) == 1
        }
        seen: dict[int, dict[str, str]] = defaultdict(dict)
        for line, cells in header.sheet.rows(True):
            if line > header.line and cells != header.cells and any(map(str.strip, cells)):
                for index, cell in enumerate(cells[:MAX_COLUMNS]):
                    most = MAX_VALUES if names.get(index) in MEANINGS else EXAMPLES
                    if len(seen[index]) < most and (cell.strip() or most == MAX_VALUES):
                        seen[index].setdefault(
                            value_key(cell), display_text(cell)[:MAX_VALUE_CHARS]
                        )
    ignored = {index for label in choices.ignored for index in header.find(label)}
    # A column that is empty here may be filled in the next file, so it can be settled too.
    named = {i for i, cell in enumerate(header.cells) if cell.strip() or not any(header.cells)}
    places = sorted(
        i for i in {*range(len(header.cells)), *seen} if seen.get(i) or i in named or i in names
    )
    columns = [
        SurveyedColumn(
            label=header.label(index),
            name=names.get(index, ""),
            is_ignored=index in ignored or header.label(index) in choices.ignored,
            examples=list(filter(None, seen[index].values()))[:EXAMPLES],
        )
        for index in places
    ]
    values = {
        name: {
            value: choices.meaning(name, value) or layout.meaning(name, value)
            for value in seen[index].values()
        }
        for index, name in names.items()
        if name in MEANINGS and any(seen[index])
    }
    name = opened.saved_as or (layout.name if layout.signs else "")
    return Survey(name, headers_key(header), choices, opened.encoding, columns, values)
