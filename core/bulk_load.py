"""Loads very many rows, as a restore does, in the quickest way that each database offers."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db import connections, models

from core.rows import PLAIN_TYPES


def insert_rows(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Insert values that are in their Python form or their text form. Secrets get sealed."""
    connection = connections["default"]
    quoted = connection.ops.quote_name
    target = f"{quoted(model._meta.db_table)} ({', '.join(map(quoted, columns))})"
    stored = _as_stored(model, columns, rows)
    with connection.cursor() as wrapper, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with wrapper.cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in stored:
                    copy.write_row(row)
        else:
            # This bypasses Django's cursor, whose `executemany` keeps every row in memory.
            marks = ", ".join("?" * len(columns))
            connection.connection.executemany(f"INSERT INTO {target} VALUES ({marks})", stored)


def skip_ids(model: type[models.Model], through: int) -> None:
    """Have new rows of `model` get ids above `through`. Ids never move back."""
    connection, table = connections["default"], model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT setval(ids, %s) FROM pg_get_serial_sequence(%s, 'id') AS ids "
                "WHERE nextval(ids) < %s",
                [through, table, through],
            )
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s RETURNING seq", [table])
            last = max([through, *(seq for (seq,) in cursor.fetchall())])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])


def _as_stored(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> Iterator[list[Any]]:
    connection = connections["default"]
    fields = {field.attname: field for field in model._meta.fields}
    needing_conversion = [
        (place, fields[name])
        for place, name in enumerate(columns)
        if fields[name].get_internal_type() not in PLAIN_TYPES
    ]
    for row in rows:
        values = list(row)
        for place, field in needing_conversion:
            values[place] = field.get_db_prep_save(field.to_python(values[place]), connection)
        yield values
