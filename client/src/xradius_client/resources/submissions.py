"""`/v1`: submissions, the credits that pay for them, and their rates."""

from collections.abc import Iterator
from datetime import date
from typing import Any, Literal, Unpack

from ..models import Balance, Cancellation, Purchase, RateCard, Submission
from ..wire import Amount, without_none
from .base import Key, Paging, Resource


class Submissions(Resource):
    _path = "/v1/submissions"
    _key_field = "idempotencyKey"

    def create(
        self,
        type: str,
        payload: dict[str, Any],
        *,
        idempotency_key: Key,
        expected_price: Amount | None = None,
    ) -> Submission:
        """Order a job, and pay its rate from your own credits."""
        return self._post_keyed(
            Submission,
            self._path,
            idempotency_key,
            type=type,
            payload=payload,
            expectedPrice=expected_price,
        )

    def get(self, id: str) -> Submission:
        return self._transport.read(Submission, self._url(id))

    def list(self, *, status: str | None = None, **paging: Unpack[Paging]) -> Iterator[Submission]:
        return self._transport.pages(Submission, self._path, status=status, **paging)

    def cancel(self, id: str) -> Cancellation:
        """Cancel and refund a queued job. Every call gives the same receipt, so it is retried."""
        return self._transport.read(Cancellation, self._url(id, "cancel"), post={})

    def finish(
        self, id: str, status: Literal["submitted", "failed"], result: dict[str, Any] | None = None
    ) -> Submission:
        """End a job, as the owner or a cashier. A failed one is refunded."""
        fields = without_none(status=status, result=result)
        return self._transport.write(Submission, "POST", self._url(id, "result"), fields)


class Credits(Resource):
    _path = "/v1/credits"
    _key_field = "idempotencyKey"

    def balance(self) -> Balance:
        return self._transport.read(Balance, self._url("balance"))

    def purchase(self, amount: Amount, *, idempotency_key: Key) -> Purchase:
        """Ask to buy credits. They arrive with its payment, or when an owner confirms it."""
        return self._post_keyed(
            Purchase, self._url("purchase-intent"), idempotency_key, amount=amount
        )

    def get_purchase(self, intent_id: str) -> Purchase:
        return self._transport.read(Purchase, self._url("purchase-intent", intent_id))

    def purchases(
        self, *, status: str | None = None, **paging: Unpack[Paging]
    ) -> Iterator[Purchase]:
        path = self._url("purchase-intent")
        return self._transport.pages(Purchase, path, status=status, **paging)

    def confirm(
        self,
        intent_id: str,
        *,
        method: str | None = None,
        reference: str | None = None,
        paid_at: date | None = None,
    ) -> Purchase:
        """As the owner, say that the money for a purchase has come."""
        path = self._url("purchase-intent", intent_id, "confirm")
        fields = without_none(method=method, reference=reference, paidAt=paid_at)
        return self._transport.write(Purchase, "POST", path, fields)

    def cancel_purchase(self, intent_id: str) -> Purchase:
        """Close a pending purchase that will not be paid. Like any cancel, it is retried."""
        return self._transport.read(Purchase, self._url("purchase-intent", intent_id, "cancel"), {})


class Rates(Resource):
    _path = "/v1/rate-card"

    def get(self) -> RateCard:
        return self._transport.read(RateCard, self._path)

    def set(self, type: str, price: Amount) -> RateCard:
        return self._transport.write(RateCard, "PUT", self._url(type), {"price": price})

    def remove(self, type: str) -> None:
        self._transport.send("DELETE", self._url(type))
