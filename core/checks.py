"""What a check reports, and the queries that most checks are built from."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import (
    BigIntegerField,
    BooleanField,
    Exists,
    F,
    Func,
    QuerySet,
    TextField,
    Value,
)
from django.db.models.functions import Concat, Replace

MAX_FINDINGS_PER_CHECK = 100
MONEY_COLUMN_SUFFIXES = ("amount", "balance", "total")  # such columns hold minor units


@dataclass(frozen=True, slots=True)
class Discrepancy:
    """One finding. `what` names the faulty column or rule. `id` is None if it is not of one row."""

    table: str
    id: int | None
    what: str
    expected: Any
    found: Any


Discrepancies = Iterator[Discrepancy]


Check = Callable[[Any], Discrepancies]  # takes a tenant
CHECKS: list[Check] = []


def check(function: Check) -> Check:
    """Have `reconcile` run a function of an app's `checks.py`. Its name labels its findings."""
    CHECKS.append(function)
    return function


class IsDistinctFrom(Func):
    """Unlike `<>`, this is true when one side alone is null."""

    template = "(%(expressions)s)"
    arg_joiner = " IS DISTINCT FROM "
    output_field = BooleanField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, arg_joiner=" IS NOT ", **context)


def mismatches(rows: QuerySet[Any], **expected: Any) -> Discrepancies:
    """Where a column of `rows`, or of a row that they point to, is not its expected value."""
    pairs = [(_expression(value), F(path)) for path, value in expected.items()]
    wrong = rows.filter(reduce(or_, (IsDistinctFrom(*pair) for pair in pairs)))
    shown = wrong.values_list("id", *(side for pair in pairs for side in pair))
    for row_id, *values in _first_by_id(shown):
        for path, wanted, found in zip(expected, values[::2], values[1::2], strict=True):
            if wanted != found:
                yield Discrepancy(_table(rows), row_id, path.replace("__", "."), wanted, found)


def missing(rows: QuerySet[Any], what: str, counterpart: QuerySet[Any]) -> Discrepancies:
    """Those of `rows` for which `counterpart`, which refers to them by `OuterRef`, is empty."""
    return report_each(rows.filter(~Exists(counterpart)), what, "one", "none")


def report_each(rows: QuerySet[Any], what: str, expected: str, found: str) -> Discrepancies:
    for (row_id,) in _first_by_id(rows.values_list("id")):
        yield Discrepancy(_table(rows), row_id, what, expected, found)


def with_leg(key: Any, leg: str) -> Func:
    return Concat(key, Value(f":{leg}"), output_field=TextField())


def without_leg(key: Any, leg: str) -> Func:
    return Replace(key, Value(f":{leg}"), output_field=TextField())


def _expression(value: Any) -> Any:
    if value is None:
        return Value(None, BigIntegerField())
    return value if hasattr(value, "resolve_expression") else Value(value)


def _first_by_id(rows: QuerySet[Any, Any]) -> list[Any]:
    # "+ 0", or the planner expects an early match, and walks the table with a look-up for each row.
    return list(rows.order_by(F("id") + 0)[:MAX_FINDINGS_PER_CHECK])


def _table(rows: QuerySet[Any]) -> str:
    return str(rows.model._meta.db_table)
