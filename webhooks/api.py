"""Webhook endpoints, and what has been sent to them."""

from typing import TypedDict

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import InstantField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import InputSerializer, OutputSerializer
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
    created_at = InstantField()


class WebhookEndpointWithSecretSerializer(WebhookEndpointSerializer):
    secret = serializers.CharField()


class WebhookDeliverySerializer(OutputSerializer):
    id = serializers.IntegerField()
    delivery_id = serializers.UUIDField(source="uuid", help_text="Sent as `X-GFN-Delivery`.")
    endpoint_id = serializers.IntegerField()
    event = serializers.CharField(source="type")
    status = serializers.ChoiceField(models.DeliveryStatus.values)
    attempts = serializers.IntegerField(source="claims")
    last_error = serializers.CharField(allow_blank=True)
    next_attempt_at = InstantField(source="due_at", allow_null=True)
    created_at = InstantField()
    ended_at = InstantField(allow_null=True)


class DeliveryFiltersSerializer(PagedSerializer):
    endpoint_id = WholeNumberField(required=False)
    status = serializers.ChoiceField(models.DeliveryStatus.values, required=False)


class Resent(TypedDict):
    resent: int


class WebhookEndpoints(Endpoint):
    @operation(
        Action.READ_WEBHOOKS,
        query=PagedSerializer,
        responses={200: Page(WebhookEndpointSerializer)},
    )
    def get(self, call: Call) -> HttpResponse:
        return call.page(WebhookEndpointSerializer, models.Endpoint.visible_to(call.actor))

    @operation(
        Action.MANAGE_WEBHOOKS,
        body=WebhookEndpointDetailsSerializer,
        responses={201: WebhookEndpointWithSecretSerializer},
    )
    def post(self, call: Call) -> HttpResponse:
        """Subscribe to events. This is the only time that the secret is shown."""
        endpoint = services.add_endpoint(call.actor, **call.data)
        return call.one(WebhookEndpointWithSecretSerializer, endpoint, 201)


class OneWebhookEndpoint(Endpoint):
    @operation(Action.READ_WEBHOOKS, responses={200: WebhookEndpointSerializer})
    def get(self, call: Call, endpoint_id: int) -> HttpResponse:
        return call.one(WebhookEndpointSerializer, models.Endpoint.find(call.actor, endpoint_id))

    @operation(
        Action.MANAGE_WEBHOOKS,
        body=WebhookEndpointDetailsSerializer,
        responses={200: WebhookEndpointSerializer},
        while_paused=True,
    )
    def patch(self, call: Call, endpoint_id: int) -> HttpResponse:
        endpoint = services.edit_endpoint(call.actor, endpoint_id, **call.data)
        return call.one(WebhookEndpointSerializer, endpoint)

    @operation(Action.MANAGE_WEBHOOKS, responses={204: None}, while_paused=True)
    def delete(self, call: Call, endpoint_id: int) -> HttpResponse:
        """Remove it, with its deliveries."""
        services.remove_endpoint(call.actor, endpoint_id)
        return HttpResponse(status=204)


class WebhookSecret(Endpoint):
    @operation(Action.MANAGE_WEBHOOKS, responses={200: WebhookEndpointWithSecretSerializer})
    def post(self, call: Call, endpoint_id: int) -> HttpResponse:
        """Replace the secret. The old one signs beside it for a day."""
        return call.one(
            WebhookEndpointWithSecretSerializer, services.replace_secret(call.actor, endpoint_id)
        )


class ResendFailedDeliveries(Endpoint):
    @operation(Action.MANAGE_WEBHOOKS, responses={200: Resent})
    def post(self, call: Call, endpoint_id: int) -> HttpResponse:
        """Send again every failed delivery of this endpoint."""
        return json_response(Resent(resent=services.resend_failed(call.actor, endpoint_id)))


class WebhookDeliveries(Endpoint):
    @operation(
        Action.READ_WEBHOOKS,
        query=DeliveryFiltersSerializer,
        responses={200: Page(WebhookDeliverySerializer)},
    )
    def get(self, call: Call) -> HttpResponse:
        rows = models.Delivery.visible_to(call.actor).filter(**call.given("endpoint_id", "status"))
        return call.page(WebhookDeliverySerializer, rows.defer("body"))


class OneWebhookDelivery(Endpoint):
    @operation(Action.READ_WEBHOOKS, responses={200: WebhookDeliverySerializer})
    def get(self, call: Call, row_id: int) -> HttpResponse:
        return call.one(WebhookDeliverySerializer, models.Delivery.find(call.actor, row_id))


class ResendDelivery(Endpoint):
    @operation(Action.MANAGE_WEBHOOKS, responses={200: WebhookDeliverySerializer})
    def post(self, call: Call, row_id: int) -> HttpResponse:
        """Send it again now, under the same `delivery_id`."""
        return call.one(WebhookDeliverySerializer, services.resend(call.actor, row_id))


urlpatterns = [
    path("webhook-endpoints", WebhookEndpoints.as_view()),
    path("webhook-endpoints/<id:endpoint_id>", OneWebhookEndpoint.as_view()),
    path("webhook-endpoints/<id:endpoint_id>/secret", WebhookSecret.as_view()),
    path("webhook-endpoints/<id:endpoint_id>/resend", ResendFailedDeliveries.as_view()),
    path("webhook-deliveries", WebhookDeliveries.as_view()),
    path("webhook-deliveries/<id:row_id>", OneWebhookDelivery.as_view()),
    path("webhook-deliveries/<id:row_id>/resend", ResendDelivery.as_view()),
]
