"""A submission's payload and result: any JSON object, kept exactly and compared by value."""

from typing import Any

from django.utils.translation import gettext as _

from core import exact_json
from core.refusals import Invalid

MAX_DEPTH = 100


def stored_form(field: str, document: dict[str, Any] | None) -> str:
    """`document` as it is stored, or a refusal that names `field`."""
    if _depth(document) > MAX_DEPTH:
        raise Invalid.field(field, _("Nest it at most %d levels deep.") % MAX_DEPTH)
    text = exact_json.dumps(document)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Invalid.field(field, _("It holds half a character (a lone surrogate).")) from None
    return text


def meaning_of(document: dict[str, Any] | None) -> str:
    """The same text for equal documents, whatever their key order or spelling of numbers."""
    return exact_json.dumps(document or {}, canonical=True)


def _depth(document: object) -> int:
    depth, level = 0, [document]
    while containers := [value for value in level if isinstance(value, dict | list)]:
        depth += 1
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    return depth
