"""Reads the journal, and finds what a key made."""

from typing import TypedDict

from django.db.models import Q
from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from core.keys import MAX_STORED_KEY_LENGTH
from tenants.roles import Action
from tenants.tables import records_of_key
from wallets.models import Kind, Line, Wallet
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import AmountField, InstantField, WholeNumberField
from web.api.paging import DateRangeSerializer, PagedSerializer, between
from web.api.schema import Page
from web.api.serializers import InputSerializer, OutputSerializer
from web.api.wire import json_response


class Party(TypedDict):
    type: str
    id: int | None


def _party(account: str, wallet: Wallet | None) -> Party:
    return {"type": account, "id": wallet.subscriber_id or wallet.manager_id if wallet else None}


class JournalLineSerializer(OutputSerializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(Kind.values)
    amount = AmountField()
    source = serializers.SerializerMethodField()  # type: ignore[assignment]
    destination = serializers.SerializerMethodField()
    request_id = serializers.CharField()
    method = serializers.CharField()
    reference = serializers.CharField()
    note = serializers.CharField()
    actor_id = serializers.IntegerField(allow_null=True)
    reverses = serializers.IntegerField(source="reverses_id", allow_null=True)
    corrects = serializers.IntegerField(source="corrects_id", allow_null=True)
    follows = serializers.IntegerField(source="follows_id", allow_null=True)
    drawer_manager_id = serializers.IntegerField(source="drawer_id", allow_null=True)
    mistake = serializers.BooleanField()
    paid_at = InstantField(allow_null=True)
    created_at = InstantField()

    def get_source(self, line: Line) -> Party:
        return _party(line.source_account, line.source)

    def get_destination(self, line: Line) -> Party:
        return _party(line.destination_account, line.destination)


class JournalFiltersSerializer(PagedSerializer, DateRangeSerializer):
    user_id = WholeNumberField(required=False)
    manager_id = WholeNumberField(
        required=False, help_text="Lines on this manager's wallet, or made by them."
    )
    kind = serializers.ChoiceField(Kind.values, required=False)


class LookupSerializer(InputSerializer):
    # Any key may be looked up, those of the admin UI and the system too.
    request_id = serializers.CharField(max_length=MAX_STORED_KEY_LENGTH, trim_whitespace=False)


class Found(TypedDict):
    table: str
    id: int
    request_id: str


class LookupResult(TypedDict):
    results: list[Found]


class Journal(Endpoint):
    @operation(
        Action.READ, query=JournalFiltersSerializer, responses={200: Page(JournalLineSerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        lines = Line.visible_to(call.actor).filter(
            between(call.data, call.actor.tenant.zone), **call.given("kind")
        )
        if user_id := call.data.get("user_id"):
            lines = lines.filter(Line.about(user_id))
        if manager_id := call.data.get("manager_id"):
            wallet = Wallet.of(call.actor.tenant).filter(manager_id=manager_id)
            lines = lines.filter(Line.touching(wallet) | Q(actor_id=manager_id))
        return call.page(JournalLineSerializer, lines.select_related("source", "destination"))


class OneJournalLine(Endpoint):
    @operation(Action.READ, responses={200: JournalLineSerializer})
    def get(self, call: Call, line_id: int) -> HttpResponse:
        return call.one(JournalLineSerializer, Line.find(call.actor, line_id))


class RequestLookup(Endpoint):
    @operation(Action.READ, body=LookupSerializer, responses={200: LookupResult})
    def post(self, call: Call) -> HttpResponse:
        """Every record, legs included, that a key made and the caller may see."""
        results = [
            Found(table=record._meta.db_table, id=record.pk, request_id=record.request_id)
            for record in records_of_key(call.actor, call.data["request_id"])
        ]
        return json_response(LookupResult(results=results))


urlpatterns = [
    path("journal", Journal.as_view()),
    path("journal/<id:line_id>", OneJournalLine.as_view()),
    path("requests/lookup", RequestLookup.as_view()),
]
