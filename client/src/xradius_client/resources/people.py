"""Managers and subscribers, and the money that moves through their wallets."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal, TypedDict, Unpack

from ..models import CommitResult, Manager, MoneyResult, NewToken, Subscription, Token, User
from ..wire import Amount, given
from .base import Collection, Key, M


class ManagerFields(TypedDict, total=False):
    username: str
    role: str
    password: str
    credit_limit: Amount
    commission_percent: Amount
    enabled: bool


class UserFields(TypedDict, total=False):
    username: str
    password: str
    full_name: str
    phone: str
    email: str
    manager_id: int | None
    enabled: bool


class Offer(TypedDict, total=False):
    expected_price: Amount
    expected_expires_at: datetime | None  # None means "has never been activated"


class WalletHolders(Collection[M]):
    def deposit(
        self,
        id: int,
        amount: Amount,
        *,
        request_id: Key,
        method: str | None = None,
        reference: str | None = None,
        corrects: int | None = None,
        note: str | None = None,
    ) -> MoneyResult:
        """Credit the wallet. A `method` other than cash needs the provider's `reference`."""
        return self._post(
            MoneyResult,
            self._url(id, "deposit"),
            request_id,
            amount=amount,
            method=method,
            reference=reference,
            corrects=corrects,
            note=note,
        )

    def withdraw(
        self, id: int, amount: Amount, *, request_id: Key, note: str | None = None
    ) -> MoneyResult:
        path = self._url(id, "withdraw")
        return self._post(MoneyResult, path, request_id, amount=amount, note=note)


class Managers(WalletHolders[Manager]):
    _path = "/api/v1/managers"
    _model = Manager

    def create(self, **fields: Unpack[ManagerFields]) -> Manager:
        return self._transport.write(Manager, "POST", self._path, fields)

    def update(self, id: int, **fields: Unpack[ManagerFields]) -> Manager:
        return self._transport.write(Manager, "PATCH", self._url(id), fields)

    def tokens(self, id: int, *, page_size: int | None = None) -> Iterator[Token]:
        return self._transport.pages(Token, self._url(id, "tokens"), page_size=page_size)

    def create_token(self, id: int, name: str) -> NewToken:
        """The answer holds the token itself, which is never shown again."""
        return self._transport.write(NewToken, "POST", self._url(id, "tokens"), {"name": name})

    def revoke_token(self, id: int, token_id: int) -> None:
        self._transport.send("DELETE", self._url(id, "tokens", token_id))


class Users(WalletHolders[User]):
    _path = "/api/v1/users"
    _model = User

    def list(
        self,
        *,
        username: str | None = None,
        search: str | None = None,
        page_size: int | None = None,
    ) -> Iterator[User]:
        return self._transport.pages(
            User, self._path, username=username, search=search, page_size=page_size
        )

    def find(self, username: str) -> User | None:
        """The subscriber with this username, in any letter case."""
        return next(self.list(username=username), None) if username else None

    def create(self, **fields: Unpack[UserFields]) -> User:
        return self._transport.write(User, "POST", self._path, fields)

    def update(self, id: int, **fields: Unpack[UserFields]) -> User:
        return self._transport.write(User, "PATCH", self._url(id), fields)

    def transfer(
        self, id: int, amount: Amount, *, to_user_id: int, request_id: Key, note: str | None = None
    ) -> MoneyResult:
        path = self._url(id, "transfer")
        return self._post(
            MoneyResult, path, request_id, amount=amount, to_user_id=to_user_id, note=note
        )

    def activate(
        self,
        id: int,
        plan_id: int,
        *,
        request_id: Key,
        pay_with: Literal["wallet", "manager", "card"] = "wallet",
        card_code: str | None = None,
        method: str | None = None,
        reference: str | None = None,
        corrects: int | None = None,
        replace_plan: bool = False,
        note: str | None = None,
        **offer: Unpack[Offer],
    ) -> CommitResult:
        """Sell a plan. With `expected_…`, refuse if the offer is no longer the one you showed."""
        fields = given(
            plan_id=plan_id,
            pay_with=pay_with,
            card_code=card_code,
            method=method,
            reference=reference,
            corrects=corrects,
            replace_plan=replace_plan,
            note=note,
        )
        return self._keyed(CommitResult, self._url(id, "activation"), request_id, fields | offer)

    def subscription(self, id: int) -> Subscription:
        return self._transport.read(Subscription, self._url(id, "subscription"))

    def set_auto_renew(self, id: int, auto_renew: bool) -> Subscription:
        """Have the server renew the plan from the subscriber's wallet, or stop it."""
        path = self._url(id, "subscription")
        return self._transport.write(Subscription, "PATCH", path, {"auto_renew": auto_renew})
