"""Writes the audit log, and says how much of an entry a reader may see."""

import json
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db import models

from core.rows import insert_new, new_row
from core.sealing import SealedField
from tenants.actors import Actor
from tenants.models import AuditEntry
from tenants.roles import Action

MASK = "changed"  # stands in for a secret


def record(actor: Actor, action: str, subject: models.Model, /, **details: Any) -> None:
    """Log `action`, such as `token.created`, in the transaction of the change itself."""
    _entry(actor, action, subject, _masked(subject, details), {}).save()


def record_change(
    actor: Actor,
    action: str,
    before: models.Model,
    row: models.Model,
    changed: Collection[str],
    *,
    amounts: Collection[str] = (),
    subject: models.Model | None = None,
) -> None:
    """Log the old and new values of the `changed` fields of `row`. See `change_entry`."""
    change_entry(actor, action, before, row, changed, amounts=amounts, subject=subject).save()


def record_all(entries: Iterable[AuditEntry]) -> None:
    """Log many `change_entry`s at once."""
    insert_new(list(entries))


def change_entry(
    actor: Actor,
    action: str,
    before: models.Model,
    row: models.Model,
    changed: Collection[str],
    *,
    amounts: Collection[str] = (),
    subject: models.Model | None = None,
) -> AuditEntry:
    """An entry, not yet stored, with the old and new values of the `changed` fields of `row`.

    `before` is a copy of the row from before the change, and `amounts` names the fields that hold
    money. A row that was not stored yet has no old values.
    """

    def values(of: models.Model) -> dict[str, Any]:
        given = {name: getattr(of, name) for name in changed}
        for name in given.keys() & set(amounts):
            given[name] = None if given[name] is None else actor.tenant.currency.text(given[name])
        return _masked(row, given)

    old = {name: value for name, value in values(before).items() if not _is_secret(row, name)}
    return _entry(actor, action, subject or row, values(row), {} if before.pk is None else old)


def visible_details(actor: Actor, entry: AuditEntry) -> dict[str, Any]:
    """An entry's details, less a token's name unless the reader may list tokens."""
    is_hidden = entry.action.startswith("token.") and not actor.may(Action.READ_SECRETS)
    return {key: value for key, value in entry.details.items() if not (is_hidden and key == "name")}


def _is_secret(row: models.Model, name: str) -> bool:
    sealed = (field.name for field in row._meta.fields if isinstance(field, SealedField))
    return name == "password" or name in sealed


def _masked(row: models.Model, values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: MASK if _is_secret(row, name) else value for name, value in values.items()}


def _entry(
    actor: Actor, action: str, subject: models.Model, details: object, before: object
) -> AuditEntry:
    return new_row(
        AuditEntry,
        tenant_id=actor.tenant.id,
        actor_id=actor.manager_id,
        channel=actor.channel,
        action=action,
        subject_type=subject._meta.model_name or "",
        subject_id=subject.pk,
        subject=str(subject),
        details=json.loads(json.dumps(details, default=str)),
        before=json.loads(json.dumps(before, default=str)),
    )
