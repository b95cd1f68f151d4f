"""Webhook endpoints, and what has been sent to them."""

from typing import TypedDict

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from tenants.roles import Action
from webhooks import models, services
from webhooks.addresses import MAX_URL_LENGTH
from xradius.api.endpoint import Call, Endpoint, operation
from xradius.api.paging import Paged
from xradius.api.schema import Page
from xradius.api.shapes import Instant, Shape, Shown, Whole
from xradius.api.wire import json_response


class WebhookEndpointDetails(Shape):
    url = serializers.CharField(max_length=MAX_URL_LENGTH)
    events = serializers.ListField(
        child=serializers.ChoiceField(models.EventType.values),
        required=False,
        allow_null=True,
        help_text="None means all.",
    )
    enabled = serializers.BooleanField(required=False)


class WebhookEndpoint(Shown, WebhookEndpointDetails):
    id = serializers.IntegerField()
    manager_id = serializers.IntegerField()
    failing_since = Instant(allow_null=True)
    created_at = Instant()


class WebhookEndpointWithSecret(WebhookEndpoint):
    secret = serializers.CharField()


class WebhookDelivery(Shown):
    id = serializers.IntegerField()
    delivery_id = serializers.UUIDField(source="uuid", help_text="Sent as `X-GFN-Delivery`.")
    endpoint_id = serializers.IntegerField()
    event = serializers.CharField(source="type")
    status = serializers.ChoiceField(models.DeliveryStatus.values)
    attempts = serializers.IntegerField(source="claims")
    last_error = serializers.CharField(allow_blank=True)
    next_attempt_at = Instant(source="due_at", allow_null=True)
    created_at = Instant()
    ended_at = Instant(allow_null=True)


class DeliveryFilters(Paged):
    endpoint_id = Whole(required=False)
    status = serializers.ChoiceField(models.DeliveryStatus.values, required=False)


class Resent(TypedDict):
    resent: int


class WebhookEndpoints(Endpoint):
    @operation(Action.READ_WEBHOOKS, query=Paged, answers={200: Page(WebhookEndpoint)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(WebhookEndpoint, models.Endpoint.visible_to(call.actor))

    @operation(
        Action.MANAGE_WEBHOOKS,
        body=WebhookEndpointDetails,
        answers={201: WebhookEndpointWithSecret},
    )
    def post(self, call: Call) -> HttpResponse:
        """Subscribe to events. This is the only time that the secret is shown."""
        endpoint = services.add_endpoint(call.actor, **call.data)
        return call.one(WebhookEndpointWithSecret, endpoint, 201)


class OneWebhookEndpoint(Endpoint):
    @operation(Action.READ_WEBHOOKS, answers={200: WebhookEndpoint})
    def get(self, call: Call, endpoint_id: int) -> HttpResponse:
        return call.one(WebhookEndpoint, models.Endpoint.find(call.actor, endpoint_id))

    @operation(Action.MANAGE_WEBHOOKS, body=WebhookEndpointDetails, answers={200: WebhookEndpoint})
    def patch(self, call: Call, endpoint_id: int) -> HttpResponse:
        endpoint = services.edit_endpoint(call.actor, endpoint_id, **call.data)
        return call.one(WebhookEndpoint, endpoint)


class WebhookSecret(Endpoint):
    @operation(Action.MANAGE_WEBHOOKS, answers={200: WebhookEndpointWithSecret})
    def post(self, call: Call, endpoint_id: int) -> HttpResponse:
        """Replace the secret, from the next attempt on."""
        return call.one(WebhookEndpointWithSecret, services.replace_secret(call.actor, endpoint_id))


class ResendFailedDeliveries(Endpoint):
    @operation(Action.MANAGE_WEBHOOKS, answers={200: Resent})
    def post(self, call: Call, endpoint_id: int) -> HttpResponse:
        """Send again every failed delivery of this endpoint."""
        return json_response(Resent(resent=services.resend_failed(call.actor, endpoint_id)))


class WebhookDeliveries(Endpoint):
    @operation(Action.READ_WEBHOOKS, query=DeliveryFilters, answers={200: Page(WebhookDelivery)})
    def get(self, call: Call) -> HttpResponse:
        rows = models.Delivery.visible_to(call.actor).filter(**call.given("endpoint_id", "status"))
        return call.page(WebhookDelivery, rows.defer("body"))


class OneWebhookDelivery(Endpoint):
    @operation(Action.READ_WEBHOOKS, answers={200: WebhookDelivery})
    def get(self, call: Call, row_id: int) -> HttpResponse:
        return call.one(WebhookDelivery, models.Delivery.find(call.actor, row_id))


class ResendDelivery(Endpoint):
    @operation(Action.MANAGE_WEBHOOKS, answers={200: WebhookDelivery})
    def post(self, call: Call, row_id: int) -> HttpResponse:
        """Send it again now, under the same `delivery_id`."""
        return call.one(WebhookDelivery, services.resend(call.actor, row_id))


urlpatterns = [
    path("webhook-endpoints", WebhookEndpoints.as_view()),
    path("webhook-endpoints/<id:endpoint_id>", OneWebhookEndpoint.as_view()),
    path("webhook-endpoints/<id:endpoint_id>/secret", WebhookSecret.as_view()),
    path("webhook-endpoints/<id:endpoint_id>/resend", ResendFailedDeliveries.as_view()),
    path("webhook-deliveries", WebhookDeliveries.as_view()),
    path("webhook-deliveries/<id:row_id>", OneWebhookDelivery.as_view()),
    path("webhook-deliveries/<id:row_id>/resend", ResendDelivery.as_view()),
]
