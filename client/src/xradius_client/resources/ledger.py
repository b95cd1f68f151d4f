"""The journal, and deposits in bulk."""

from collections.abc import Iterable, Iterator
from datetime import date
from typing import Required, TypedDict, Unpack

from ..errors import ApiError, error_for
from ..models import BulkAnswer, JournalLine, MoneyResult, Page, PaymentMoveResult
from ..wire import Amount, normalize_amounts, without_none
from .base import Collection, DateFilters, Key, Resource


class Deposit(TypedDict, total=False):
    user_id: Required[int]
    amount: Required[Amount]
    request_id: Required[str]
    method: str | None
    reference: str | None
    corrects: int | None
    paid_at: date | None
    note: str | None


class Journal(Collection[JournalLine]):
    _path = "/api/v1/journal"
    _model = JournalLine

    def list(
        self,
        *,
        user_id: int | None = None,
        manager_id: int | None = None,
        kind: str | None = None,
        **date_filters: Unpack[DateFilters],
    ) -> Iterator[JournalLine]:
        return self._transport.pages(
            JournalLine,
            self._path,
            user_id=user_id,
            manager_id=manager_id,
            kind=kind,
            **date_filters,
        )

    def reverse(
        self,
        id: int,
        *,
        request_id: Key,
        allow_debt: bool | None = None,
        mistake: bool | None = None,
        drawer_manager_id: int | None = None,
        note: str | None = None,
    ) -> MoneyResult:
        """Move a line's money back, once, as a new line. With `allow_debt`, even if it is spent."""
        return self._post_keyed(
            MoneyResult,
            self._url(id, "reversal"),
            request_id,
            allow_debt=allow_debt,
            mistake=mistake,
            drawer_manager_id=drawer_manager_id,
            note=note,
        )

    def correct(
        self,
        id: int,
        amount: Amount,
        *,
        request_id: Key,
        user_id: int | None = None,
        manager_id: int | None = None,
        allow_debt: bool | None = None,
        note: str | None = None,
    ) -> MoneyResult:
        """Reverse a mistyped deposit and book the right amount to the right wallet, in one step."""
        return self._post_keyed(
            MoneyResult,
            self._url(id, "correction"),
            request_id,
            amount=amount,
            user_id=user_id,
            manager_id=manager_id,
            allow_debt=allow_debt,
            note=note,
        )

    def move(
        self,
        id: int,
        user_id: int,
        *,
        request_id: Key,
        allow_debt: bool | None = None,
        expected_refund: Amount | None = None,
        note: str | None = None,
    ) -> PaymentMoveResult:
        """Move a payment to the right subscriber, and refund the plans that it bought."""
        return self._post_keyed(
            PaymentMoveResult,
            self._url(id, "move"),
            request_id,
            user_id=user_id,
            allow_debt=allow_debt,
            expected_refund=expected_refund,
            note=note,
        )


class Deposits(Resource):
    _path = "/api/v1/deposits"

    def create(self, deposits: Iterable[Deposit]) -> list[MoneyResult | ApiError]:
        """Make up to 1000 deposits in one call, each under its own key.

        Gives, in order, each one's result or the error that it would have raised alone.
        """
        fields = {"deposits": [normalize_amounts(without_none(**deposit)) for deposit in deposits]}
        page = self._transport.write(Page[BulkAnswer], "POST", self._path, fields)
        return [
            MoneyResult.model_validate(answer.body)
            if answer.status == 200
            else error_for(answer.status, answer.body)
            for answer in page.results
        ]
