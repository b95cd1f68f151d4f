"""Triggers that make the database itself refuse to change an append-only table.

They are removed before `migrate` and installed after it, in its transaction. A data migration may
have to fill a new column, and SQLite drops a table's triggers whenever a migration rebuilds it.
"""

from django.apps import apps
from django.db import connection

_POSTGRESQL_FUNCTION = """
    CREATE OR REPLACE FUNCTION xradius_refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        RAISE EXCEPTION '% is append-only', TG_TABLE_NAME USING ERRCODE = 'restrict_violation';
    END $$
"""


def expected() -> dict[str, tuple[str, str]]:
    """The table and the refused statement of each trigger, by its name."""
    tables = {m._meta.db_table for m in apps.get_models() if getattr(m, "append_only", False)}
    statements = ["UPDATE", "DELETE"] + (["TRUNCATE"] if connection.vendor == "postgresql" else [])
    return {
        f"{table}_no_{statement.lower()}": (table, statement)
        for table in sorted(tables & set(connection.introspection.table_names()))
        for statement in statements
    }


def missing() -> dict[str, tuple[str, str]]:
    """The expected triggers that are absent or switched off."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT tgname FROM pg_trigger WHERE tgenabled IN ('O', 'A')")
        else:
            cursor.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")
        installed = {name for (name,) in cursor.fetchall()}
    return {name: trigger for name, trigger in expected().items() if name not in installed}


def install() -> None:
    with connection.cursor() as cursor:
        for name, (table, statement) in missing().items():
            if connection.vendor == "postgresql":
                scope = "STATEMENT" if statement == "TRUNCATE" else "ROW"
                cursor.execute(_POSTGRESQL_FUNCTION)
                cursor.execute(
                    f"CREATE OR REPLACE TRIGGER {name} BEFORE {statement} ON {table} "
                    f"FOR EACH {scope} EXECUTE FUNCTION xradius_refuse_change()"
                )
            else:
                cursor.execute(
                    f"CREATE TRIGGER {name} BEFORE {statement} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
                )


def remove() -> None:
    with connection.cursor() as cursor:
        for name, (table, _statement) in expected().items():
            on_table = f" ON {table}" if connection.vendor == "postgresql" else ""
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}{on_table}")
