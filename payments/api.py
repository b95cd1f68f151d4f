"""Payments that providers report, what becomes of them, and the list of methods."""

from datetime import datetime

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from core import clock
from core.once import Outcome
from payments import queries
from payments.models import (
    MAX_PAYER_NAME_LENGTH,
    EntryKind,
    Payment,
    PaymentEntry,
    Reason,
    Source,
    Status,
)
from payments.recording import record_payment
from payments.reports import PaymentReport
from payments.results import PaymentEntryResult, PaymentResult, entry_result, payment_result
from payments.returns import return_payment, undo_return
from payments.services import assign_payment, void_payment
from tenants.roles import Action
from wallets.methods import add_method, edit_method
from wallets.models import MAX_METHOD_LENGTH, MAX_REFERENCE_LENGTH, PaymentMethod
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import (
    AmountField,
    DateOrInstantField,
    InstantField,
    TextField,
    WholeNumberField,
)
from web.api.paging import DateRangeSerializer, PagedSerializer, between
from web.api.schema import Page
from web.api.serializers import InputSerializer, KeyedSerializer, OutputSerializer
from web.api.wire import json_response

ENTERED = {200: PaymentEntryResult}


class PayerTextField(TextField):
    """What a payer typed. It is cut to length later, so that it never turns their money away."""

    def __init__(self, help_text: str) -> None:
        super().__init__(10_000, help_text=help_text)
        self.validators = []


class PaymentReportSerializer(KeyedSerializer):
    method = serializers.CharField(max_length=MAX_METHOD_LENGTH)
    reference = serializers.CharField(
        max_length=MAX_REFERENCE_LENGTH, help_text="The provider's receipt number."
    )
    amount = AmountField()
    account = PayerTextField("What the payer typed to say whom it is for.")
    phone = PayerTextField("The payer's. It is tried only when `account` is empty.")
    payer_name = PayerTextField("As the provider gives it.")
    paid_at = DateOrInstantField(required=False, allow_null=True)


class AssignmentSerializer(KeyedSerializer):
    user_id = WholeNumberField(source="subscriber_id", required=False, allow_null=True)
    manager_id = WholeNumberField(required=False, allow_null=True)
    journal_id = WholeNumberField(source="line_id", required=False, allow_null=True)
    expected_amount = AmountField(required=False, allow_null=True)


class ReturnSerializer(KeyedSerializer):
    amount = AmountField(required=False, allow_null=True, help_text="By default, all that remains.")


class PaymentFiltersSerializer(PagedSerializer, DateRangeSerializer):
    status = serializers.ChoiceField(Status.values, required=False)
    method = TextField(MAX_METHOD_LENGTH)
    user_id = WholeNumberField(source="subscriber_id", required=False)
    search = TextField(MAX_PAYER_NAME_LENGTH, help_text="A reference, account, payer or phone.")


class PaymentSerializer(OutputSerializer):
    id = serializers.IntegerField()
    payment_id = serializers.IntegerField(source="id")
    status = serializers.ChoiceField(Status.values)
    reason = serializers.ChoiceField(Reason.values, source="shown_reason", allow_null=True)
    method = serializers.CharField()
    reference = serializers.CharField()
    amount = AmountField()
    returned = AmountField()
    account = serializers.CharField()
    phone = serializers.CharField()
    payer_name = serializers.CharField()
    user_id = serializers.IntegerField(source="subscriber_id", allow_null=True)
    manager_id = serializers.IntegerField(allow_null=True)
    journal_id = serializers.IntegerField(source="line_id", allow_null=True)
    source = serializers.ChoiceField(Source.values)  # type: ignore[assignment]
    note = serializers.CharField()
    paid_at = InstantField()
    created_at = InstantField()


