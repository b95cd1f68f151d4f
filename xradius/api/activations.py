"""Activations, their refunds and invoices, and the subscriptions that follow from them."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from activations import models, services
from activations.answers import CommitResult, RefundResult, commit_result, refund_result
from activations.models import PayWith
from activations.offers import Order
from activations.subscriptions import set_auto_renew, subscription_of
from cards.services import activate_by_card
from core import clock
from core.refusals import Invalid
from tenants.roles import Action
from wallets.models import Subscriber
from wallets.payments import Payment
from xradius.api.cards import MAX_TYPED_CODE_LENGTH
from xradius.api.endpoint import Call, Endpoint, operation
from xradius.api.money import Paid
from xradius.api.paging import Dated, Paged, between
from xradius.api.schema import Page
from xradius.api.shapes import Amount, Instant, Keyed, Shape, Shown, Text, Whole
from xradius.api.wire import json_response

WAYS_TO_PAY = [PayWith.WALLET.value, PayWith.MANAGER.value, PayWith.CARD.value]


class Purchase(Paid):
    plan_id = Whole()
    pay_with = serializers.ChoiceField(WAYS_TO_PAY, default=PayWith.WALLET.value)
    card_code = Text(MAX_TYPED_CODE_LENGTH)
    corrects = Whole(required=False, allow_null=True)
    replace_plan = serializers.BooleanField(required=False)
    expected_price = Amount(allow_zero=True, required=False, allow_null=True)
    expected_expires_at = Instant(required=False, allow_null=True)


class Activation(Shown):
    id = serializers.IntegerField()
    user_id = serializers.IntegerField(source="subscriber_id")
    plan_id = serializers.IntegerField()
    pay_with = serializers.ChoiceField(PayWith.values)
    amount = Amount()
    expires_at = Instant()
    quota_bytes = serializers.IntegerField(allow_null=True)
    invoice_number = serializers.IntegerField(source="invoice.number", allow_null=True)
    refund_id = serializers.IntegerField(source="refund.id", allow_null=True)
    request_id = serializers.CharField()
    note = serializers.CharField()
    created_at = Instant()


class Invoice(Shown):
    id = serializers.IntegerField()
    number = serializers.IntegerField()
    activation_id = serializers.IntegerField()
    user_id = serializers.IntegerField(source="activation.subscriber_id")
    description = serializers.CharField()
    total = Amount()
    tax = Amount()
    credit_note_number = serializers.IntegerField(source="credit_note.number", allow_null=True)
    issued_at = Instant()


class Subscription(Shown):
    plan_id = serializers.IntegerField(allow_null=True)
    expires_at = Instant(allow_null=True)
    quota_bytes = serializers.IntegerField(allow_null=True)
    used_bytes = serializers.IntegerField()
    active = serializers.SerializerMethodField()
    auto_renew = serializers.BooleanField()

    def get_active(self, subscription: models.Subscription) -> bool:
        return subscription.is_running(clock.now())


class SubscriptionDetails(Shape):
    auto_renew = serializers.BooleanField()


class HistoryFilters(Paged, Dated):
    user_id = Whole(required=False)


class UserActivation(Endpoint):
    @operation(Action.ACTIVATE, body=Purchase, answers={200: CommitResult})
    def post(self, call: Call, user_id: int) -> HttpResponse:
        """Sell a plan to a subscriber, paid from their wallet, by the caller, or with a card."""
        actor, pay_with, code = call.actor, call.data["pay_with"], call.data.get("card_code", "")
        terms = call.given("plan_id", "replace_plan", "expected_price", "expected_expires_at")
        order, keyed = Order(user_id, **terms), call.given("request_id", "note")
        payment = Payment.given(actor, **call.given("method", "reference", "corrects"))
        if payment != Payment() and pay_with != PayWith.MANAGER:
            raise Invalid.field("pay_with", "A method or a reference goes only with `manager`.")
        if bool(code) != (pay_with == PayWith.CARD):
            raise Invalid.field("card_code", "Give it when `pay_with` is `card`, and only then.")
        if code:
            outcome = activate_by_card(actor, order=order, code=code, **keyed)
        else:
            paid = payment if pay_with == PayWith.MANAGER else None
            outcome = services.activate(actor, order=order, payment=paid, **keyed)
        return json_response(commit_result(call.currency, outcome), replay=outcome.replay)


class ActivationRefund(Endpoint):
    @operation(Action.CORRECT, body=Keyed, answers={200: RefundResult})
    def post(self, call: Call, activation_id: int) -> HttpResponse:
        """Undo a subscriber's latest standing activation, once."""
        outcome = services.refund(call.actor, activation_id=activation_id, **call.data)
        return json_response(refund_result(call.currency, outcome), replay=outcome.replay)


class Activations(Endpoint):
    @operation(Action.READ, query=HistoryFilters, answers={200: Page(Activation)})
    def get(self, call: Call) -> HttpResponse:
        rows = models.Activation.visible_to(call.actor).select_related("invoice", "refund")
        if user_id := call.data.get("user_id"):
            rows = rows.filter(subscriber_id=user_id)
        return call.page(Activation, rows.filter(between(call.data, call.actor.tenant.zone)))


class OneActivation(Endpoint):
    @operation(Action.READ, answers={200: Activation})
    def get(self, call: Call, activation_id: int) -> HttpResponse:
        return call.one(Activation, models.Activation.find(call.actor, activation_id))


class Invoices(Endpoint):
    @operation(Action.READ, query=HistoryFilters, answers={200: Page(Invoice)})
    def get(self, call: Call) -> HttpResponse:
        rows = models.Invoice.visible_to(call.actor).select_related("activation", "credit_note")
        if user_id := call.data.get("user_id"):
            rows = rows.filter(activation__subscriber_id=user_id)
        span = between(call.data, call.actor.tenant.zone, "issued_at")
        return call.page(Invoice, rows.filter(span))


class OneInvoice(Endpoint):
    @operation(Action.READ, answers={200: Invoice})
    def get(self, call: Call, invoice_id: int) -> HttpResponse:
        return call.one(Invoice, models.Invoice.find(call.actor, invoice_id))


class UserSubscription(Endpoint):
    @operation(Action.READ, answers={200: Subscription})
    def get(self, call: Call, user_id: int) -> HttpResponse:
        subscriber = Subscriber.find(call.actor, user_id)
        return call.one(Subscription, subscription_of(call.actor, subscriber.id))

    @operation(Action.ACTIVATE, body=SubscriptionDetails, answers={200: Subscription})
    def patch(self, call: Call, user_id: int) -> HttpResponse:
        """Switch automatic renewal on or off."""
        if not call.data:
            raise Invalid.field("auto_renew", "This field is required.")
        changed = set_auto_renew(call.actor, subscriber_id=user_id, **call.data)
        return call.one(Subscription, changed)


urlpatterns = [
    path("users/<id:user_id>/activation", UserActivation.as_view()),
    path("users/<id:user_id>/subscription", UserSubscription.as_view()),
    path("activations", Activations.as_view()),
    path("activations/<id:activation_id>", OneActivation.as_view()),
    path("activations/<id:activation_id>/refund", ActivationRefund.as_view()),
    path("invoices", Invoices.as_view()),
    path("invoices/<id:invoice_id>", OneInvoice.as_view()),
]
