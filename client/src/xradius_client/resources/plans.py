"""Plans, their activations and the invoices for them."""

from collections.abc import Iterator
from typing import Literal, TypedDict, Unpack

from ..models import Activation, Invoice, Plan, RefundResult
from ..wire import Amount
from .base import Collection, Dated, Key, M


class PlanFields(TypedDict, total=False):
    name: str
    price: Amount
    duration: int
    duration_unit: Literal["hours", "days", "months"]
    quota_bytes: int | None
    download_kbps: int | None
    upload_kbps: int | None
    devices: int
    retired: bool


class Plans(Collection[Plan]):
    _path = "/api/v1/plans"
    _model = Plan

    def create(self, **fields: Unpack[PlanFields]) -> Plan:
        return self._transport.write(Plan, "POST", self._path, fields)

    def update(self, id: int, **fields: Unpack[PlanFields]) -> Plan:
        return self._transport.write(Plan, "PATCH", self._url(id), fields)


class History(Collection[M]):
    def list(self, *, user_id: int | None = None, **dated: Unpack[Dated]) -> Iterator[M]:
        return self._transport.pages(self._model, self._path, user_id=user_id, **dated)


class Activations(History[Activation]):
    _path = "/api/v1/activations"
    _model = Activation

    def refund(self, id: int, *, request_id: Key, note: str | None = None) -> RefundResult:
        """Undo a subscriber's latest activation, and pay back whoever paid."""
        return self._post(RefundResult, self._url(id, "refund"), request_id, note=note)


class Invoices(History[Invoice]):
    _path = "/api/v1/invoices"
    _model = Invoice
