"""Subscribers."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from core.text import fold
from tenants.roles import Action
from wallets.models import MAX_PASSWORD_BYTES, Subscriber
from wallets.search import search_subscribers
from wallets.subscribers import add_subscriber, edit_subscriber
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import AmountField, TextField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import InputSerializer, OutputSerializer


class UserDetailsSerializer(InputSerializer):
    username = serializers.CharField(max_length=128)
    password = TextField(MAX_PASSWORD_BYTES, trim_whitespace=False)
    full_name = TextField(200)
    phone = TextField(64)
    email = TextField(254)
    address = TextField(500)
    tax_id = TextField(64)
    language = TextField(8, help_text="en, ar, es, fr or sw. Empty means the tenant's.")
    reminders = serializers.BooleanField(required=False)
    ip_address = TextField(45, help_text="A fixed IPv4 address, unique in the tenant.")
    manager_id = WholeNumberField(
        required=False, allow_null=True, help_text="Only an owner sets this."
    )
    enabled = serializers.BooleanField(required=False)


class UserFiltersSerializer(PagedSerializer):
    username = TextField(128, help_text="The whole username, in any letter case.")
    search = TextField(200, help_text="Part of a username, name, phone or email.")
    walk_in = serializers.BooleanField(
        required=False, help_text="True lists the walk-ins that vouchers made, and no others."
    )


class UserSerializer(OutputSerializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    full_name = serializers.CharField()
    phone = serializers.CharField()
    email = serializers.CharField()
    address = serializers.CharField()
    tax_id = serializers.CharField()
    language = serializers.CharField()
    reminders = serializers.BooleanField()
    ip_address = serializers.CharField(allow_null=True)
    walk_in = serializers.BooleanField()
    manager_id = serializers.IntegerField(allow_null=True)
    enabled = serializers.BooleanField()
    balance = AmountField(source="wallet.balance")


class Users(Endpoint):
    @operation(Action.READ, query=UserFiltersSerializer, responses={200: Page(UserSerializer)})
    def get(self, call: Call) -> HttpResponse:
        # Naming a walk-in's whole username asks for them too.
        walk_in = call.data.get("walk_in", None if "username" in call.data else False)
        rows = search_subscribers(call.actor, call.data.get("search", ""), walk_in=walk_in)
        if "username" in call.data:
            rows = rows.filter(username_key=fold(call.data["username"]))
        return call.page(UserSerializer, rows.select_related("wallet").defer("password"))

    @operation(Action.EDIT_SUBSCRIBERS, body=UserDetailsSerializer, responses={201: UserSerializer})
    def post(self, call: Call) -> HttpResponse:
        return call.one(UserSerializer, add_subscriber(call.actor, **call.data), 201)


class OneUser(Endpoint):
    @operation(Action.READ, responses={200: UserSerializer})
    def get(self, call: Call, user_id: int) -> HttpResponse:
        return call.one(UserSerializer, Subscriber.find(call.actor, user_id))

    @operation(
        Action.EDIT_SUBSCRIBERS,
        body=UserDetailsSerializer,
        responses={200: UserSerializer},
        while_paused=True,
    )
    def patch(self, call: Call, user_id: int) -> HttpResponse:
        return call.one(UserSerializer, edit_subscriber(call.actor, user_id, **call.data))


urlpatterns = [
    path("users", Users.as_view()),
    path("users/<id:user_id>", OneUser.as_view()),
]
