"""Serializers and their fields. They check shape only: whatever needs a look-up is a service's."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cache
from typing import Any, TypeVar

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.fields import empty

from core.keys import MAX_KEY_LENGTH, callers_key
from core.money import Currency
from core.refusals import Invalid
from core.validation import invalid_fields
from tenants.models import MAX_NOTE_LENGTH

MAX_ID = 2**63 - 1
YEARS = range(1900, 9500)
UNKNOWN_FIELDS_NAMED = 20

_DECIMAL = re.compile(r"[-+]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})([eE][-+]?[0-9]{1,3})?")
_WHOLE = re.compile(r"-?[0-9]{1,19}(\.0*)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Shape(serializers.Serializer[Any]):
    """What a caller may send. An unknown field is refused by name."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.fields.keys()):
            named = sorted(unknown)[:UNKNOWN_FIELDS_NAMED]
            raise serializers.ValidationError({name: ["There is no such field."] for name in named})
        return super().to_internal_value(data)


S = TypeVar("S", bound=serializers.Serializer[Any])


@cache
def prepared(kind: type[S], currency: Currency, *, partial: bool = False) -> S:
    """One instance for every request: DRF takes longer to set one up than to use it."""
    serializer = kind(context={"currency": currency}, partial=partial)
    serializer.fields  # noqa: B018 - built now, before threads share it
    return serializer


def read(shape: Shape, data: Any) -> dict[str, Any]:
    """`data` as `shape` reads it, or a refusal that names each field at fault."""
    try:
        values: dict[str, Any] = shape.run_validation(data)
    except serializers.ValidationError as error:
        faults = error.detail if isinstance(error.detail, dict) else {"body": error.detail}
        raise invalid_fields({str(name): _messages(f) for name, f in faults.items()}) from None
    return values


def _messages(detail: Any) -> list[str]:
    if isinstance(detail, dict):
        return [f"{name}: {text}" for name, inner in detail.items() for text in _messages(inner)]
    if isinstance(detail, list):
        return [text for inner in detail for text in _messages(inner)]
    return [str(detail)]


@extend_schema_field({"type": "string", "minLength": 1, "maxLength": MAX_KEY_LENGTH})
class Key(serializers.Field[str, Any, str, Any]):
    """A `request_id`. Not a CharField, whose trimming would make two keys into one."""

    def run_validation(self, data: Any = empty) -> str:
        if data is empty and not self.required:
            return str(self.get_default())
        return callers_key(None if data is empty else data)

    def to_representation(self, value: str) -> str:
        return value


@extend_schema_field({"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?$", "example": "250.00"})
class Amount(serializers.Field[int, Any, str, Any]):
    """Money: a number or a string outside, minor units inside."""

    def __init__(self, *, allow_zero: bool = False, **options: Any) -> None:
        self.allow_zero = allow_zero
        super().__init__(**options)

    def to_internal_value(self, data: Any) -> int:
        try:
            return int(self.context["currency"].to_minor(_exact(data), allow_zero=self.allow_zero))
        except Invalid as refusal:
            raise serializers.ValidationError(refusal.message) from None

    def to_representation(self, value: int) -> str:
        return str(self.context["currency"].text(value))


class Percent(serializers.DecimalField):
    def __init__(self, *, places: int, **options: Any) -> None:
        limits = {"min_value": Decimal(0), "max_value": Decimal(100)}
        super().__init__(places + 3, places, **limits, **options)  # type: ignore[arg-type]

    def to_internal_value(self, data: Any) -> Decimal:
        value = _exact(data)
        is_plain = 0 <= value <= 100 and value == self.quantize(value)
        return super().to_internal_value(self.quantize(value) if is_plain else value)


def _exact(data: Any) -> Decimal:
    if type(data) in (int, Decimal) or (isinstance(data, str) and _DECIMAL.fullmatch(data)):
        return Decimal(data)
    raise serializers.ValidationError('Give a number, such as 250.5 or "250.50".')


class Whole(serializers.IntegerField):
    """A whole number from 1 up, such as an id. DRF's own would also read `1_000`."""

    def __init__(self, *, min_value: int = 1, max_value: int = MAX_ID, **options: Any) -> None:
        super().__init__(min_value=min_value, max_value=max_value, **options)

    def to_internal_value(self, data: Any) -> int:
        if type(data) is not int and not _WHOLE.fullmatch(str(data)):
            self.fail("invalid")
        return int(Decimal(data))


class Text(serializers.CharField):
    """Optional text, where null means the same as empty."""

    def __init__(self, max_length: int, **options: Any) -> None:
        options = {"required": False, "allow_blank": True, "allow_null": True, **options}
        super().__init__(max_length=max_length, **options)

    def run_validation(self, data: Any = empty) -> Any:
        return super().run_validation("" if data is None else data)


@extend_schema_field({"type": "string", "format": "date-time"})
class Instant(serializers.Field[date | datetime, Any, str, Any]):
    """A time with an offset. Times go out in UTC."""

    or_date = False

    def to_internal_value(self, data: Any) -> date | datetime:
        try:
            given = datetime.fromisoformat(data)
        except (TypeError, ValueError):
            given = None
        if given and given.year in YEARS:
            if given.tzinfo:
                return given.astimezone(UTC)
            if self.or_date and _DATE.fullmatch(data):
                return given.date()
        either = "a date such as 2031-03-31, or " if self.or_date else ""
        raise serializers.ValidationError(
            f"Give {either}a time with an offset, such as 2031-03-31T18:00:00+03:00."
        )

    def to_representation(self, value: date | datetime) -> str:
        return value.isoformat()


@extend_schema_field({"type": "string", "example": "2031-03-31"})
class DateOrInstant(Instant):
    """Also takes a bare date, which its service reads in the tenant's time zone."""

    or_date = True


class Keyed(Shape):
    """The body of an operation that happens at most once."""

    request_id = Key()
    note = Text(MAX_NOTE_LENGTH)


class Shown(serializers.Serializer[Any]):
    """What a caller is shown of a row."""
