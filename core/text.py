"""Rules for the text that people type and read."""

import re
import unicodedata
from decimal import Decimal

from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _

# Control characters, and the lone surrogates that JSON can spell but UTF-8 cannot store.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]

# Unicode calls these letters, but they only fill space: the Arabic tatweel and the Hangul fillers.
_FILLERS = "\u0640\u115f\u1160"
_APOSTROPHES = "'’‘ʼʻ`"
# Letters that people type plainly, though Unicode does not split them into a letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"}
    | dict(zip("øłđðħıةى", "olddhiهي", strict=True))
    | dict.fromkeys(_APOSTROPHES + _FILLERS, "")
)

one_line = RegexValidator(
    UNPRINTABLE.pattern,
    _("Line breaks and control characters are not allowed."),
    inverse_match=True,
)


def fold(text: str) -> str:
    """`text` as it is compared, whatever its case. Stored, since SQLite folds only ASCII."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()


def fold_for_search(text: str) -> str:
    """`text` as a search compares it: also without accents, apostrophes or invisible characters."""
    plain = fold(text.replace("´", ""))
    if not plain.isascii():
        plain = "".join(
            str(unicodedata.decimal(char, char))
            for char in unicodedata.normalize("NFKD", plain)
            if not unicodedata.combining(char) and unicodedata.category(char) != "Cf"
        )
    return plain.translate(_PLAIN_LETTERS)


def match_key(text: str) -> str:
    """The letters and digits of `text`, in lower case and with Western digits.

    The result is stored and indexed, so a change to this recipe needs a data migration.
    """
    return "".join(
        str(unicodedata.decimal(character, character))
        for character in fold(text)
        if character.isalnum() and character not in _FILLERS
    )


def size_in_largest_unit(count_bytes: int) -> tuple[Decimal, str]:
    """A size to two decimals, in the largest unit that it fills."""
    power = min(max(count_bytes.bit_length() - 1, 0) // 10, len(BYTE_UNITS) - 1)
    return round(Decimal(count_bytes) / 1024**power, 2), BYTE_UNITS[power]
