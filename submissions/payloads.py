"""A submission's payload and result: any JSON object, kept exactly and compared by value."""

from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from core import exact_json
from core.errors import Invalid

MAX_DEPTH = 100
MAX_DIGITS = 1000  # a far longer number would make every list unreadable to Python's own parser


def to_stored_json(field: str, document: dict[str, Any] | None) -> str:
    """`document` as it is stored, or a refusal that names `field`."""
    _check_limits(field, document)
    text = exact_json.dumps(document)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Invalid.field(field, _("It holds half a character (a lone surrogate).")) from None
    return text


def to_canonical_json(document: dict[str, Any] | None) -> str:
    """The same text for equal documents, whatever their key order or spelling of numbers."""
    return exact_json.dumps(document or {}, canonical=True)


def _check_limits(field: str, document: object) -> None:
    level = [document]
    for _depth in range(MAX_DEPTH + 1):
        if any(type(value) in (int, Decimal) and len(str(value)) > MAX_DIGITS for value in level):
            raise Invalid.field(field, _("A number has at most %d digits.") % MAX_DIGITS)
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    raise Invalid.field(field, _("Nest it at most %d levels deep.") % MAX_DEPTH)
