"""Webhook endpoints, and what has been sent to them."""

from typing import TypedDict

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from tenants.roles import Action
from web.api.fields import InstantField
from web.api.filters import ChoiceFilter, FilterSet, NumberFilter
from web.api.generics import ApiDetailView, ApiListView
from web.api.serializers import InputSerializer, ModelOutputSerializer, OutputSerializer
from web.api.views import ApiCall, ApiView, operation
from web.api.wire import json_response
from webhooks import models, services
from webhooks.addresses import MAX_URL_LENGTH
from webhooks.outbox import EVENT_TYPES


class WebhookEndpointDetailsSerializer(InputSerializer):
    url = serializers.CharField(max_length=MAX_URL_LENGTH)
    events = serializers.ListField(
        child=serializers.ChoiceField(EVENT_TYPES),
        required=False,
        allow_null=True,
        help_text="None means all.",
    )
    enabled = serializers.BooleanField(required=False)


class WebhookEndpointSerializer(OutputSerializer, WebhookEndpointDetailsSerializer):
    id = serializers.IntegerField()
    manager_id = serializers.IntegerField()
    failing_since = InstantField(allow_null=True)
    gone_at = InstantField(allow_null=True, help_text="When a 410 disabled it.")
    created_at = InstantField()

    class Meta:
        model = models.Endpoint


class WebhookEndpointWithSecretSerializer(WebhookEndpointSerializer):
    secret = serializers.CharField()


class WebhookDeliverySerializer(ModelOutputSerializer):
    delivery_id = serializers.UUIDField(source="uuid", help_text="Sent as `X-GFN-Delivery`.")
    event = serializers.CharField(source="type")
    attempts = serializers.IntegerField(source="claims")
    next_attempt_at = InstantField(source="due_at", allow_null=True)

    class Meta:
        model = models.Delivery
        fields = [
            "id", "delivery_id", "endpoint_id", "event", "status", "attempts", "last_error",
            "next_attempt_at", "created_at", "ended_at",
        ]  # fmt: skip


class DeliveryFilterSet(FilterSet):
    endpoint_id = NumberFilter()
    status = ChoiceFilter(choices=models.DeliveryStatus.values)


class Resent(TypedDict):
    resent: int


class WebhookEndpointsView(ApiListView):
    read_action = Action.READ_WEBHOOKS
    serializer_class = WebhookEndpointSerializer

    @operation(
        Action.MANAGE_WEBHOOKS,
        body=WebhookEndpointDetailsSerializer,
        responses={201: WebhookEndpointWithSecretSerializer},
    )
    def post(self, call: ApiCall) -> HttpResponse:
        """Subscribe to events. This is the only time that the secret is shown."""
        endpoint = services.add_endpoint(call.actor, **call.data)
        return call.respond(WebhookEndpointWithSecretSerializer, endpoint, 201)


class OneWebhookEndpointView(ApiDetailView):
    read_action = Action.READ_WEBHOOKS
    serializer_class = WebhookEndpointSerializer

    @operation(
        Action.MANAGE_WEBHOOKS,
        body=WebhookEndpointDetailsSerializer,
        responses={200: WebhookEndpointSerializer},
        while_paused=True,
    )
    def patch(self, call: ApiCall, endpoint_id: int) -> HttpResponse:
        endpoint = services.edit_endpoint(call.actor, endpoint_id, **call.data)
        return call.respond(WebhookEndpointSerializer, endpoint)

    @operation(Action.MANAGE_WEBHOOKS, responses={204: None}, while_paused=True)
    def delete(self, call: ApiCall, endpoint_id: int) -> HttpResponse:
        """Remove it, with its deliveries."""
        services.remove_endpoint(call.actor, endpoint_id)
        return HttpResponse(status=204)


class WebhookSecretView(ApiView):
    @operation(Action.MANAGE_WEBHOOKS, responses={200: WebhookEndpointWithSecretSerializer})
    def post(self, call: ApiCall, endpoint_id: int) -> HttpResponse:
        """Replace the secret. The old one signs beside it for a day."""
        return call.respond(
            WebhookEndpointWithSecretSerializer, services.replace_secret(call.actor, endpoint_id)
        )


class ResendFailedDeliveriesView(ApiView):
    @operation(Action.MANAGE_WEBHOOKS, responses={200: Resent})
    def post(self, call: ApiCall, endpoint_id: int) -> HttpResponse:
        """Send again every failed delivery of this endpoint."""
        return json_response(Resent(resent=services.resend_failed(call.actor, endpoint_id)))


class WebhookDeliveriesView(ApiListView):
    read_action = Action.READ_WEBHOOKS
    serializer_class = WebhookDeliverySerializer
    filterset_class = DeliveryFilterSet

    def get_queryset(self) -> QuerySet[models.Delivery]:
        return super().get_queryset().defer("body")


class OneWebhookDeliveryView(ApiDetailView):
    read_action = Action.READ_WEBHOOKS
    serializer_class = WebhookDeliverySerializer


class ResendDeliveryView(ApiView):
    @operation(Action.MANAGE_WEBHOOKS, responses={200: WebhookDeliverySerializer})
    def post(self, call: ApiCall, row_id: int) -> HttpResponse:
        """Send it again now, under the same `delivery_id`."""
        return call.respond(WebhookDeliverySerializer, services.resend(call.actor, row_id))


urlpatterns = [
    path("webhook-endpoints", WebhookEndpointsView.as_view()),
    path("webhook-endpoints/<id:endpoint_id>", OneWebhookEndpointView.as_view()),
    path("webhook-endpoints/<id:endpoint_id>/secret", WebhookSecretView.as_view()),
    path("webhook-endpoints/<id:endpoint_id>/resend", ResendFailedDeliveriesView.as_view()),
    path("webhook-deliveries", WebhookDeliveriesView.as_view()),
    path("webhook-deliveries/<id:row_id>", OneWebhookDeliveryView.as_view()),
    path("webhook-deliveries/<id:row_id>/resend", ResendDeliveryView.as_view()),
]
