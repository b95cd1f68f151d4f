"""Payment providers, and the callbacks that they have sent."""

from typing import Any

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from payments.providers import models, services
from payments.providers.backends import backend_of
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import InstantField, TextField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import InputSerializer, OutputSerializer
from web.hosts import origin_of

MAX_SECRET_LENGTH = 500
MAX_ADDRESSES = 100
FOR_OWNERS = "Only owners are shown this."


class ProviderDetailsSerializer(InputSerializer):
    method = serializers.CharField(max_length=32)
    enabled = serializers.BooleanField(required=False)
    api_url = TextField(2000, help_text="Empty means the provider's live API.")
    shortcode = TextField(12)
    consumer_key = TextField(MAX_SECRET_LENGTH, write_only=True)
    consumer_secret = TextField(MAX_SECRET_LENGTH, write_only=True)
    passkey = TextField(MAX_SECRET_LENGTH, write_only=True)
    nominated_number = TextField(15)
    allowed_addresses = serializers.ListField(
        child=serializers.CharField(max_length=64),
        max_length=MAX_ADDRESSES,
        required=False,
        allow_null=True,
    )
    webhook_secret = TextField(MAX_SECRET_LENGTH, write_only=True)
    secret_key = TextField(MAX_SECRET_LENGTH, write_only=True)


class NewProviderSerializer(ProviderDetailsSerializer):
    kind = serializers.ChoiceField(models.ProviderKind.values)


class ProviderSerializer(OutputSerializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(models.ProviderKind.values)
    method = serializers.CharField()
    enabled = serializers.BooleanField()
    shortcode = serializers.CharField(allow_blank=True)
    takes_checkouts = serializers.BooleanField()
    last_heard_at = InstantField(allow_null=True)
    callback_url = serializers.CharField(required=False, help_text=FOR_OWNERS)
    api_url = serializers.CharField(required=False, help_text=FOR_OWNERS)
    nominated_number = serializers.CharField(required=False, allow_blank=True, help_text=FOR_OWNERS)
    allowed_addresses = serializers.ListField(
        child=serializers.CharField(), required=False, help_text=FOR_OWNERS
    )
    problem = serializers.CharField(required=False, allow_blank=True, help_text=FOR_OWNERS)


class ProviderCallbackSerializer(OutputSerializer):
    id = serializers.IntegerField()
    provider_id = serializers.IntegerField()
    status = serializers.ChoiceField(models.CallbackStatus.values)
    reference = serializers.CharField(allow_blank=True)
    problem = serializers.CharField(allow_blank=True)
    body = serializers.CharField(allow_blank=True)
    created_at = InstantField()


class CallbackFiltersSerializer(PagedSerializer):
    provider_id = WholeNumberField(required=False)
    status = serializers.ChoiceField(models.CallbackStatus.values, required=False)


def _shown(call: Call, provider: models.Provider) -> dict[str, Any]:
    backend = backend_of(provider)
    fields = {
        "id": provider.id,
        "kind": provider.kind,
        "method": provider.method,
        "enabled": provider.enabled,
        "shortcode": provider.shortcode,
        "takes_checkouts": backend.can_check_out,
        "last_heard_at": provider.last_heard_at,
    }
    if call.actor.may(Action.READ_SECRETS):
        fields |= {
            "callback_url": provider.callback_url(origin_of(call.request._request)),
            "api_url": backend.api_url,
            "nominated_number": provider.nominated_number,
            "allowed_addresses": provider.allowed_addresses,
            "problem": provider.callback_problem or provider.pull_problem,
        }
    return fields


def _one(call: Call, provider: models.Provider, status: int = 200) -> HttpResponse:
    return call.one(ProviderSerializer, _shown(call, provider), status)


class Providers(Endpoint):
    @operation(Action.READ, query=PagedSerializer, responses={200: Page(ProviderSerializer)})
    def get(self, call: Call) -> HttpResponse:
        rows = models.Provider.visible_to(call.actor)
        return call.page(
            ProviderSerializer, rows, prepare=lambda page: [_shown(call, row) for row in page]
        )

    @operation(Action.MANAGE, body=NewProviderSerializer, responses={201: ProviderSerializer})
    def post(self, call: Call) -> HttpResponse:
        return _one(call, services.add_provider(call.actor, **call.data), 201)


class OneProvider(Endpoint):
    @operation(Action.READ, responses={200: ProviderSerializer})
    def get(self, call: Call, provider_id: int) -> HttpResponse:
        return _one(call, models.Provider.find(call.actor, provider_id))

    @operation(Action.REVOKE, body=ProviderDetailsSerializer, responses={200: ProviderSerializer})
    def patch(self, call: Call, provider_id: int) -> HttpResponse:
        return _one(call, services.edit_provider(call.actor, provider_id, **call.data))


class ProviderSecret(Endpoint):
    @operation(Action.REVOKE, responses={200: ProviderSerializer})
    def post(self, call: Call, provider_id: int) -> HttpResponse:
        """Replace the secret in `callback_url`. The old URL stops working at once."""
        return _one(call, services.replace_callback_url(call.actor, provider_id))


class CheckProvider(Endpoint):
    @operation(Action.MANAGE, responses={200: ProviderSerializer})
    def post(self, call: Call, provider_id: int) -> HttpResponse:
        """Call the provider. A failure is 422 `provider_failed`, and its message says why."""
        return _one(call, services.check_connection(call.actor, provider_id))


class RegisterProvider(Endpoint):
    @operation(Action.MANAGE, responses={200: ProviderSerializer})
    def post(self, call: Call, provider_id: int) -> HttpResponse:
        """Tell the provider to send its callbacks to `callback_url`."""
        origin = origin_of(call.request._request)
        return _one(call, services.register_callback_url(call.actor, provider_id, origin=origin))


class ProviderCallbacks(Endpoint):
    @operation(
        Action.AUDIT,
        query=CallbackFiltersSerializer,
        responses={200: Page(ProviderCallbackSerializer)},
    )
    def get(self, call: Call) -> HttpResponse:
        rows = models.Callback.visible_to(call.actor).filter(**call.given("provider_id", "status"))
        return call.page(ProviderCallbackSerializer, rows)


class RetryProviderCallback(Endpoint):
    @operation(Action.MANAGE, responses={200: ProviderCallbackSerializer})
    def post(self, call: Call, callback_id: int) -> HttpResponse:
        """Try again to book it. The answer's `status` says how that went."""
        callback = services.retry_callback(call.actor, callback_id)
        return call.one(ProviderCallbackSerializer, callback)


class DismissProviderCallback(Endpoint):
    @operation(Action.MANAGE, responses={200: ProviderCallbackSerializer})
    def post(self, call: Call, callback_id: int) -> HttpResponse:
        callback = services.dismiss_callback(call.actor, callback_id)
        return call.one(ProviderCallbackSerializer, callback)


urlpatterns = [
    path("providers", Providers.as_view()),
    path("providers/<id:provider_id>", OneProvider.as_view()),
    path("providers/<id:provider_id>/secret", ProviderSecret.as_view()),
    path("providers/<id:provider_id>/test", CheckProvider.as_view()),
    path("providers/<id:provider_id>/register", RegisterProvider.as_view()),
    path("provider-callbacks", ProviderCallbacks.as_view()),
    path("provider-callbacks/<id:callback_id>/retry", RetryProviderCallback.as_view()),
    path("provider-callbacks/<id:callback_id>/dismiss", DismissProviderCallback.as_view()),
]
