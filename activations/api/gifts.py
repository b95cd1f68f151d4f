"""Gifts of time and data: to one subscriber, or to everyone after an outage."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from activations.api.activations import HistoryFiltersSerializer, history
from activations.gifts import extend
from activations.models import Extension, Outage, Unit
from activations.models.plans import MAX_PLAN_QUOTA_BYTES
from activations.outages import record_outage
from activations.results import ExtensionResult, OutageResult, extension_result, outage_result
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import InstantField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import KeyedSerializer, OutputSerializer
from web.api.wire import json_response


class GiftSerializer(KeyedSerializer):
    duration = WholeNumberField(required=False, allow_null=True)
    duration_unit = serializers.ChoiceField(Unit.values, required=False, allow_null=True)
    quota_bytes = WholeNumberField(max_value=MAX_PLAN_QUOTA_BYTES, required=False, allow_null=True)


class ExtensionSerializer(OutputSerializer):
    id = serializers.IntegerField()
    user_id = serializers.IntegerField(source="subscriber_id")
    plan_id = serializers.IntegerField()
    given_seconds = serializers.IntegerField()
    given_bytes = serializers.IntegerField()
    expires_at = InstantField()
    quota_bytes = serializers.IntegerField(allow_null=True)
    outage_id = serializers.IntegerField(allow_null=True)
    refund_id = serializers.IntegerField(
        allow_null=True, help_text="Set on what was left of earlier gifts after this refund."
    )
    request_id = serializers.CharField()
    note = serializers.CharField()
    created_at = InstantField()


class NewOutageSerializer(KeyedSerializer):
    started_at = InstantField()
    ended_at = InstantField()
    plan_id = WholeNumberField(required=False, allow_null=True)
    router_id = WholeNumberField(required=False, allow_null=True)


class OutageSerializer(OutputSerializer):
    id = serializers.IntegerField()
    started_at = InstantField()
    ended_at = InstantField()
    plan_id = serializers.IntegerField(allow_null=True)
    router_id = serializers.IntegerField(allow_null=True)
    status = serializers.CharField(help_text="`pending` or `done`.")
    extended = serializers.IntegerField(help_text="How many subscribers, so far.")
    request_id = serializers.CharField()
    note = serializers.CharField()
    created_at = InstantField()


class UserExtension(Endpoint):
    @operation(Action.FUND, body=GiftSerializer, responses={200: ExtensionResult})
    def post(self, call: Call, user_id: int) -> HttpResponse:
        """Give a subscriber time, data or both, on their latest plan."""
        outcome = extend(call.actor, subscriber_id=user_id, **call.data)
        return json_response(extension_result(outcome), replay=outcome.replay)


class Extensions(Endpoint):
    @operation(
        Action.READ, query=HistoryFiltersSerializer, responses={200: Page(ExtensionSerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        return call.page(ExtensionSerializer, history(call, Extension.visible_to(call.actor)))


class OneExtension(Endpoint):
    @operation(Action.READ, responses={200: ExtensionSerializer})
    def get(self, call: Call, extension_id: int) -> HttpResponse:
        return call.one(ExtensionSerializer, Extension.find(call.actor, extension_id))


class Outages(Endpoint):
    @operation(Action.AUDIT, query=PagedSerializer, responses={200: Page(OutageSerializer)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(OutageSerializer, Outage.visible_to(call.actor))

    @operation(
        Action.FUND, body=NewOutageSerializer, responses={202: OutageResult, 200: OutageResult}
    )
    def post(self, call: Call) -> HttpResponse:
        """Give everyone back the time that their plan ran inside an outage that is over."""
        outcome = record_outage(call.actor, **call.data)
        status = 200 if outcome.replay else 202
        return json_response(outage_result(outcome), status, replay=outcome.replay)


class OneOutage(Endpoint):
    @operation(Action.AUDIT, responses={200: OutageSerializer})
    def get(self, call: Call, outage_id: int) -> HttpResponse:
        return call.one(OutageSerializer, Outage.find(call.actor, outage_id))


urlpatterns = [
    path("users/<id:user_id>/extension", UserExtension.as_view()),
    path("extensions", Extensions.as_view()),
    path("extensions/<id:extension_id>", OneExtension.as_view()),
    path("outages", Outages.as_view()),
    path("outages/<id:outage_id>", OneOutage.as_view()),
]
