"""Message channels, the texts that they carry, and what has been sent."""

from functools import partial
from typing import TypedDict

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from notices import models, services
from notices.previews import preview, previews, with_display_texts
from notices.queries import listed_messages
from tenants.models import Language
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import InstantField, TextField, WholeNumberField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.api.serializers import InputSerializer, OutputSerializer
from web.api.wire import json_response

STATUSES = [
    status for status in models.MessageStatus.values if status != models.MessageStatus.SKIPPED
]


class MessageChannelChangesSerializer(InputSerializer):
    url = serializers.CharField(max_length=models.MAX_URL_LENGTH, help_text="Never shown again.")
    enabled = serializers.BooleanField(required=False)


class MessageChannelDetailsSerializer(MessageChannelChangesSerializer):
    kind = serializers.ChoiceField(models.ChannelKind.values)


class MessageChannelSerializer(OutputSerializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(models.ChannelKind.values)
    name = serializers.CharField(help_text="The gateway or the mail server.")
    enabled = serializers.BooleanField()
    failing_since = InstantField(allow_null=True)
    created_at = InstantField()


class TestMessageSerializer(InputSerializer):
    to = serializers.CharField(max_length=254, help_text="A phone number or an email address.")


class TestMessageResult(TypedDict):
    sent: bool
    error: str


class MessageFiltersSerializer(PagedSerializer):
    user_id = WholeNumberField(required=False)
    event = serializers.ChoiceField(models.MessageEvent.values, required=False)
    status = serializers.ChoiceField(STATUSES, required=False)


class MessageSerializer(OutputSerializer):
    id = serializers.IntegerField()
    user_id = serializers.IntegerField(source="subscriber_id", allow_null=True)
    manager_id = serializers.IntegerField(allow_null=True)
    channel_id = serializers.IntegerField(allow_null=True)
    to = serializers.CharField(source="recipient")
    event = serializers.ChoiceField(models.MessageEvent.values)
    status = serializers.ChoiceField(STATUSES)
    text = serializers.CharField(help_text="Any code is masked.")
    last_error = serializers.CharField()
    next_attempt_at = InstantField(source="due_at", allow_null=True)
    created_at = InstantField()
    ended_at = InstantField(allow_null=True)


class MessageTextFiltersSerializer(InputSerializer):
    language = serializers.ChoiceField(Language.values, required=False)


class MessageTextChangeSerializer(MessageTextFiltersSerializer):
    text = TextField(models.MAX_TEXT_LENGTH, required=True, help_text="Empty means the standard.")


class MessageTextSerializer(OutputSerializer):
    name = serializers.CharField()
    event = serializers.ChoiceField(models.MessageEvent.values)
    language = serializers.CharField()
    text = serializers.CharField()
    is_standard = serializers.BooleanField()
    placeholders = serializers.ListField(child=serializers.CharField())
    example = serializers.CharField()
    sms_count = serializers.IntegerField(help_text="Of the example.")


class MessageChannels(Endpoint):
    @operation(
        Action.READ_SECRETS, query=PagedSerializer, responses={200: Page(MessageChannelSerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        return call.page(MessageChannelSerializer, models.MessageChannel.visible_to(call.actor))

    @operation(
        Action.MANAGE,
        body=MessageChannelDetailsSerializer,
        responses={201: MessageChannelSerializer},
    )
    def post(self, call: Call) -> HttpResponse:
        channel = services.add_channel(call.actor, **call.data)
        return call.one(MessageChannelSerializer, channel, 201)


class OneMessageChannel(Endpoint):
    @operation(Action.READ_SECRETS, responses={200: MessageChannelSerializer})
    def get(self, call: Call, channel_id: int) -> HttpResponse:
        channel = models.MessageChannel.find(call.actor, channel_id)
        return call.one(MessageChannelSerializer, channel)

    @operation(
        Action.MANAGE,
        while_paused=True,
        body=MessageChannelChangesSerializer,
        responses={200: MessageChannelSerializer},
    )
    def patch(self, call: Call, channel_id: int) -> HttpResponse:
        channel = services.edit_channel(call.actor, channel_id, **call.data)
        return call.one(MessageChannelSerializer, channel)


class TryMessageChannel(Endpoint):
    @operation(Action.MANAGE, body=TestMessageSerializer, responses={200: TestMessageResult})
    def post(self, call: Call, channel_id: int) -> HttpResponse:
        """Send a test message now, and say how it went."""
        error = services.send_test_message(call.actor, channel_id, **call.data)
        return json_response(TestMessageResult(sent=not error, error=error))


class Messages(Endpoint):
    @operation(
        Action.READ, query=MessageFiltersSerializer, responses={200: Page(MessageSerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        rows = listed_messages(call.actor).filter(**call.given("event", "status"))
        if "user_id" in call.data:
            rows = rows.filter(subscriber_id=call.data["user_id"])
        return call.page(
            MessageSerializer, rows, prepare=partial(with_display_texts, call.actor.tenant)
        )


class MessageTexts(Endpoint):
    @operation(
        Action.READ_SECRETS,
        query=MessageTextFiltersSerializer,
        responses={200: Page(MessageTextSerializer)},
    )
    def get(self, call: Call) -> HttpResponse:
        """Every text, in one language: by default the tenant's."""
        tenant = call.actor.tenant
        texts = previews(tenant, call.data.get("language") or tenant.language)
        results = [call.shown(MessageTextSerializer, text) for text in texts]
        return json_response({"results": results, "next": None})


class OneMessageText(Endpoint):
    @operation(
        Action.MANAGE, body=MessageTextChangeSerializer, responses={200: MessageTextSerializer}
    )
    def put(self, call: Call, name: str) -> HttpResponse:
        """Reword a text, in one language: by default the tenant's."""
        language = call.data.get("language") or call.actor.tenant.language
        services.set_wording(call.actor, template=name, language=language, text=call.data["text"])
        return call.one(MessageTextSerializer, preview(call.actor.tenant, name, language))


urlpatterns = [
    path("message-channels", MessageChannels.as_view()),
    path("message-channels/<id:channel_id>", OneMessageChannel.as_view()),
    path("message-channels/<id:channel_id>/test", TryMessageChannel.as_view()),
    path("messages", Messages.as_view()),
    path("message-texts", MessageTexts.as_view()),
    path("message-texts/<str:name>", OneMessageText.as_view()),
]
