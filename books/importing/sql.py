"""Inserts by COPY on PostgreSQL, because building INSERTs was half of a large import's time."""

from collections.abc import Sequence

from django.db import connection, models

from core.sealing import SealedField


def insert_all(rows: Sequence[models.Model]) -> None:
    """Store new rows of one model, whose columns are plain or sealed. Each row gets its id."""
    if not rows:
        return
    model = type(rows[0])
    if connection.vendor != "postgresql":
        model._base_manager.bulk_create(rows)
        return
    table, fields = model._meta.db_table, model._meta.fields
    names = [field.attname for field in fields]
    sealed = [(i, field) for i, field in enumerate(fields) if isinstance(field, SealedField)]
    with connection.cursor() as cursor, connection.wrap_database_errors:
        cursor.execute(
            "SELECT nextval((SELECT pg_get_serial_sequence(%s, 'id'))) FROM generate_series(1, %s)",
            [table, len(rows)],
        )
        for row, (row_id,) in zip(rows, cursor.fetchall(), strict=True):
            row.pk, row._state.adding = row_id, False
        with cursor.copy(f"COPY {table} ({', '.join(names)}) FROM STDIN") as copy:
            for row in rows:
                values = [getattr(row, name) for name in names]
                for index, field in sealed:
                    values[index] = field.get_prep_value(values[index])
                copy.write_row(values)
