"""Serializers and their fields. They check shape only: whatever needs a look-up is a service's."""

from collections.abc import Mapping
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

from rest_framework import serializers

from core.money import Currency
from core.validation import invalid_fields
from tenants.models import MAX_NOTE_LENGTH
from web.api.fields import KeyField, TextField

MAX_ITEMS = 1000  # of a list or an object, unless its field has a `max_length`
# An error names only so much, however much is wrong.
UNKNOWN_FIELDS_NAMED = 20
MESSAGES_PER_FIELD = 20
MAX_MESSAGE_LENGTH = 300

_COLLECTIONS = (
    serializers.ListField,
    serializers.ListSerializer,
    serializers.MultipleChoiceField,
    serializers.DictField,
)


class InputSerializer(serializers.Serializer[Any]):
    """What a caller may send. An unknown field is refused by name."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := data.keys() - self.field_names):
            named = sorted(unknown)[:UNKNOWN_FIELDS_NAMED]
            raise serializers.ValidationError({name: ["There is no such field."] for name in named})
        # DRF would count a list's items only after it had checked each one.
        for name, most in self._most_items.items():
            items = data.get(name) if isinstance(data, Mapping) else None
            if isinstance(items, list | dict) and len(items) > most:
                raise serializers.ValidationError({name: [f"Give at most {most} items."]})
        return super().to_internal_value(data)

    def run_validators(self, value: Any) -> None:
        if self.validators:
            super().run_validators(value)

    @cached_property
    def field_names(self) -> set[str]:
        return set(self.fields)

    @cached_property
    def _most_items(self) -> dict[str, int]:
        return {
            name: getattr(field, "max_length", None) or MAX_ITEMS
            for name, field in self.fields.items()
            if isinstance(field, _COLLECTIONS)
        }


S = TypeVar("S", bound=serializers.Serializer[Any])


@cache
def prepared(kind: type[S], currency: Currency, *, partial: bool = False) -> S:
    """One instance for every request: DRF takes longer to set one up than to use it."""
    serializer = kind(context={"currency": currency}, partial=partial)
    serializer.fields  # noqa: B018 - built now, before threads share it
    return serializer


def read(serializer: InputSerializer, data: Any) -> dict[str, Any]:
    """`data` once validated, or an error that names each field at fault."""
    if isinstance(data, dict):
        serializer = _narrowed(serializer, frozenset(data.keys() & serializer.field_names))
    try:
        values: dict[str, Any] = serializer.run_validation(data)
    except serializers.ValidationError as error:
        faults = error.detail if isinstance(error.detail, dict) else {"body": error.detail}
        messages = {str(name): _messages(f)[:MESSAGES_PER_FIELD] for name, f in faults.items()}
        raise invalid_fields(messages) from None
    return values


@lru_cache(maxsize=256)
def _narrowed(serializer: InputSerializer, given: frozenset[str]) -> InputSerializer:
    """The same without the optional fields that were left out. DRF is slow to skip each one."""
    narrowed = type(serializer)(context=serializer.context, partial=serializer.partial)
    for name, field in serializer.fields.items():
        if name not in given and not field.required and field.default is serializers.empty:
            del narrowed.fields[name]
    return narrowed


def _messages(detail: Any) -> list[str]:
    if isinstance(detail, dict):
        return [f"{name}: {text}" for name, inner in detail.items() for text in _messages(inner)]
    if isinstance(detail, list):
        return [text for inner in detail for text in _messages(inner)]
    return [str(detail)[:MAX_MESSAGE_LENGTH]]


class KeyedSerializer(InputSerializer):
    """The body of an operation that happens at most once."""

    request_id = KeyField()
    note = TextField(MAX_NOTE_LENGTH)


class OutputSerializer(serializers.Serializer[Any]):
    """What a caller is shown of a row."""
