"""The tenant, its managers and their tokens."""

from typing import TypedDict

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from tenants import models
from tenants.roles import Action, Role
from tenants.services import edit_manager, edit_tenant
from tenants.tokens import issue_token, revoke_token
from wallets.opening import add_manager
from xradius.api.endpoint import Call, Endpoint, operation
from xradius.api.paging import Paged
from xradius.api.schema import Page
from xradius.api.shapes import Amount, Instant, Percent, Shape, Shown, Text
from xradius.api.wire import json_response


class ManagerDetails(Shape):
    username = serializers.CharField(max_length=64)
    password = serializers.CharField(max_length=256, required=False, trim_whitespace=False)
    role = serializers.ChoiceField(Role.values)
    credit_limit = Amount(allow_zero=True, required=False)
    commission_percent = Percent(places=2, required=False)
    enabled = serializers.BooleanField(required=False)


class Manager(Shown):
    id = serializers.IntegerField()
    username = serializers.CharField()
    role = serializers.ChoiceField(Role.values)
    credit_limit = Amount()
    commission_percent = Percent(places=2)
    enabled = serializers.BooleanField()
    balance = Amount(source="wallet.balance")


class Me(Manager):
    tenant = serializers.CharField(source="tenant.slug")
    currency = serializers.CharField(source="tenant.currency_code")
    timezone = serializers.CharField(source="tenant.timezone")


class TenantDetails(Shape):
    name = serializers.CharField(max_length=200)
    timezone = serializers.CharField(max_length=64)
    address = Text(500)
    tax_id = Text(64)
    tax_percent = Percent(places=3)


class Tenant(Shown):
    slug = serializers.CharField()
    name = serializers.CharField()
    currency = serializers.CharField(source="currency_code")
    timezone = serializers.CharField()
    address = serializers.CharField()
    tax_id = serializers.CharField()
    tax_percent = Percent(places=3)
    paused = serializers.BooleanField()


class TokenDetails(Shape):
    name = serializers.CharField(max_length=100)


class Token(Shown):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created_at = Instant()
    revoked_at = Instant(allow_null=True)


class NewToken(TypedDict):
    id: int
    token: str


class Caller(Endpoint):
    @operation(Action.READ, answers={200: Me})
    def get(self, call: Call) -> HttpResponse:
        """The manager whom the token names."""
        return call.one(Me, call.actor.manager)


class OwnTenant(Endpoint):
    @operation(Action.READ, answers={200: Tenant})
    def get(self, call: Call) -> HttpResponse:
        return call.one(Tenant, models.Tenant.objects.get(id=call.actor.tenant.id))

    @operation(Action.MANAGE, body=TenantDetails, answers={200: Tenant})
    def patch(self, call: Call) -> HttpResponse:
        return call.one(Tenant, edit_tenant(call.actor, **call.data))


class Managers(Endpoint):
    @operation(Action.READ, query=Paged, answers={200: Page(Manager)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(Manager, models.Manager.visible_to(call.actor).select_related("wallet"))

    @operation(Action.MANAGE, body=ManagerDetails, answers={201: Manager})
    def post(self, call: Call) -> HttpResponse:
        return call.one(Manager, add_manager(call.actor, **call.data), 201)


class OneManager(Endpoint):
    @operation(Action.READ, answers={200: Manager})
    def get(self, call: Call, manager_id: int) -> HttpResponse:
        return call.one(Manager, models.Manager.find(call.actor, manager_id))

    @operation(Action.MANAGE, body=ManagerDetails, answers={200: Manager})
    def patch(self, call: Call, manager_id: int) -> HttpResponse:
        return call.one(Manager, edit_manager(call.actor, manager_id, **call.data))


class Tokens(Endpoint):
    @operation(Action.READ_SECRETS, query=Paged, answers={200: Page(Token)})
    def get(self, call: Call, manager_id: int) -> HttpResponse:
        return call.page(Token, models.Manager.find(call.actor, manager_id).tokens.all())

    @operation(Action.MANAGE, body=TokenDetails, answers={201: NewToken})
    def post(self, call: Call, manager_id: int) -> HttpResponse:
        """Make a token. This is the only time that it is shown."""
        token, secret = issue_token(call.actor, manager_id=manager_id, **call.data)
        return json_response(NewToken(id=token.id, token=secret), 201)


class OneToken(Endpoint):
    @operation(Action.MANAGE, answers={204: None})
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
