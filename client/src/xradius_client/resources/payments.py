"""Payments that a provider reported, and the list of methods."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Unpack

from ..models import (
    MethodChangeResult,
    Payment,
    PaymentEntry,
    PaymentEntryResult,
    PaymentMethod,
    PaymentResult,
)
from ..wire import Amount, without_none
from .base import Collection, DateFilters, Key, Paging


class Payments(Collection[Payment]):
    _path = "/api/v1/payments"
    _model = Payment

    def list(
        self,
        *,
        status: str | None = None,
        method: str | None = None,
        user_id: int | None = None,
        search: str | None = None,
        **date_filters: Unpack[DateFilters],
    ) -> Iterator[Payment]:
        return self._transport.pages(
            Payment,
            self._path,
            status=status,
            method=method,
            user_id=user_id,
            search=search,
            **date_filters,
        )

    def entries(self, id: int, **paging: Unpack[Paging]) -> Iterator[PaymentEntry]:
        """What was done with a payment after it was recorded."""
        return self._transport.pages(PaymentEntry, self._url(id, "entries"), **paging)

    def record(
        self,
        method: str,
        reference: str,
        amount: Amount,
        *,
        request_id: Key,
        account: str | None = None,
        phone: str | None = None,
        payer_name: str | None = None,
        paid_at: date | None = None,
        note: str | None = None,
    ) -> PaymentResult:
        """Report a payment. One whose account names nobody is kept, as `unassigned`."""
        return self._post_keyed(
            PaymentResult,
            self._path,
            request_id,
            method=method,
            reference=reference,
            amount=amount,
            account=account,
            phone=phone,
            payer_name=payer_name,
            paid_at=paid_at,
            note=note,
        )

    def assign(
        self,
        id: int,
        *,
        request_id: Key,
        user_id: int | None = None,
        manager_id: int | None = None,
        journal_id: int | None = None,
        expected_amount: Amount | None = None,
        note: str | None = None,
    ) -> PaymentEntryResult:
        """Give an unassigned payment to a wallet, or say which typed line it is."""
        return self._post_keyed(
            PaymentEntryResult,
            self._url(id, "assign"),
            request_id,
            user_id=user_id,
            manager_id=manager_id,
            journal_id=journal_id,
            expected_amount=expected_amount,
            note=note,
        )

    def return_(
        self, id: int, amount: Amount | None = None, *, request_id: Key, note: str | None = None
    ) -> PaymentEntryResult:
        """Record that `amount`, by default all that remains, went back to the payer."""
        path = self._url(id, "return")
        return self._post_keyed(PaymentEntryResult, path, request_id, amount=amount, note=note)

    def undo_return(
        self, entry_id: int, *, request_id: Key, note: str | None = None
    ) -> PaymentEntryResult:
        """The refund failed, or the dispute was won. `entry_id` is in the return's answer."""
        path = f"/api/v1/payment-entries/{int(entry_id)}/undo"
        return self._post_keyed(PaymentEntryResult, path, request_id, note=note)

    def void(self, id: int, *, request_id: Key, note: str | None = None) -> PaymentEntryResult:
        """Cancel an unassigned payment that was never separate money."""
        return self._post_keyed(PaymentEntryResult, self._url(id, "void"), request_id, note=note)

    def change_method(
        self, payment_ids: Iterable[int], method: str, *, request_id: Key, note: str | None = None
    ) -> MethodChangeResult:
        """Move up to 1000 payments that statements brought to the right method."""
        path = f"{self._path}/method-changes"
        return self._post_keyed(
            MethodChangeResult,
            path,
            request_id,
            payment_ids=[*payment_ids],
            method=method,
            note=note,
        )


class PaymentMethods(Collection[PaymentMethod]):
    _path = "/api/v1/payment-methods"
    _model = PaymentMethod

    def create(self, name: str, *, retired: bool | None = None) -> PaymentMethod:
        fields = without_none(name=name, retired=retired)
        return self._transport.write(PaymentMethod, "POST", self._path, fields)

    def update(
        self, id: int, *, name: str | None = None, retired: bool | None = None
    ) -> PaymentMethod:
        fields = without_none(name=name, retired=retired)
        return self._transport.write(PaymentMethod, "PATCH", self._url(id), fields)
