"""Reads cells that must stay text, even when they look like numbers."""

import re
import unicodedata

from django.utils.translation import gettext as _

from core.text import UNPRINTABLE
from files.reading.cells import DateCell, NumberCell
from files.reading.errors import BadCell

INVISIBLE = re.compile("[\x00\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
ERROR = re.compile(r"#(N/A|NAME\?|(REF|VALUE|DIV/0|NUM|NULL|SPILL|UNCALCULATED)!)")
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d")
# The two ways to stop a spreadsheet from reading text as a number or a formula.
GUARDED = re.compile(r"=\"(.*)\"|'([-+=@\d].*)")
NULLS = frozenset({"NULL", "\\N"})  # as database tools write an empty value


def normalise_keyword(text: str) -> str:
    """Reduce a header or a keyword to lower-case letters and digits: "A/C No." is "acno"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def display_text(cell: str) -> str:
    """Text that is only shown, and so is never a reason to refuse a file."""
    return " ".join(UNPRINTABLE.sub(" ", cell).split())


def clean_text(cell: str) -> str:
    """A cell on one line, with single spaces and composed accents."""
    text = unicodedata.normalize("NFC", " ".join(INVISIBLE.sub("", cell).split()))
    if match := GUARDED.fullmatch(text):
        text = match[1] or match[2] or ""
    if ERROR.fullmatch(text):
        raise BadCell(
            _("%(cell)s is a formula without a result; open the file, mend it and save it")
        )
    if UNPRINTABLE.search(text):
        raise BadCell(_("%(cell)s holds a control character"))
    return "" if text in NULLS else text


def identifier(cell: str) -> str:
    """A username, phone or reference, refused if a spreadsheet has changed it."""
    text = clean_text(cell)
    _refuse_if_altered(cell)
    return text


def password(cell: str) -> str:
    """A password, exactly as written."""
    _refuse_if_altered(cell)
    if ERROR.fullmatch(cell) or UNPRINTABLE.search(cell):
        raise BadCell(_("%(cell)s holds a control character or a spreadsheet's error"))
    if match := re.fullmatch(r'="(.*)"', cell):
        return match[1]
    return "" if cell in NULLS else str(cell)


def _refuse_if_altered(cell: str) -> None:
    if isinstance(cell, DateCell):
        raise BadCell(
            _("%(cell)s was turned into a date by a spreadsheet; export the column again, as text")
        )
    if ROUNDED.fullmatch(cell.strip()) or (isinstance(cell, NumberCell) and len(cell) > 15):
        raise BadCell(_("%(cell)s was rounded by a spreadsheet; export the column again, as text"))
