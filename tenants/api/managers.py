"""The tenant, its managers and their tokens."""

from typing import TypedDict

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from tenants import models
from tenants.phones import country_of
from tenants.roles import Action, Role
from tenants.services import edit_manager, edit_tenant
from tenants.tokens import issue_token, revoke_token
from wallets.onboarding import add_manager
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import AmountField, InstantField, PercentField, TextField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import InputSerializer, OutputSerializer
from web.api.wire import json_response


class ManagerDetailsSerializer(InputSerializer):
    username = serializers.CharField(max_length=64)
    password = serializers.CharField(max_length=256, required=False, trim_whitespace=False)
    role = serializers.ChoiceField(Role.values)
    credit_limit = AmountField(allow_zero=True, required=False)
    commission_percent = PercentField(places=2, required=False)
    enabled = serializers.BooleanField(required=False)
    phone = TextField(64)
    email = TextField(254)
    language = TextField(8, help_text="Empty means the tenant's.")


class ManagerSerializer(OutputSerializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    role = serializers.ChoiceField(Role.values)
    credit_limit = AmountField()
    commission_percent = PercentField(places=2)
    enabled = serializers.BooleanField()
    phone = serializers.CharField()
    email = serializers.CharField()
    language = serializers.CharField()
    balance = AmountField(source="wallet.balance")


class MeSerializer(ManagerSerializer):
    tenant = serializers.CharField(source="tenant.slug")
    currency = serializers.CharField(source="tenant.currency_code")
    timezone = serializers.CharField(source="tenant.timezone")


class TenantDetailsSerializer(InputSerializer):
    name = serializers.CharField(max_length=200)
    timezone = serializers.CharField(max_length=64)
    address = TextField(500)
    tax_id = TextField(64)
    tax_percent = PercentField(places=3)
    currency = serializers.CharField(
        max_length=3, required=False, help_text="Only until the first price or journal line."
    )
    country = TextField(2, help_text="ISO 3166. Empty means that of the time zone.")
    language = serializers.ChoiceField(models.Language.values, required=False)
    quiet_from_hour = WholeNumberField(min_value=0, max_value=23, required=False)
    quiet_until_hour = WholeNumberField(min_value=0, max_value=23, required=False)
    expired_pool = TextField(64)
    portal_enabled = serializers.BooleanField(required=False)
    brand_colour = TextField(7, help_text="Such as #0f766e.")


class TenantSerializer(OutputSerializer):
    slug = serializers.CharField()
    name = serializers.CharField()
    currency = serializers.CharField(source="currency_code")
    timezone = serializers.CharField()
    address = serializers.CharField()
    tax_id = serializers.CharField()
    tax_percent = PercentField(places=3)
    country = serializers.SerializerMethodField()
    language = serializers.CharField()
    quiet_from_hour = serializers.IntegerField()
    quiet_until_hour = serializers.IntegerField()
    expired_pool = serializers.CharField()
    portal_enabled = serializers.BooleanField()
    brand_colour = serializers.CharField()
    series = serializers.IntegerField()
    paused = serializers.BooleanField()

    def get_country(self, tenant: models.Tenant) -> str:
        return country_of(tenant)


class TokenDetailsSerializer(InputSerializer):
    name = serializers.CharField(max_length=100)


class TokenSerializer(OutputSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created_at = InstantField()
    revoked_at = InstantField(allow_null=True)


class NewToken(TypedDict):
    id: int
    token: str


class Caller(Endpoint):
    @operation(Action.READ, responses={200: MeSerializer})
    def get(self, call: Call) -> HttpResponse:
        """The manager whom the token names."""
        return call.one(MeSerializer, call.actor.manager)


class OwnTenant(Endpoint):
    @operation(Action.READ, responses={200: TenantSerializer})
    def get(self, call: Call) -> HttpResponse:
        return call.one(TenantSerializer, models.Tenant.objects.get(id=call.actor.tenant.id))

    @operation(
        Action.MANAGE,
        body=TenantDetailsSerializer,
        responses={200: TenantSerializer},
        while_paused=True,
    )
    def patch(self, call: Call) -> HttpResponse:
        return call.one(TenantSerializer, edit_tenant(call.actor, **call.data))


class Managers(Endpoint):
    @operation(Action.READ, query=PagedSerializer, responses={200: Page(ManagerSerializer)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(
            ManagerSerializer, models.Manager.visible_to(call.actor).select_related("wallet")
        )

    @operation(Action.MANAGE, body=ManagerDetailsSerializer, responses={201: ManagerSerializer})
    def post(self, call: Call) -> HttpResponse:
        return call.one(ManagerSerializer, add_manager(call.actor, **call.data), 201)


class OneManager(Endpoint):
    @operation(Action.READ, responses={200: ManagerSerializer})
    def get(self, call: Call, manager_id: int) -> HttpResponse:
        return call.one(ManagerSerializer, models.Manager.find(call.actor, manager_id))

    @operation(
        Action.MANAGE,
        body=ManagerDetailsSerializer,
        responses={200: ManagerSerializer},
        while_paused=True,
    )
    def patch(self, call: Call, manager_id: int) -> HttpResponse:
        return call.one(ManagerSerializer, edit_manager(call.actor, manager_id, **call.data))


class Tokens(Endpoint):
    @operation(Action.READ_SECRETS, query=PagedSerializer, responses={200: Page(TokenSerializer)})
    def get(self, call: Call, manager_id: int) -> HttpResponse:
        return call.page(TokenSerializer, models.Manager.find(call.actor, manager_id).tokens.all())

    @operation(Action.MANAGE, body=TokenDetailsSerializer, responses={201: NewToken})
    def post(self, call: Call, manager_id: int) -> HttpResponse:
        """Make a token. This is the only time that it is shown."""
        token, secret = issue_token(call.actor, manager_id=manager_id, **call.data)
        return json_response(NewToken(id=token.id, token=secret), 201)


class OneToken(Endpoint):
    @operation(Action.REVOKE, responses={204: None})
    def delete(self, call: Call, manager_id: int, token_id: int) -> HttpResponse:
        """Revoke a token, from the next request on."""
        revoke_token(call.actor, manager_id=manager_id, token_id=token_id)
        return HttpResponse(status=204)


urlpatterns = [
    path("me", Caller.as_view()),
    path("tenant", OwnTenant.as_view()),
    path("managers", Managers.as_view()),
    path("managers/<id:manager_id>", OneManager.as_view()),
    path("managers/<id:manager_id>/tokens", Tokens.as_view()),
    path("managers/<id:manager_id>/tokens/<id:token_id>", OneToken.as_view()),
]
