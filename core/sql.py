"""Queries for the busiest paths, where building one would take longer than answering it.

`@compiled` has the ORM build a query once. `run` takes SQL that was written by hand.
"""

from collections.abc import Callable, Collection
from datetime import datetime
from functools import cache, lru_cache, wraps
from itertools import count
from typing import Any, TypeVar, TypeVarTuple, cast

from django.db import connections
from django.db.models import Model, QuerySet, Value
from django.db.models.query import get_related_populators

M = TypeVar("M", bound=Model)
R = TypeVar("R")
Arguments = TypeVarTuple("Arguments")
SqlRow = tuple[Any, ...]

MAX_PREPARED_LIST_LENGTH = 32  # longer lists come in too many lengths to be worth preparing
_LIST_TYPES: tuple[type, ...] = (list, set, tuple, frozenset, type({}.keys()))


def run(statement: str, *parameters: Any) -> list[SqlRow]:
    """The statement's rows. A list or set fills its `%s` with all its values, as for `IN (%s)`."""
    database: Any = connections["default"]
    values: list[Any] = []
    lengths = []
    for parameter in parameters:
        some = _padded(parameter) if type(parameter) in _LIST_TYPES else [parameter]
        values += some
        lengths.append(len(some))
    is_worth_preparing = max(lengths, default=0) <= MAX_PREPARED_LIST_LENGTH
    text = (_expand_placeholders_cached if is_worth_preparing else _expand_placeholders)(
        statement, tuple(lengths), database.vendor
    )
    if database.vendor == "postgresql":
        return cast(list[SqlRow], database.run_bound(text, values, prepare=is_worth_preparing))
    as_stored = database.ops.adapt_datetimefield_value
    values = [as_stored(value) if isinstance(value, datetime) else value for value in values]
    with database.cursor() as cursor:
        return cast(list[SqlRow], cursor.execute(text, values).fetchall())


def _padded(values: Collection[Any]) -> list[Any]:
    """A short list repeats its last value up to a power of two, so that it has few lengths."""
    listed = list(values)
    if 2 < len(listed) < MAX_PREPARED_LIST_LENGTH:
        listed += listed[-1:] * (2 ** (len(listed) - 1).bit_length() - len(listed))
    return listed


def _expand_placeholders(statement: str, lengths: tuple[int, ...], vendor: str) -> str:
    if vendor == "sqlite":
        return statement.replace("%%", "%%%%") % tuple(
            ", ".join(["%s"] * length) or "NULL" for length in lengths
        )
    numbers = count(1)
    return statement % tuple(
        ", ".join(f"${next(numbers)}" for _ in range(length)) or "NULL" for length in lengths
    )


_expand_placeholders_cached = lru_cache(maxsize=512)(_expand_placeholders)


def compiled(
    build: Callable[[*Arguments], QuerySet[Any, R]],
) -> Callable[[*Arguments], list[R]]:
    """Decorate a function that returns a query of models, or of `values_list` tuples.

    It then returns the rows, and its body runs only once. So the body may use its arguments only as
    values in `filter()`, and must not read the clock. They go to the database as they are, or a row
    as its id. One for `__in` is a list or a set, and if all such are empty, there are no rows.
    """
    queries: dict[str, _CompiledQuery] = {}

    @wraps(build)
    def fetch(*arguments: *Arguments) -> list[R]:
        given: tuple[Any, ...] = arguments
        lists = [argument for argument in given if type(argument) in _LIST_TYPES]
        if lists and not any(lists):
            return []
        vendor = connections["default"].vendor
        if vendor not in queries:
            placeholders: Any = [_Argument(place, value) for place, value in enumerate(given)]
            queries[vendor] = _CompiledQuery(build(*placeholders))
        return queries[vendor].fetch([a.pk if isinstance(a, Model) else a for a in given])

    return fetch


class _Argument(Value):
    """Stands for an argument while the ORM builds the query."""

    def __init__(self, place: int, example: Any) -> None:
        super().__init__(example if isinstance(example, datetime | int | str) else None)
        self.place, self.id = place, self

    def as_sql(self, *_context: Any) -> Any:
        return "(%s)", [self]


class _CompiledQuery:
    """Makes rows as `QuerySet` does, through parts of Django's compiler that are not public."""

    def __init__(self, rows: QuerySet[Any, Any]) -> None:
        compiler: Any = rows.query.get_compiler("default")
        self.statement, self.parameters = compiler.as_sql()
        columns = [column for column, _sql, _alias in compiler.select]
        self.converters = compiler.get_converters(columns)
        self.convert, self.model = compiler.apply_converters, None
        if rows.query.default_cols:
            places = compiler.klass_info["select_fields"]
            self.model, self.own = rows.model, slice(places[0], places[-1] + 1)
            self.names = [column.target.attname for column in columns[self.own]]
            self.related = get_related_populators(compiler.klass_info, compiler.select, "default")  # type: ignore[call-arg]
            self.annotations = compiler.annotation_col_map

    def fetch(self, arguments: list[Any]) -> list[Any]:
        values = [arguments[p.place] if type(p) is _Argument else p for p in self.parameters]
        rows = run(self.statement, *values)
        if rows and self.converters:
            rows = list(map(tuple, self.convert(rows, self.converters)))
        if self.model is None:
            return rows
        found = [self.model.from_db("default", self.names, row[self.own]) for row in rows]
        for row, instance in zip(rows, found, strict=True):
            for related in self.related:
                related.populate(row, instance)
            for name, place in self.annotations.items():
                setattr(instance, name, row[place])
        return found


def rows_where_in(
    table: type[M], column: str, values: Collection[int | str], *, tenant_id: int
) -> list[M]:
    """A tenant's rows that have any of `values` in `column`."""
    return cast(list[M], _where_in(table, column)(tenant_id, values))


@cache
def _where_in(table: type[Model], column: str) -> Callable[[int, Any], list[Any]]:
    @compiled
    def rows(tenant_id: int, values: Any) -> QuerySet[Any]:
        return table._base_manager.filter(tenant_id=tenant_id, **{f"{column}__in": values})

    return rows