class PaymentEntrySerializer(OutputSerializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(EntryKind.values)
    amount = AmountField()
    journal_id = serializers.IntegerField(source="line_id")
    undoes = serializers.IntegerField(source="undoes_id", allow_null=True)
    actor_id = serializers.IntegerField(allow_null=True)
    note = serializers.CharField()
    created_at = InstantField()


class PaymentMethodFieldsSerializer(InputSerializer):
    name = serializers.CharField(max_length=MAX_METHOD_LENGTH)
    retired = serializers.BooleanField(required=False)


class PaymentMethodSerializer(OutputSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    retired = serializers.BooleanField()


def entered(call: Call, outcome: Outcome[PaymentEntry]) -> HttpResponse:
    return json_response(entry_result(call.currency, outcome), replay=outcome.replay)


class Payments(Endpoint):
    @operation(
        Action.READ, query=PaymentFiltersSerializer, responses={200: Page(PaymentSerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        filters = call.given("status", "method", "subscriber_id", "search")
        payments = queries.filter_payments(call.actor, **filters)
        return call.page(
            PaymentSerializer,
            payments.filter(between(call.data, call.actor.tenant.zone, "paid_at")),
        )

    @operation(Action.RECORD_PAYMENTS, body=PaymentReportSerializer, responses={200: PaymentResult})
    def post(self, call: Call) -> HttpResponse:
        """Record a payment. It is credited, matched with a typed line, or put in suspense."""
        facts, keyed = dict(call.data), call.given("request_id", "note")
        for name in keyed:
            del facts[name]
        if (day := facts.get("paid_at")) and not isinstance(day, datetime):
            zone = call.actor.tenant.zone
            facts.update(
                paid_at=clock.start_of(day, zone).astimezone(zone),
                paid_until=clock.end_of(day, zone),
            )
        outcome = record_payment(call.actor, PaymentReport(**facts), **keyed)
        return json_response(payment_result(outcome), replay=outcome.replay)


class OnePayment(Endpoint):
    @operation(Action.READ, responses={200: PaymentSerializer})
    def get(self, call: Call, payment_id: int) -> HttpResponse:
        return call.one(PaymentSerializer, Payment.find(call.actor, payment_id))


class PaymentEntries(Endpoint):
    @operation(Action.READ, query=PagedSerializer, responses={200: Page(PaymentEntrySerializer)})
    def get(self, call: Call, payment_id: int) -> HttpResponse:
        """What was done with a payment after it was recorded."""
        return call.page(PaymentEntrySerializer, Payment.find(call.actor, payment_id).entries.all())


class AssignPayment(Endpoint):
    @operation(Action.ASSIGN_PAYMENTS, body=AssignmentSerializer, responses=ENTERED)
    def post(self, call: Call, payment_id: int) -> HttpResponse:
        """Give an unassigned payment to a wallet, or say which typed line it is."""
        return entered(call, assign_payment(call.actor, payment_id=payment_id, **call.data))


class ReturnPayment(Endpoint):
    @operation(Action.CORRECT, body=ReturnSerializer, responses=ENTERED)
    def post(self, call: Call, payment_id: int) -> HttpResponse:
        """Record that a payment went back to its payer. This can leave a wallet in debt."""
        return entered(call, return_payment(call.actor, payment_id=payment_id, **call.data))


class VoidPayment(Endpoint):
    @operation(Action.CORRECT, body=KeyedSerializer, responses=ENTERED)
    def post(self, call: Call, payment_id: int) -> HttpResponse:
        """Cancel an unassigned payment that was never separate money."""
        return entered(call, void_payment(call.actor, payment_id=payment_id, **call.data))


class UndoReturn(Endpoint):
    @operation(Action.CORRECT, body=KeyedSerializer, responses=ENTERED)
    def post(self, call: Call, entry_id: int) -> HttpResponse:
        """Undo a return, once: the refund failed, or the dispute was won."""
        return entered(call, undo_return(call.actor, entry_id=entry_id, **call.data))


class PaymentMethods(Endpoint):
    @operation(Action.READ, query=PagedSerializer, responses={200: Page(PaymentMethodSerializer)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(PaymentMethodSerializer, PaymentMethod.visible_to(call.actor))

    @operation(
        Action.MANAGE, body=PaymentMethodFieldsSerializer, responses={201: PaymentMethodSerializer}
    )
    def post(self, call: Call) -> HttpResponse:
        return call.one(PaymentMethodSerializer, add_method(call.actor, **call.data), 201)


class OnePaymentMethod(Endpoint):
    @operation(Action.READ, responses={200: PaymentMethodSerializer})
    def get(self, call: Call, method_id: int) -> HttpResponse:
        return call.one(PaymentMethodSerializer, PaymentMethod.find(call.actor, method_id))

    @operation(
        Action.MANAGE, body=PaymentMethodFieldsSerializer, responses={200: PaymentMethodSerializer}
    )
    def patch(self, call: Call, method_id: int) -> HttpResponse:
        """Retire a method or bring it back, or spell its name another way."""
        return call.one(PaymentMethodSerializer, edit_method(call.actor, method_id, **call.data))


urlpatterns = [
    path("payments", Payments.as_view()),
    path("payments/<id:payment_id>", OnePayment.as_view()),
    path("payments/<id:payment_id>/entries", PaymentEntries.as_view()),
    path("payments/<id:payment_id>/assign", AssignPayment.as_view()),
    path("payments/<id:payment_id>/return", ReturnPayment.as_view()),
    path("payments/<id:payment_id>/void", VoidPayment.as_view()),
    path("payment-entries/<id:entry_id>/undo", UndoReturn.as_view()),
    path("payment-methods", PaymentMethods.as_view()),
    path("payment-methods/<id:method_id>", OnePaymentMethod.as_view()),
]
