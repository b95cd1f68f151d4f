"""Subscribers."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from core.text import fold
from tenants.roles import Action
from wallets.models import MAX_PASSWORD_BYTES, Subscriber
from wallets.subscribers import add_subscriber, edit_subscriber
from xradius.api.endpoint import Call, Endpoint, operation
from xradius.api.paging import Paged
from xradius.api.schema import Page
from xradius.api.shapes import Amount, Shape, Shown, Text, Whole


class UserDetails(Shape):
    username = serializers.CharField(max_length=128)
    password = Text(MAX_PASSWORD_BYTES, trim_whitespace=False)
    full_name = Text(200)
    phone = Text(64)
    email = Text(254)
    manager_id = Whole(required=False, allow_null=True, help_text="Only an owner sets this.")
    enabled = serializers.BooleanField(required=False)


class UserFilters(Paged):
    username = Text(128, help_text="The whole username, in any letter case.")
    search = Text(200, help_text="Part of a username, name, phone or email.")


class User(Shown):
    id = serializers.IntegerField()
    username = serializers.CharField()
    full_name = serializers.CharField()
    phone = serializers.CharField()
    email = serializers.CharField()
    manager_id = serializers.IntegerField(allow_null=True)
    enabled = serializers.BooleanField()
    balance = Amount(source="wallet.balance")


class Users(Endpoint):
    @operation(Action.READ, query=UserFilters, answers={200: Page(User)})
    def get(self, call: Call) -> HttpResponse:
        rows = Subscriber.visible_to(call.actor).filter(
            Subscriber.matching(call.data.get("search", ""))
        )
        if "username" in call.data:
            rows = rows.filter(username_key=fold(call.data["username"]))
        return call.page(User, rows.select_related("wallet").defer("password"))

    @operation(Action.EDIT_SUBSCRIBERS, body=UserDetails, answers={201: User})
    def post(self, call: Call) -> HttpResponse:
        return call.one(User, add_subscriber(call.actor, **call.data), 201)


class OneUser(Endpoint):
    @operation(Action.READ, answers={200: User})
    def get(self, call: Call, user_id: int) -> HttpResponse:
        return call.one(User, Subscriber.find(call.actor, user_id))

    @operation(Action.EDIT_SUBSCRIBERS, body=UserDetails, answers={200: User})
    def patch(self, call: Call, user_id: int) -> HttpResponse:
        return call.one(User, edit_subscriber(call.actor, user_id, **call.data))


urlpatterns = [
    path("users", Users.as_view()),
    path("users/<id:user_id>", OneUser.as_view()),
]
