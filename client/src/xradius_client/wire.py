"""Python values as the bytes of a request. Equal values always give equal bytes."""

import json
import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

import httpx

Amount = Decimal | int | str

_DECIMAL_FIELDS = {
    "amount",
    "commission_percent",
    "counted",
    "credit_limit",
    "expected_amount",
    "expected_credit",
    "expected_price",
    "expectedPrice",
    "price",
    "tax_percent",
    "value",
}


def without_none(**fields: Any) -> dict[str, Any]:
    """The fields that are not `None`, so that the server's defaults apply. `from_` is `from`."""
    return {name.removesuffix("_"): value for name, value in fields.items() if value is not None}


def normalize_amounts(fields: Mapping[str, Any]) -> dict[str, Any]:
    """The fields with each amount in one spelling: 250, "250.0" and Decimal("250.00") agree."""
    return {
        name: _normalize_amount(name, value)
        if name in _DECIMAL_FIELDS and value is not None
        else value
        for name, value in fields.items()
    }


def with_query(path: str, **query: Any) -> httpx.URL:
    """The path with a query of those arguments that are not `None`."""
    params = {
        name: as_text(value) if isinstance(value, date) else value
        for name, value in without_none(**query).items()
    }
    return httpx.URL(path, params=params)


def encode(fields: Mapping[str, Any]) -> bytes:
    return json.dumps(
        normalize_amounts(fields), sort_keys=True, allow_nan=False, default=as_text
    ).encode()


def as_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return f"{value:f}"
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON. Nothing was sent.")


def _normalize_amount(name: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, Amount):
        raise TypeError(
            f"{name} must be a Decimal, an int or a str, to be exact, not {value!r}. "
            "Nothing was sent."
        )
    text = as_text(value) if isinstance(value, Decimal) else str(value)
    if not re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
        raise ValueError(
            f'{name} must be a number such as "1250.50", not {value!r}. Nothing was sent.'
        )
    return text.rstrip("0").rstrip(".") if "." in text else text
