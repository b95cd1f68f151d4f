"""Finds what must be drawn from left to right inside right-to-left text.

Left alone, Unicode's algorithm shows `300-123-456` after an Arabic word as `456-123-300`, and
`50 GiB` as `GiB 50`. Pages and PDFs both draw by `split_runs`, so no text needs marks of its own.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

# The letters, vowel signs and punctuation of the right-to-left scripts, without Arabic's digits.
_RIGHT_TO_LEFT = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_CHARACTER = re.compile(f"[{_RIGHT_TO_LEFT}]")
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
# What parts two runs in a right-to-left sentence: its own words, the separators of a list or a
# range, quotation marks, and the space between a clause and a figure, as in "2026, 09:30".
_BETWEEN_RUNS = re.compile(
    rf"[{_RIGHT_TO_LEFT}\n«»“”]|\s[·–—→←]\s|(?<=[.,:;!?])\s(?=[-+]?\d)|(?<=\d)\s(?=\(\D)"
)
_SEPARATORS = " \t\r\n\N{NO-BREAK SPACE}·–—→←"
_PUNCTUATION = ".,:;!?…"
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Run(NamedTuple):
    text: str
    is_left_to_right: bool


def has_right_to_left(text: str) -> bool:
    return bool(_RIGHT_TO_LEFT_CHARACTER.search(text))


def split_runs(text: str) -> list[Run]:
    """`text` in reading order, for a right-to-left line. Invisible direction marks are dropped."""
    text = _DIRECTION_MARKS.sub("", text)
    runs, position = [], 0
    for start, end in _left_to_right_spans(text):
        runs += [Run(text[position:start], False), Run(text[start:end], True)]
        position = end
    return [run for run in [*runs, Run(text[position:], False)] if run.text]


def _left_to_right_spans(text: str) -> Iterator[tuple[int, int]]:
    if has_right_to_left(text):
        gaps = [found.span() for found in _BETWEEN_RUNS.finditer(text)]
        gaps += [(index, index + 1) for index in _brackets_around_right_to_left(text)]
        outside = _SEPARATORS + _PUNCTUATION
    else:  # a name or an address is one run, with its own full stop
        gaps, outside = [], _SEPARATORS + ("" if any(map(str.isalpha, text)) else _PUNCTUATION)
    start = 0
    for end, next_start in [*sorted(gaps), (len(text), len(text))]:
        if any(map(str.isalnum, text[start:end])):
            yield _trimmed(text, start, end, outside)
        start = next_start


def _trimmed(text: str, start: int, end: int, outside: str) -> tuple[int, int]:
    """A sign belongs to its figure, unless it joins the figure to a right-to-left word."""
    joined_before = has_right_to_left(text[start - 1 : start]) and not text[start].isspace()
    joined_after = has_right_to_left(text[end : end + 1]) and not text[end - 1].isspace()
    while text[start] in outside or (joined_before and text[start] in "-/"):
        start += 1
    while text[end - 1] in outside or (joined_after and text[end - 1] in "-/"):
        end -= 1
    return start, end


def _brackets_around_right_to_left(text: str) -> Iterator[int]:
    """Where the brackets are that have no partner, or that hold a right-to-left word."""
    opened: list[int] = []
    for index, character in enumerate(text):
        if character in _CLOSERS:
            opened.append(index)
        elif opened and character == _CLOSERS[text[opened[-1]]]:
            if _BETWEEN_RUNS.search(text, (first := opened.pop()), index):
                yield from (first, index)
        elif character in _CLOSERS.values():
            yield index
    yield from opened
