"""JSON in and out. Numbers are read exactly, never through a float."""

import json
from collections import Counter
from datetime import datetime
from decimal import Decimal
from typing import Any, NoReturn

from django.http import HttpRequest, HttpResponse

from core.errors import Invalid

MAX_BODY_BYTES = 1024 * 1024  # unless a view has its own `max_body_bytes`


class TooLarge(Invalid):
    reason = "body_too_large"


def _refuse_repeated_names(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        [(name, _times)] = Counter(name for name, _value in pairs).most_common(1)
        raise Invalid.field(name, "This field is given twice.")
    return members


def _refuse_nan_and_infinity(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a number")


_decoder = json.JSONDecoder(
    parse_float=Decimal,
    parse_constant=_refuse_nan_and_infinity,
    object_pairs_hook=_refuse_repeated_names,
)
_encoder = json.JSONEncoder(default=datetime.isoformat)


def read_json(request: HttpRequest) -> dict[str, Any]:
    """The body's object, whatever its Content-Type says. No body is an empty object."""
    body = request.read()  # `xradius.middleware.RequestChecks` has limited its size
    try:
        value = _decoder.decode(body.decode("utf-8-sig")) if body else {}
    except RecursionError:
        raise Invalid("The body is nested too deeply.", "malformed_json") from None
    except (ValueError, ArithmeticError) as error:
        raise Invalid(f"The body is not valid JSON: {error}", "malformed_json") from None
    if not isinstance(value, dict):
        raise Invalid("The body must be a JSON object.", "malformed_json")
    return value


def json_response(data: Any, status: int = 200, *, replay: bool = False) -> HttpResponse:
    response = HttpResponse(f"{_encoder.encode(data)}\n", "application/json", status)
    if replay:
        response["Idempotent-Replayed"] = "true"
    return response


def accepted_response(data: Any, *, replay: bool) -> HttpResponse:
    """For work that finishes later: 202 the first time, and 200 for a replay."""
    return json_response(data, 200 if replay else 202, replay=replay)
