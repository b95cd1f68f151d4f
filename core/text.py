"""Rules for the text that people type and read."""

import re
import unicodedata
from decimal import Decimal

from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _

# Control characters, and the lone surrogates that JSON can spell but UTF-8 cannot store.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"]

one_line = RegexValidator(
    UNPRINTABLE.pattern,
    _("Line breaks and control characters are not allowed."),
    inverse_match=True,
)


def fold(text: str) -> str:
    """`text` as it is compared, whatever its case. Stored, since SQLite folds only ASCII."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()


def in_units(count_bytes: int) -> tuple[Decimal, str]:
    """A size to two decimals, in the largest unit that it fills."""
    power = min(max(count_bytes.bit_length() - 1, 0) // 10, len(BYTE_UNITS) - 1)
    return round(Decimal(count_bytes) / 1024**power, 2), BYTE_UNITS[power]
