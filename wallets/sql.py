"""The ledger's three statements, by hand because building them was most of a deposit's time.

Both databases accept them as they are, but for the row lock: SQLite's writers already take turns.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

from django.db import connection

from wallets.models import Line

ROWS_AT_ONCE = 1000  # keeps a statement within SQLite's 32,766 parameters

_COLUMNS = [f.attname for f in Line._meta.fields if f.name not in ("id", "created_at")]
_values_of = attrgetter(*_COLUMNS)


def _marks(count: int) -> str:
    return ", ".join(["%s"] * count) or "NULL"


def _rows(count: int, width: int) -> str:
    return ", ".join([f"({_marks(width)})"] * count)


def select_for_update(
    tenant_id: int, subscriber_ids: Collection[int], manager_ids: Collection[int]
) -> list[tuple[Any, ...]]:
    # NO KEY, or the foreign keys that are checked at commit would deadlock with the lock.
    lock = "FOR NO KEY UPDATE OF w" if connection.vendor == "postgresql" else ""
    with connection.cursor() as cursor:
        cursor.execute(
            f"""SELECT w.id, w.balance, w.manager_id, w.subscriber_id, s.manager_id, s.enabled
            FROM wallets w LEFT JOIN subscribers s ON s.id = w.subscriber_id
            WHERE w.tenant_id + 0 = %s AND (w.subscriber_id IN ({_marks(len(subscriber_ids))})
                OR w.manager_id IN ({_marks(len(manager_ids))}))
            ORDER BY w.id + 0 {lock}""",  # "+ 0" keeps the planner from walking the whole tenant
            [tenant_id, *subscriber_ids, *manager_ids],
        )
        return list(cursor.fetchall())


def insert_lines(lines: Sequence[Line]) -> None:
    as_stored = connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        for start in range(0, len(lines), ROWS_AT_ONCE):
            some = lines[start : start + ROWS_AT_ONCE]
            cursor.execute(
                f"INSERT INTO manager_journal ({', '.join(_COLUMNS)}, created_at) "
                f"VALUES {_rows(len(some), len(_COLUMNS) + 1)} RETURNING request_id, id",
                [v for line in some for v in (*_values_of(line), as_stored(line.created_at))],
            )
            ids = dict(cursor.fetchall())
            for line in some:
                line.id = ids[line.request_id]
                line._state.adding = False


def set_balances(balances: Mapping[int, int | None]) -> None:
    pairs = list(balances.items())
    with connection.cursor() as cursor:
        for start in range(0, len(pairs), ROWS_AT_ONCE):
            some = pairs[start : start + ROWS_AT_ONCE]
            cursor.execute(
                f"UPDATE wallets SET balance = v.column2 FROM (VALUES {_rows(len(some), 2)}) AS v "
                "WHERE wallets.id = v.column1",
                list(chain.from_iterable(some)),
            )
