"""Checks a row against its model's own field rules, whichever way its values came in."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from core.errors import Invalid


def invalid_fields(fields: Mapping[str, list[str]], reason: str | None = None) -> Invalid:
    summary = " ".join(f"{name}: {' '.join(faults)}" for name, faults in fields.items())
    return Invalid(summary, reason, fields=dict(fields))


def assign_and_validate(row: models.Model, values: Mapping[str, Any]) -> dict[str, Any]:
    """Set and check `values` on `row`, without a query. Returns those that changed."""
    changed = {name: value for name, value in values.items() if getattr(row, name) != value}
    for name, value in changed.items():
        setattr(row, name, value)
    try:
        row.clean_fields(
            exclude={f.name for f in row._meta.fields if f.name not in values or f.is_relation}
        )
    except ValidationError as error:
        raise invalid_fields(error.message_dict) from None
    return changed
