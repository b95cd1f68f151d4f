"""Rules for the text that people type."""

import re
import unicodedata

from django.core.validators import RegexValidator
from django.utils.translation import gettext_lazy as _

# Control characters, and the lone surrogates that JSON can spell but UTF-8 cannot store.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

one_line = RegexValidator(
    r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]",
    _("Line breaks and control characters are not allowed."),
    inverse_match=True,
)


def fold(text: str) -> str:
    """`text` as it is compared, whatever its case. Stored, since SQLite folds only ASCII."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()).strip()
