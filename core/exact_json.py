"""JSON whose numbers never pass through a float, which the standard library cannot write."""

import json
from datetime import datetime
from decimal import Decimal
from typing import Any

_scalar = json.JSONEncoder(ensure_ascii=False, default=datetime.isoformat).encode


class RawJson(str):
    """Text that is JSON already, and goes into a larger value as it is."""


def loads(text: str) -> Any:
    return json.loads(text, parse_float=Decimal, parse_int=Decimal)


def dumps(value: Any, *, canonical: bool = False) -> str:
    """`value` as compact JSON. When `canonical`, equal values give equal text.

    Fingerprints are made of the canonical form, so it must never change.
    """
    if isinstance(value, dict):
        names = sorted(value) if canonical else value
        members = (f"{_scalar(name)}:{dumps(value[name], canonical=canonical)}" for name in names)
        return f"{{{','.join(members)}}}"
    if isinstance(value, list):
        return f"[{','.join(dumps(item, canonical=canonical) for item in value)}]"
    if type(value) in (int, float, Decimal):
        return _canonical_number(Decimal(str(value))) if canonical else str(value)
    return value if isinstance(value, RawJson) else _scalar(value)


def _canonical_number(number: Decimal) -> str:
    # Not `normalize`, which rounds to the context's precision.
    mantissa, exponent = f"{number:e}".split("e")
    whole, _point, fraction = mantissa.partition(".")
    return f"{whole}.{fraction.rstrip('0') or 0}e{int(exponent)}" if number else "0"
