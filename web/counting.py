"""Counts a query's rows only up to a limit, so that counting takes no longer as a table grows."""

from typing import Any

from django.db.models import QuerySet


def count_up_to(rows: QuerySet[Any], limit: int) -> int:
    """How many rows there are, or `limit + 1` if there are more than `limit`."""
    return rows.order_by().values("pk")[: limit + 1].count()
