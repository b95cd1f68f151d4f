"""Sabotage: commit each journal line apart from the change of balance that it records."""

import sys
from typing import Any

from django.db import connection
from django.db.backends.signals import connection_created


def split(lines: Any, wallets: Any, *columns: str) -> None:
    rows = sys.modules["core.rows"]
    rows.insert_new(lines)
    connection.connection.commit()
    rows.update_rows(wallets, *columns)


def sabotage(**_: object) -> None:
    from wallets import sql  # which cannot be imported before Django is set up

    sql.insert_and_update = split  # type: ignore[assignment,attr-defined]


connection_created.connect(sabotage)
