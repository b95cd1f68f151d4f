"""Makes, inserts and updates model rows faster than the ORM does, for the busiest paths.

No signal is sent, and a row that another refers to must have its id before it is assigned.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import Any, Self, TypeVar

import orjson
from django.db import connections, models
from django.db.models.base import ModelState

from core.sql import SqlRow, run

M = TypeVar("M", bound=models.Model)
ColumnValues = dict[str, Any]

# What these hold is the same in Python, in JSON and in the database.
PLAIN_TYPES = {
    *("ForeignKey", "OneToOneField", "CharField", "TextField", "BooleanField", "BigAutoField"),
    *("IntegerField", "BigIntegerField", "PositiveIntegerField", "PositiveBigIntegerField"),
}
_PLAIN_IN_JSON = {"DateTimeField", "DecimalField", "JSONField"}


class QuickToLoad(models.Model):
    """Fills a row from the database without `__init__`, which takes longer than a small query."""

    class Meta:
        abstract = True

    @classmethod
    def from_db(cls, db: str | None, field_names: Collection[str], values: Collection[Any]) -> Self:  # type: ignore[override]
        row, state = cls.__new__(cls), ModelState()
        state.adding, state.db = False, db
        vars(row).update(zip(field_names, values, strict=True), _state=state)
        return row


def new_row(model: type[M], **columns: Any) -> M:
    """A faster `model(**columns)`: it does not ask each field for its default every time."""
    defaults, default_factories = _defaults(model)
    row, values = model.__new__(model), {**defaults, **columns, "_state": ModelState()}
    for name, make in default_factories:
        if name not in columns:
            values[name] = make()
    row.__dict__ = values
    if len(values) > len(defaults) + 1:
        for name in columns.keys() - defaults.keys():  # a related row, which sets its own id column
            setattr(row, name, values.pop(name))
    return row


@cache
def _defaults(
    model: type[models.Model],
) -> tuple[ColumnValues, list[tuple[str, Callable[[], Any]]]]:
    fields = model._meta.fields
    default_factories = [
        (f.attname, f.default) for f in fields if f.has_default() and callable(f.default)
    ]
    return {field.attname: field.get_default() for field in fields}, default_factories


def insert_new(rows: Sequence[models.Model]) -> None:
    """Store new rows of one model, in order. Each gets its id."""
    if not rows:
        return
    database, model = connections["default"], type(rows[0])
    if database.vendor == "postgresql":
        _set_ids(rows, run(*_insert_from_json(rows)))
        return
    names = _columns(model)
    insert = f"{_insert_into(model)} VALUES ({', '.join(['%s'] * len(names))})"
    with database.cursor() as cursor:
        cursor.executemany(insert, [list(map(r.get, names)) for r in _as_stored(rows, names)])
        # SQLite has one writer, so the ids follow one another.
        last = cursor.connection.execute("SELECT last_insert_rowid()").fetchone()[0]
    _set_ids(rows, zip(range(last - len(rows) + 1, last + 1)))


def update_rows(rows: Sequence[models.Model], *columns: str) -> None:
    """Store these columns, or else all, of different rows of one model."""
    if not rows:
        return
    database, model = connections["default"], type(rows[0])
    names = columns or _columns(model)
    if database.vendor == "postgresql":
        run(*_update_from_json(rows, names))
        return
    changes, names = ", ".join(f'"{name}" = %s' for name in names), (*names, "id")
    with database.cursor() as cursor:
        values = [list(map(row.get, names)) for row in _as_stored(rows, names)]
        cursor.executemany(f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", values)


def insert_and_update(
    new: Sequence[models.Model], changed: Sequence[models.Model], *columns: str
) -> None:
    """`insert_new` and `update_rows` for two tables. On PostgreSQL they take one round trip."""
    if new and changed and connections["default"].vendor == "postgresql":
        insert, inserted = _insert_from_json(new)
        update, *updated = _update_from_json(changed, columns)
        _set_ids(new, run(f"WITH changed AS ({update}) {insert}", *updated, inserted))
    else:
        insert_new(new)
        update_rows(changed, *columns)


def save_rows(rows: Sequence[models.Model]) -> None:
    """Insert those that are new, and update the rest."""
    update_rows([row for row in rows if row.pk])
    insert_new([row for row in rows if not row.pk])


def _insert_from_json(rows: Sequence[models.Model]) -> tuple[str, str]:
    """One parameter holds every row, so the statement is the same for any number of them."""
    model = type(rows[0])
    given = f"SELECT {_quoted_columns(model)} FROM {_from_json(model)}"
    return f"{_insert_into(model)} {given} RETURNING id", _json(_as_stored(rows, _columns(model)))


def _update_from_json(
    rows: Sequence[models.Model], names: tuple[str, ...]
) -> tuple[str, str, list[int]]:
    model, stored = type(rows[0]), _as_stored(rows, (*names, "id"))
    table, changes = model._meta.db_table, ", ".join(f'"{name}" = given."{name}"' for name in names)
    which = f"{table}.id = given.id AND {table}.id IN (%s)"  # the list is for the index
    statement = f"UPDATE {table} SET {changes} FROM {_from_json(model)} AS given WHERE {which}"
    return statement, _json(stored), [row["id"] for row in stored]


def _set_ids(rows: Sequence[models.Model], ids: Iterable[SqlRow]) -> None:
    for row, (row_id,) in zip(rows, ids, strict=True):
        row.id, row._state.adding, row._state.db = row_id, False, "default"  # type: ignore[attr-defined]


def _insert_into(model: type[models.Model]) -> str:
    return f"INSERT INTO {model._meta.db_table} ({_quoted_columns(model)})"


def _from_json(model: type[models.Model]) -> str:
    return f"json_populate_recordset(NULL::{model._meta.db_table}, %s)"


@cache
def _quoted_columns(model: type[models.Model]) -> str:
    return ", ".join(f'"{name}"' for name in _columns(model))


@cache
def _columns(model: type[models.Model]) -> tuple[str, ...]:
    return tuple(field.attname for field in model._meta.fields if not field.primary_key)


def _as_stored(rows: Sequence[models.Model], names: tuple[str, ...]) -> list[ColumnValues]:
    """Each row's values, less its nulls. Secrets get sealed."""
    database = connections["default"]
    special = _needing_preparation(type(rows[0]), names, database.vendor)
    stored = []
    for row in rows:
        held = vars(row)
        values = {name: value for name in names if (value := held[name]) is not None}
        for field in special:
            if field.attname in values:
                values[field.attname] = field.get_db_prep_save(values[field.attname], database)
        stored.append(values)
    return stored


@cache
def _needing_preparation(
    model: type[models.Model], names: tuple[str, ...], vendor: str
) -> "list[models.Field[Any, Any]]":
    plain = PLAIN_TYPES | (_PLAIN_IN_JSON if vendor == "postgresql" else set())
    fields = [field for field in model._meta.fields if field.attname in names]
    return [field for field in fields if field.get_internal_type() not in plain]


def _as_text(value: Any) -> str:
    return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)


def _json(rows: list[ColumnValues]) -> str:
    return orjson.dumps(rows, default=_as_text).decode()
