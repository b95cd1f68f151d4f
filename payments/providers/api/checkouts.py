"""Checkouts: asking a provider to collect money."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from core.errors import Invalid
from payments.providers import models
from payments.providers.assigning import assign_to_order
from payments.providers.checkouts import CheckoutPlan, request_payment
from payments.providers.results import CheckoutResult, checkout_result
from payments.results import PaymentEntryResult, entry_result
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import AmountField, InstantField, TextField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import KeyedSerializer, OutputSerializer
from web.api.wire import json_response
from web.hosts import origin_of

PLAN_TERMS = ("expected_price", "replace_plan", "credit_unused")


class NewCheckoutSerializer(KeyedSerializer):
    provider_id = WholeNumberField()
    user_id = WholeNumberField()
    amount = AmountField()
    phone = TextField(64, help_text="The phone to prompt. By default, the subscriber's.")
    plan_id = WholeNumberField(required=False, allow_null=True)
    expected_price = AmountField(allow_zero=True, required=False, allow_null=True)
    replace_plan = serializers.BooleanField(required=False)
    credit_unused = serializers.BooleanField(required=False)


class OrderAssignmentSerializer(KeyedSerializer):
    payment_id = WholeNumberField()
    expected_amount = AmountField(required=False, allow_null=True)


class CheckoutSerializer(OutputSerializer):
    id = serializers.IntegerField()
    provider_id = serializers.IntegerField()
    user_id = serializers.IntegerField(
        source="subscriber_id", allow_null=True, help_text="Null for an unpaid hotspot order."
    )
    amount = AmountField()
    phone = serializers.CharField(allow_blank=True)
    plan_id = serializers.IntegerField(allow_null=True)
    account = serializers.CharField(source="code", help_text="Its payment is known by this.")
    status = serializers.ChoiceField(models.CheckoutStatus.values)
    url = serializers.CharField(source="payment_page", allow_null=True)
    payment_id = serializers.IntegerField(allow_null=True)
    activation_id = serializers.IntegerField(allow_null=True)
    problem = serializers.CharField(allow_blank=True)
    created_at = InstantField()


class CheckoutFiltersSerializer(PagedSerializer):
    user_id = WholeNumberField(source="subscriber_id", required=False)
    status = serializers.ChoiceField(models.CheckoutStatus.values, required=False)


def _purchase(call: Call) -> CheckoutPlan | None:
    terms = call.given(*PLAN_TERMS)
    if plan_id := call.data.get("plan_id"):
        return CheckoutPlan(plan_id, **terms)
    if any(terms.values()):
        raise Invalid.field("plan_id", "Name the plan that these terms are for.")
    return None


class Checkouts(Endpoint):
    @operation(
        Action.READ, query=CheckoutFiltersSerializer, responses={200: Page(CheckoutSerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        rows = models.Checkout.visible_to(call.actor)
        return call.page(CheckoutSerializer, rows.filter(**call.given("subscriber_id", "status")))

    @operation(
        Action.REQUEST_PAYMENTS,
        body=NewCheckoutSerializer,
        responses={200: CheckoutResult, 202: CheckoutResult},
    )
    def post(self, call: Call) -> HttpResponse:
        """Prompt a phone, or open a payment page. One key never prompts twice."""
        outcome = request_payment(
            call.actor,
            subscriber_id=call.data["user_id"],
            purchase=_purchase(call),
            origin=origin_of(call.request._request),
            **call.given("request_id", "provider_id", "amount", "phone", "note"),
        )
        status = 200 if outcome.replay else 202
        return json_response(checkout_result(outcome), status, replay=outcome.replay)


class OneCheckout(Endpoint):
    @operation(Action.READ, responses={200: CheckoutSerializer})
    def get(self, call: Call, checkout_id: int) -> HttpResponse:
        return call.one(CheckoutSerializer, models.Checkout.find(call.actor, checkout_id))


class AssignToOrder(Endpoint):
    @operation(
        Action.ASSIGN_PAYMENTS, body=OrderAssignmentSerializer, responses={200: PaymentEntryResult}
    )
    def post(self, call: Call, checkout_id: int) -> HttpResponse:
        """Give an unassigned payment to a hotspot order, which then buys its voucher."""
        outcome = assign_to_order(call.actor, checkout_id=checkout_id, **call.data)
        return json_response(entry_result(call.currency, outcome), replay=outcome.replay)


urlpatterns = [
    path("checkouts", Checkouts.as_view()),
    path("checkouts/<id:checkout_id>", OneCheckout.as_view()),
    path("checkouts/<id:checkout_id>/assign", AssignToOrder.as_view()),
]
