"""The ledger's three statements, by hand because building them was most of a deposit's time.

Both databases accept them as they are, but for the row lock: SQLite's writers already take turns.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from django.db import connection

from core.db import run
from wallets.models import Line

T = TypeVar("T")

ROWS_AT_ONCE = 1000  # keeps a statement within SQLite's 32,766 parameters

_COLUMNS = [f.attname for f in Line._meta.fields if f.name not in ("id", "created_at")]
_values_of = attrgetter(*_COLUMNS)
_INSERT = f"INSERT INTO manager_journal ({', '.join(_COLUMNS)}, created_at)"
_ROW = f"({'%s, ' * len(_COLUMNS)}%s)"


def _marks(count: int) -> str:
    return ", ".join(["%s"] * count) or "NULL"


def _in_parts(rows: Sequence[T]) -> list[Sequence[T]]:
    return [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)]


def select_for_update(
    tenant_id: int, subscriber_ids: Collection[int], manager_ids: Collection[int]
) -> list[tuple[Any, ...]]:
    # NO KEY, or the foreign keys that are checked at commit would deadlock with the lock.
    lock = "FOR NO KEY UPDATE OF w" if connection.vendor == "postgresql" else ""
    # Each "+ 0" keeps the planner from walking an index of all the tenant's wallets.
    locked = run(
        f"""SELECT w.id, w.balance, w.manager_id, w.subscriber_id, s.manager_id, s.enabled
        FROM wallets w LEFT JOIN subscribers s ON s.id = w.subscriber_id
        WHERE w.tenant_id + 0 = %s AND (w.subscriber_id IN ({_marks(len(subscriber_ids))})
            OR w.manager_id IN ({_marks(len(manager_ids))}))
        ORDER BY w.id + 0 {lock}""",
        [tenant_id, *subscriber_ids, *manager_ids],
    )
    return list(locked.fetchall())


def insert_lines(lines: Sequence[Line]) -> None:
    as_stored = connection.ops.adapt_datetimefield_value
    for part in _in_parts(lines):
        rows = ", ".join([_ROW] * len(part))
        values = [v for line in part for v in (*_values_of(line), as_stored(line.created_at))]
        ids = dict(run(f"{_INSERT} VALUES {rows} RETURNING request_id, id", values).fetchall())
        for line in part:
            line.id = ids[line.request_id]
            line._state.adding = False


def set_balances(balances: Mapping[int, int | None]) -> None:
    for part in _in_parts(list(balances.items())):
        rows = ", ".join(["(CAST(%s AS BIGINT), CAST(%s AS BIGINT))"] * len(part))
        run(
            f"UPDATE wallets SET balance = v.column2 FROM (VALUES {rows}) AS v "
            "WHERE wallets.id = v.column1",
            list(chain.from_iterable(part)),
        )
