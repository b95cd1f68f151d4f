"""The journal as a feed, and the last check of the books."""

from django.http import HttpResponse
from django.urls import path
from django.utils.http import urlencode
from rest_framework import serializers

from books.feed import read_feed
from books.reconciliation import ask_for_check, last_check
from books.seals import latest_seal
from tenants.roles import Action
from wallets.api.journal import JournalLineSerializer
from web.api.fields import InstantField, WholeNumberField
from web.api.paging import MAX_PAGE_SIZE, PAGE_SIZE
from web.api.serializers import InputSerializer, OutputSerializer
from web.api.views import ApiCall, ApiView, operation


class FeedQuerySerializer(InputSerializer):
    after = WholeNumberField(min_value=0, default=0, help_text="The last position that was read.")
    series = WholeNumberField(required=False, help_text="The series under which it was read.")
    page_size = WholeNumberField(max_value=MAX_PAGE_SIZE, default=PAGE_SIZE)


class FeedLineSerializer(JournalLineSerializer):
    position = serializers.IntegerField(source="link.position")
    seal = serializers.CharField(source="link.seal")

    class Meta(JournalLineSerializer.Meta):
        fields = [*JournalLineSerializer.Meta.fields, "position", "seal"]


class FeedPageSerializer(OutputSerializer):
    results = FeedLineSerializer(many=True)
    series = serializers.IntegerField()
    next = serializers.CharField(allow_null=True, help_text="Null when there is no more for now.")


class FindingSerializer(OutputSerializer):
    check = serializers.CharField()
    table = serializers.CharField()
    id = serializers.IntegerField(allow_null=True)
    what = serializers.CharField()
    expected = serializers.CharField()
    found = serializers.CharField()


class ReconciliationSerializer(OutputSerializer):
    status = serializers.CharField(help_text="`ok`, `findings`, `stale` or `unchecked`.")
    checked_at = InstantField(allow_null=True)
    asked_at = InstantField(allow_null=True, help_text="Set while a check is awaited.")
    findings = FindingSerializer(many=True)
    seal = serializers.CharField(allow_null=True, help_text="The latest one.")


class FeedView(ApiView):
    @operation(Action.AUDIT, query=FeedQuerySerializer, responses={200: FeedPageSerializer})
    def get(self, call: ApiCall) -> HttpResponse:
        """Journal lines by a position that counts from 1 without a gap."""
        size, series = call.data["page_size"], call.actor.tenant.series
        links = read_feed(call.actor, **call.given("after", "series"))
        page = list(links.select_related("line__source", "line__destination")[: size + 1])
        next_url = None
        if len(page) > size:
            query = urlencode({"after": page[-2].position, "series": series, "page_size": size})
            next_url = call.request.build_absolute_uri(f"{call.request.path}?{query}")
        lines = [link.line for link in page[:size]]
        return call.respond(
            FeedPageSerializer, {"results": lines, "series": series, "next": next_url}
        )


class LastReconciliationView(ApiView):
    @operation(Action.AUDIT, responses={200: ReconciliationSerializer})
    def get(self, call: ApiCall) -> HttpResponse:
        """The last check of the books."""
        return _last_check_response(call, 200)

    @operation(Action.AUDIT, responses={202: ReconciliationSerializer})
    def post(self, call: ApiCall) -> HttpResponse:
        """Have the worker check the books now."""
        ask_for_check(call.actor)
        return _last_check_response(call, 202)


def _last_check_response(call: ApiCall, status: int) -> HttpResponse:
    last = last_check(call.actor)
    body = {**vars(last), "status": last.status, "seal": latest_seal(call.actor.tenant)}
    return call.respond(ReconciliationSerializer, body, status)


urlpatterns = [
    path("feed", FeedView.as_view()),
    path("reconciliation", LastReconciliationView.as_view()),
]
