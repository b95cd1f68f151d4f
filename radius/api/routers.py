"""Routers, and the sessions that they report."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from core import clock
from radius import models, queries
from radius.disconnects import request_disconnect
from radius.routers import add_router, edit_router
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import InstantField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import InputSerializer, OutputSerializer


class RouterDetailsSerializer(InputSerializer):
    name = serializers.CharField(max_length=100)
    address = serializers.CharField(max_length=45, help_text="Where its packets come from.")
    secret = serializers.CharField(
        max_length=128, required=False, write_only=True, trim_whitespace=False
    )
    kind = serializers.ChoiceField(models.RouterKind.values, required=False)
    disconnect_port = WholeNumberField(max_value=65535, required=False, allow_null=True)
    require_message_authenticator = serializers.BooleanField(required=False)
    enabled = serializers.BooleanField(required=False)


class RouterSerializer(OutputSerializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    address = serializers.CharField()
    kind = serializers.CharField()
    disconnect_port = serializers.IntegerField(allow_null=True)
    require_message_authenticator = serializers.BooleanField()
    enabled = serializers.BooleanField()
    last_heard_at = InstantField(allow_null=True)


class Routers(Endpoint):
    @operation(Action.READ, query=PagedSerializer, responses={200: Page(RouterSerializer)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(RouterSerializer, models.Router.visible_to(call.actor))

    @operation(Action.MANAGE, body=RouterDetailsSerializer, responses={201: RouterSerializer})
    def post(self, call: Call) -> HttpResponse:
        """With no `secret`, a random one is made. The router's page shows it to an owner."""
        return call.one(RouterSerializer, add_router(call.actor, **call.data), 201)


class OneRouter(Endpoint):
    @operation(Action.READ, responses={200: RouterSerializer})
    def get(self, call: Call, router_id: int) -> HttpResponse:
        return call.one(RouterSerializer, models.Router.find(call.actor, router_id))

    @operation(Action.REVOKE, body=RouterDetailsSerializer, responses={200: RouterSerializer})
    def patch(self, call: Call, router_id: int) -> HttpResponse:
        return call.one(RouterSerializer, edit_router(call.actor, router_id, **call.data))


class SessionFilterSerializer(PagedSerializer):
    user_id = WholeNumberField(required=False, source="subscriber_id")
    router_id = WholeNumberField(required=False)
    online = serializers.BooleanField(required=False)


class SessionSerializer(OutputSerializer):
    id = serializers.IntegerField()
    user_id = serializers.IntegerField(source="subscriber_id")
    router_id = serializers.IntegerField(allow_null=True)
    acct_session_id = serializers.CharField()
    device = serializers.CharField(help_text="Its Calling-Station-Id, usually a MAC.")
    address = serializers.CharField()
    online = serializers.SerializerMethodField()
    in_expired_pool = serializers.BooleanField()
    started_at = InstantField()
    last_seen_at = InstantField()
    ended_at = InstantField(allow_null=True)
    end_cause = serializers.CharField()
    disconnect_reason = serializers.CharField()
    seconds = serializers.IntegerField()
    upload_bytes = serializers.IntegerField()
    download_bytes = serializers.IntegerField()

    def get_online(self, session: models.Session) -> bool:
        return session.is_online(clock.now())


class Sessions(Endpoint):
    @operation(Action.READ, query=SessionFilterSerializer, responses={200: Page(SessionSerializer)})
    def get(self, call: Call) -> HttpResponse:
        filters = call.given("subscriber_id", "router_id", "online")
        return call.page(SessionSerializer, queries.sessions(call.actor, **filters))


class OneSession(Endpoint):
    @operation(Action.READ, responses={200: SessionSerializer})
    def get(self, call: Call, session_id: int) -> HttpResponse:
        return call.one(SessionSerializer, models.Session.find(call.actor, session_id))


class DisconnectSession(Endpoint):
    @operation(Action.DISCONNECT, responses={202: SessionSerializer})
    def post(self, call: Call, session_id: int) -> HttpResponse:
        """Have its router asked to end it. Asking again changes nothing, so it needs no key."""
        return call.one(SessionSerializer, request_disconnect(call.actor, session_id), 202)


urlpatterns = [
    path("routers", Routers.as_view()),
    path("routers/<id:router_id>", OneRouter.as_view()),
    path("sessions", Sessions.as_view()),
    path("sessions/<id:session_id>", OneSession.as_view()),
    path("sessions/<id:session_id>/disconnect", DisconnectSession.as_view()),
]
