"""The calls about a subscriber's plan."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Literal, TypedDict, Unpack

from ..models import (
    ChargeResult,
    CommitResult,
    Connection,
    ExpiringSubscription,
    ExtensionResult,
    FavourResult,
    PaidOffline,
    Quote,
    Subscription,
)
from ..wire import Amount, without_none
from .base import Key, Paging, Resource
from .plans import Unit


class ExpectedTerms(TypedDict, total=False):
    expected_price: Amount
    expected_expires_at: datetime | None  # None means "has never been activated"
    expected_credit: Amount


class RenewalFields(TypedDict, total=False):
    auto_renew: bool
    renewal_plan_id: int | None


class UserSubscriptions(Resource):
    def activate(
        self,
        id: int,
        plan_id: int,
        *,
        request_id: Key,
        pay_with: Literal["wallet", "manager", "card"] = "wallet",
        card_code: str | None = None,
        top_up: Amount | None = None,
        method: str | None = None,
        reference: str | None = None,
        corrects: int | None = None,
        paid_at: date | None = None,
        replace_plan: bool = False,
        credit_unused: bool = False,
        note: str | None = None,
        **expected: Unpack[ExpectedTerms],
    ) -> CommitResult:
        """Sell a plan. With `expected_…`, refuse if the offer is no longer the one you showed.

        A `top_up` is deposited first, by `method`. Both happen, or neither.
        """
        fields = without_none(
            plan_id=plan_id,
            pay_with=pay_with,
            card_code=card_code,
            top_up=top_up,
            method=method,
            reference=reference,
            corrects=corrects,
            paid_at=paid_at,
            replace_plan=replace_plan,
            credit_unused=credit_unused or None,  # left out, so a stored intent's body is the same
            note=note,
        )
        return self._send_keyed(
            CommitResult, self._url(id, "activation"), request_id, fields | expected
        )

    def subscription(self, id: int) -> Subscription:
        return self._transport.read(Subscription, self._url(id, "subscription"))

    def set_auto_renew(self, id: int, auto_renew: bool) -> Subscription:
        """Have the server renew the plan from the subscriber's wallet, or stop it."""
        return self.set_renewal(id, auto_renew=auto_renew)

    def set_renewal(self, id: int, **fields: Unpack[RenewalFields]) -> Subscription:
        """Choose what automatic renewal buys. Another plan takes over at the expiry."""
        return self._transport.write(Subscription, "PATCH", self._url(id, "subscription"), fields)

    def quote(self, id: int, plan_id: int) -> Quote:
        """What buying a plan now would cost and give."""
        return self._transport.read(Quote, f"{self._url(id, 'quote')}?plan_id={plan_id:d}")

    def connection(self, id: int) -> Connection:
        """Whether they can connect, why not, and what they must pay."""
        return self._transport.read(Connection, self._url(id, "connection"))

    def paid_offline(self, **paging: Unpack[Paging]) -> Iterator[PaidOffline]:
        """Those who are refused, although money has come or their wallet covers renewal."""
        return self._transport.pages(PaidOffline, "/api/v1/subscriptions/paid-offline", **paging)

    def expiring(
        self, *, days: int | None = None, **paging: Unpack[Paging]
    ) -> Iterator[ExpiringSubscription]:
        """Those whose plan ends within `days` (7 by default) or, if negative, has just ended."""
        path = "/api/v1/subscriptions/expiring"
        return self._transport.pages(ExpiringSubscription, path, days=days, **paging)

    def extend(
        self,
        id: int,
        *,
        request_id: Key,
        duration: int | None = None,
        duration_unit: Unit | None = None,
        quota_bytes: int | None = None,
        note: str | None = None,
    ) -> ExtensionResult:
        """Give time, data or both, on the subscriber's latest plan."""
        return self._post_keyed(
            ExtensionResult,
            self._url(id, "extension"),
            request_id,
            duration=duration,
            duration_unit=duration_unit,
            quota_bytes=quota_bytes,
            note=note,
        )

    def pause(
        self, id: int, until: datetime | None = None, *, request_id: Key, note: str | None = None
    ) -> FavourResult:
        """Stop the running plan's clock until an instant or, with none, for a year."""
        path = self._url(id, "pause")
        return self._post_keyed(FavourResult, path, request_id, until=until, note=note)

    def unpause(self, id: int, *, request_id: Key, note: str | None = None) -> FavourResult:
        return self._post_keyed(FavourResult, self._url(id, "unpause"), request_id, note=note)

    def grace(
        self, id: int, days: int | None = None, *, request_id: Key, note: str | None = None
    ) -> FavourResult:
        """Lend days to someone whose plan has expired. With no `days`, as many as may be lent."""
        path = self._url(id, "grace")
        return self._post_keyed(FavourResult, path, request_id, days=days, note=note)

    def charge(
        self,
        id: int,
        description: str,
        amount: Amount,
        *,
        request_id: Key,
        pay_with: Literal["wallet", "manager"] = "wallet",
        method: str | None = None,
        reference: str | None = None,
        corrects: int | None = None,
        paid_at: date | None = None,
        note: str | None = None,
    ) -> ChargeResult:
        """Sell a one-off, such as an installation, with an invoice."""
        return self._post_keyed(
            ChargeResult,
            self._url(id, "charges"),
            request_id,
            description=description,
            amount=amount,
            pay_with=pay_with,
            method=method,
            reference=reference,
            corrects=corrects,
            paid_at=paid_at,
            note=note,
        )
