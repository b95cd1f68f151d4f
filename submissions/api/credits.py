"""Credits, which are the caller's own wallet, and their purchase."""

from typing import TypedDict

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from submissions.api.base import (
    IdempotencyKeyField,
    NothingSerializer,
    V1Endpoint,
    answer,
    keyed_answer,
    page_answer,
)
from submissions.models import Purchase, PurchaseStatus
from submissions.purchases import ask_for_credits, cancel_purchase, confirm_purchase
from submissions.results import PurchaseAnswer, purchase_answer
from tenants.roles import Action
from wallets.models import MAX_METHOD_LENGTH, MAX_REFERENCE_LENGTH, Wallet
from web.api.endpoint import Call, operation
from web.api.fields import AmountField, DateOrInstantField, TextField
from web.api.paging import PagedSerializer, page_of
from web.api.serializers import InputSerializer


class PurchaseOrderSerializer(InputSerializer):
    idempotencyKey = IdempotencyKeyField(source="request_id")
    amount = AmountField()


class PurchasePaymentSerializer(InputSerializer):
    method = TextField(MAX_METHOD_LENGTH, help_text="How the buyer paid. The default is `cash`.")
    reference = TextField(
        MAX_REFERENCE_LENGTH, help_text="The provider's receipt, booked only once."
    )
    paidAt = DateOrInstantField(source="paid_at", required=False, allow_null=True)


class PurchaseFiltersSerializer(PagedSerializer):
    status = serializers.ChoiceField(PurchaseStatus.values, required=False, allow_blank=True)


class Balance(TypedDict):
    balance: str
    currency: str


class OrderedPurchase(PurchaseAnswer):
    idempotent: bool


class PurchasePage(TypedDict):
    results: list[PurchaseAnswer]
    next: str | None


class CreditBalance(V1Endpoint):
    @operation(Action.READ, responses={200: Balance})
    def get(self, call: Call) -> HttpResponse:
        balance = Wallet.of(call.actor.tenant).get(manager=call.actor.manager).balance
        return answer(Balance(balance=call.currency.text(balance), currency=call.currency.code))


class Purchases(V1Endpoint):
    @operation(Action.READ, query=PurchaseFiltersSerializer, responses={200: PurchasePage})
    def get(self, call: Call) -> HttpResponse:
        rows = Purchase.visible_to(call.actor)
        if status := call.data.get("status"):
            rows = rows.filter(status=status)
        page, next_url = page_of(call.request._request, call.data, rows, "id")
        return page_answer((purchase_answer(call.currency, row) for row in page), next_url)

    @operation(
        Action.ORDER_SUBMISSIONS,
        body=PurchaseOrderSerializer,
        responses={201: OrderedPurchase, 200: OrderedPurchase},
    )
    def post(self, call: Call) -> HttpResponse:
        """Ask to buy credits. Quote `reference` when you pay; they come when an owner confirms."""
        outcome = ask_for_credits(call.actor, **call.data)
        return keyed_answer(purchase_answer(call.currency, outcome.record), outcome.replay)


class OnePurchase(V1Endpoint):
    @operation(Action.READ, responses={200: PurchaseAnswer})
    def get(self, call: Call, intent_id: int) -> HttpResponse:
        return answer(purchase_answer(call.currency, Purchase.find(call.actor, intent_id)))


class ConfirmPurchase(V1Endpoint):
    @operation(Action.FUND, body=PurchasePaymentSerializer, responses={200: PurchaseAnswer})
    def post(self, call: Call, intent_id: int) -> HttpResponse:
        """Say that the money has come. The buyer is credited once."""
        outcome = confirm_purchase(call.actor, purchase_id=intent_id, **call.data)
        return answer(purchase_answer(call.currency, outcome.record), replay=outcome.replay)


class CancelPurchase(V1Endpoint):
    @operation(Action.ORDER_SUBMISSIONS, body=NothingSerializer, responses={200: PurchaseAnswer})
    def post(self, call: Call, intent_id: int) -> HttpResponse:
        """Close a pending purchase that will not be paid."""
        outcome = cancel_purchase(call.actor, purchase_id=intent_id)
        return answer(purchase_answer(call.currency, outcome.record), replay=outcome.replay)


urlpatterns = [
    path("credits/balance", CreditBalance.as_view()),
    path("credits/purchase-intent", Purchases.as_view()),
    path("credits/purchase-intent/<id:intent_id>", OnePurchase.as_view()),
    path("credits/purchase-intent/<id:intent_id>/confirm", ConfirmPurchase.as_view()),
    path("credits/purchase-intent/<id:intent_id>/cancel", CancelPurchase.as_view()),
]
