"""Keeps PostgreSQL's planner informed of how large the tables are.

By itself it looks once a minute. Until then, a table that was nearly empty is read from end to end
by every query, which makes a new installation's first busy minute slower with each request.
"""

from collections.abc import Iterable

from django.db import connection, models

from core.sql import run

_OUTGROWN = """
    SELECT relname FROM pg_class
    WHERE relname IN (%s) AND relkind = 'r' AND pg_table_is_visible(oid)
    AND pg_has_role(relowner, 'USAGE')
    AND pg_relation_size(oid) > (4 * CAST(relpages AS BIGINT) + 4) * 8192
"""


def analyse(tables: Iterable[type[models.Model]]) -> None:
    """Refresh the planner's statistics now, as after a bulk load."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in tables)}")


def analyse_outgrown(tables: Iterable[type[models.Model]]) -> None:
    """Analyse those of `tables` that are over four times as large as the planner last saw them."""
    if connection.vendor == "postgresql":
        by_name = {model._meta.db_table: model for model in tables}
        for (name,) in run(_OUTGROWN, list(by_name)):
            analyse([by_name[name]])
