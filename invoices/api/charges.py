"""One-off sales, such as an installation."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from activations.api.activations import HistoryFiltersSerializer, history, tender_of
from invoices.models import MAX_DESCRIPTION_LENGTH, Charge, ChargePayer
from invoices.results import ChargeResult, RefundResult, charge_result, refund_result
from invoices.services import charge, refund_charge
from tenants.roles import Action
from wallets.api.money import DrawerSerializer, PaidSerializer
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import AmountField, InstantField, WholeNumberField
from web.api.schema import Page
from web.api.serializers import OutputSerializer
from web.api.wire import json_response


class NewChargeSerializer(PaidSerializer):
    description = serializers.CharField(max_length=MAX_DESCRIPTION_LENGTH)
    amount = AmountField()
    pay_with = serializers.ChoiceField(ChargePayer.values, default=ChargePayer.WALLET.value)
    corrects = WholeNumberField(required=False, allow_null=True)


class ChargeSerializer(OutputSerializer):
    id = serializers.IntegerField()
    user_id = serializers.IntegerField(source="subscriber_id")
    description = serializers.CharField()
    amount = AmountField()
    pay_with = serializers.CharField()
    journal_id = serializers.IntegerField(source="line_id")
    invoice_id = serializers.IntegerField()
    invoice_number = serializers.IntegerField(source="invoice.number")
    invoice_series = serializers.IntegerField(source="invoice.series")
    refund_id = serializers.IntegerField(source="refund.id", allow_null=True)
    request_id = serializers.CharField()
    note = serializers.CharField()
    created_at = InstantField()


class UserCharges(Endpoint):
    @operation(Action.CHARGE, body=NewChargeSerializer, responses={200: ChargeResult})
    def post(self, call: Call, user_id: int) -> HttpResponse:
        """Sell a subscriber a one-off, with an invoice, paid from their wallet or by the caller."""
        sold = call.given("request_id", "description", "amount", "note")
        outcome = charge(call.actor, subscriber_id=user_id, tender=tender_of(call), **sold)
        return json_response(charge_result(outcome), replay=outcome.replay)


class ChargeRefund(Endpoint):
    @operation(Action.CORRECT, body=DrawerSerializer, responses={200: RefundResult})
    def post(self, call: Call, charge_id: int) -> HttpResponse:
        """Undo a charge, once, and pay back whoever paid."""
        outcome = refund_charge(call.actor, charge_id=charge_id, **call.data)
        return json_response(refund_result(call.currency, outcome), replay=outcome.replay)


class Charges(Endpoint):
    @operation(Action.READ, query=HistoryFiltersSerializer, responses={200: Page(ChargeSerializer)})
    def get(self, call: Call) -> HttpResponse:
        rows = Charge.visible_to(call.actor).select_related("invoice", "refund")
        return call.page(ChargeSerializer, history(call, rows))


class OneCharge(Endpoint):
    @operation(Action.READ, responses={200: ChargeSerializer})
    def get(self, call: Call, charge_id: int) -> HttpResponse:
        return call.one(ChargeSerializer, Charge.find(call.actor, charge_id))


urlpatterns = [
    path("users/<id:user_id>/charges", UserCharges.as_view()),
    path("charges", Charges.as_view()),
    path("charges/<id:charge_id>", OneCharge.as_view()),
    path("charges/<id:charge_id>/refund", ChargeRefund.as_view()),
]
