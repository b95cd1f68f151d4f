"""Statements, their layouts, and the rows that wait for review."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict, Unpack

from ..models import RowDismissals, RowResult, StatementLayout, StatementReport, StatementRow
from ..wire import Amount, without_none
from .base import Collection, Key, Paging, Resource


class ReadingOptions(TypedDict, total=False):
    """How to read the file. A saved layout fills in what is left out."""

    columns: Mapping[str, str]  # such as {"direction": "D/K"}
    ignored: Sequence[str]
    meanings: Mapping[str, Mapping[str, str]]  # such as {"direction": {"K": "in"}}
    unit: Literal["whole", "hundredths", "thousandths"]
    date_order: Literal["dmy", "mdy"]
    decimal_mark: Literal[".", ","]
    encoding: str
    sheet: str
    month_language: str  # such as "pl"
    skipped: Sequence[str]  # words that begin a cell of a row that is no transaction
    undated: Literal["above", "skip"]


def _body(file: bytes, **fields: Any) -> dict[str, Any]:
    return without_none(file=base64.b64encode(file).decode(), **fields)


class StatementLayouts(Collection[StatementLayout]):
    _path = "/api/v1/statement-layouts"
    _model = StatementLayout

    def save(self, file: bytes, name: str, **reading: Unpack[ReadingOptions]) -> StatementLayout:
        """Have every file with this one's headers read in this way."""
        body = _body(file, name=name, **reading)
        return self._transport.write(StatementLayout, "POST", self._path, body)

    def delete(self, id: int) -> None:
        self._transport.send("DELETE", self._url(id))


class StatementRows(Collection[StatementRow]):
    _path = "/api/v1/statement-rows"
    _model = StatementRow

    def list(
        self, *, status: str | None = None, **paging: Unpack[Paging]
    ) -> Iterator[StatementRow]:
        return self._transport.pages(StatementRow, self._path, status=status, **paging)

    def assign(
        self,
        id: int,
        *,
        request_id: Key,
        user_id: int | None = None,
        manager_id: int | None = None,
        amount: Amount | None = None,
        note: str | None = None,
    ) -> RowResult:
        """Record the row as a payment. Give `amount` only if the row's own is in doubt."""
        fields = {"user_id": user_id, "manager_id": manager_id, "amount": amount, "note": note}
        return self._post_keyed(RowResult, self._url(id, "assign"), request_id, **fields)

    def link(
        self, id: int, journal_id: int, *, request_id: Key, note: str | None = None
    ) -> RowResult:
        """Say that a journal line is this row, so that its money is counted once."""
        path = self._url(id, "link")
        return self._post_keyed(RowResult, path, request_id, journal_id=journal_id, note=note)

    def dismiss(self, id: int, *, request_id: Key, note: str | None = None) -> RowResult:
        return self._post_keyed(RowResult, self._url(id, "dismiss"), request_id, note=note)

    def dismiss_many(self, row_ids: Sequence[int], *, note: str | None = None) -> RowDismissals:
        """Dismiss those of these rows that still wait. It is safe to repeat."""
        body = without_none(row_ids=[*row_ids], note=note)
        return self._transport.write(RowDismissals, "POST", self._url("dismiss"), body)


class Statements(Resource):
    _path = "/api/v1/statements"

    def check(
        self,
        file: bytes,
        *,
        method: str | None = None,
        first_day: date | None = None,
        last_day: date | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> StatementReport:
        """Compare a statement file with the books. Nothing changes."""
        body = _body(file, method=method, first_day=first_day, last_day=last_day, **reading)
        return self._transport.read(StatementReport, self._url("check"), post=body)

    def apply(
        self,
        file: bytes,
        *,
        method: str | None = None,
        first_day: date | None = None,
        last_day: date | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> StatementReport:
        """Record what the books lack. Each reference is its own key, so it is safe to repeat."""
        body = _body(file, method=method, first_day=first_day, last_day=last_day, **reading)
        return self._transport.write(StatementReport, "POST", self._url("apply"), body)
