"""Sabotage: commit each journal line apart from the change of balance that it records."""

from collections.abc import Callable
from typing import Any

from django.db.backends.signals import connection_created


def split(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    if sql.startswith("UPDATE wallets"):
        context["connection"].connection.commit()
    return execute(sql, params, many, context)


def sabotage(connection: Any, **_: object) -> None:
    connection.execute_wrappers = [split]


connection_created.connect(sabotage)
