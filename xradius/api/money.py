"""Deposits, withdrawals, transfers and reversals."""

from typing import Any, TypedDict

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from core.once import Outcome
from core.refusals import Refusal
from tenants.roles import Action
from wallets import services
from wallets.answers import MoneyResult, money_result
from wallets.bulk import deposit_many
from wallets.models import Line
from wallets.payments import MAX_METHOD_LENGTH, MAX_REFERENCE_LENGTH, Payment
from xradius.api.endpoint import Call, Endpoint, operation
from xradius.api.errors import Error, describe
from xradius.api.shapes import Amount, Keyed, Shape, Text, Whole, prepared, read
from xradius.api.wire import json_response

MAX_BULK_DEPOSITS = 1000
MOVED = {200: MoneyResult}


class Paid(Keyed):
    method = Text(MAX_METHOD_LENGTH, help_text="How the money came. The default is `cash`.")
    reference = Text(MAX_REFERENCE_LENGTH, help_text="The provider's receipt number.")


class Deposit(Paid):
    amount = Amount()
    corrects = Whole(required=False, allow_null=True)


class Withdrawal(Keyed):
    amount = Amount()


class Transfer(Withdrawal):
    to_user_id = Whole(source="to_subscriber_id")


class BulkDeposit(Deposit):
    user_id = Whole()


class Items(serializers.ListSerializer[Any]):
    """Passed on unread, since a fault in one item is that item's answer and not the call's."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if not isinstance(data, list) or len(data) > MAX_BULK_DEPOSITS:
            raise serializers.ValidationError(f"Give a list of at most {MAX_BULK_DEPOSITS}.")
        return data


class Deposits(Shape):
    deposits = Items(child=BulkDeposit())


class BulkResult(TypedDict):
    status: int
    body: MoneyResult | Error


class BulkResults(TypedDict):
    results: list[BulkResult]


def moved(call: Call, outcome: Outcome[Line]) -> HttpResponse:
    return json_response(money_result(call.currency, outcome), replay=outcome.replay)


class UserDeposit(Endpoint):
    @operation(Action.DEPOSIT, body=Deposit, answers=MOVED)
    def post(self, call: Call, user_id: int) -> HttpResponse:
        """Move money from the caller's source to a subscriber."""
        return moved(call, services.deposit(call.actor, subscriber_id=user_id, **call.data))


class UserWithdraw(Endpoint):
    @operation(Action.WITHDRAW, body=Withdrawal, answers=MOVED)
    def post(self, call: Call, user_id: int) -> HttpResponse:
        """Pay money out of a subscriber's wallet."""
        return moved(call, services.withdraw(call.actor, subscriber_id=user_id, **call.data))


class UserTransfer(Endpoint):
    @operation(Action.TRANSFER, body=Transfer, answers=MOVED)
    def post(self, call: Call, user_id: int) -> HttpResponse:
        """Move money from one subscriber to another."""
        return moved(call, services.transfer(call.actor, subscriber_id=user_id, **call.data))


class ManagerDeposit(Endpoint):
    @operation(Action.FUND, body=Deposit, answers=MOVED)
    def post(self, call: Call, manager_id: int) -> HttpResponse:
        """Fund a manager from the tenant's cash. A reseller's commission follows."""
        outcome = services.deposit_to_manager(call.actor, manager_id=manager_id, **call.data)
        return moved(call, outcome)


class ManagerWithdraw(Endpoint):
    @operation(Action.FUND, body=Withdrawal, answers=MOVED)
    def post(self, call: Call, manager_id: int) -> HttpResponse:
        """Pay money out of a manager's wallet. A reseller's commission is taken back."""
        outcome = services.withdraw_from_manager(call.actor, manager_id=manager_id, **call.data)
        return moved(call, outcome)


class JournalReversal(Endpoint):
    @operation(Action.CORRECT, body=Keyed, answers=MOVED)
    def post(self, call: Call, line_id: int) -> HttpResponse:
        """Move a deposit, withdrawal or transfer back, once, as a new line."""
        return moved(call, services.reverse(call.actor, line_id=line_id, **call.data))


class BulkDeposits(Endpoint):
    @operation(Action.DEPOSIT, body=Deposits, answers={200: BulkResults})
    def post(self, call: Call) -> HttpResponse:
        """Make up to 1000 deposits. Each gets the answer that it would have got alone."""
        items = [_order(call, item) for item in call.data["deposits"]]
        made = iter(deposit_many(call.actor, [i for i in items if not isinstance(i, Refusal)]))
        results = [item if isinstance(item, Refusal) else next(made) for item in items]
        return json_response({"results": [_bulk_result(call, result) for result in results]})


def _order(call: Call, item: Any) -> services.Deposit | Refusal:
    try:
        data = read(prepared(BulkDeposit, call.currency), item)
        key, user_id, amount = data.pop("request_id"), data.pop("user_id"), data.pop("amount")
        note = data.pop("note", "")
        payment = Payment.given(call.actor, **data)
        return services.Deposit.of(call.actor, key, user_id, amount, payment, note)
    except Refusal as refusal:
        return refusal


def _bulk_result(call: Call, result: Outcome[Line] | Refusal) -> dict[str, Any]:
    if isinstance(result, Outcome):
        return {"status": 200, "body": money_result(call.currency, result)}
    status, body = describe(result)
    return {"status": status, "body": body}


urlpatterns = [
    path("users/<id:user_id>/deposit", UserDeposit.as_view()),
    path("users/<id:user_id>/withdraw", UserWithdraw.as_view()),
    path("users/<id:user_id>/transfer", UserTransfer.as_view()),
    path("managers/<id:manager_id>/deposit", ManagerDeposit.as_view()),
    path("managers/<id:manager_id>/withdraw", ManagerWithdraw.as_view()),
    path("journal/<id:line_id>/reversal", JournalReversal.as_view()),
    path("deposits", BulkDeposits.as_view()),
]
