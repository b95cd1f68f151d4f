"""The audit log."""

from django.http import HttpResponse
from django.urls import path
from rest_framework import serializers

from tenants import models
from tenants.audit import visible_details
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import InstantField, TextField, WholeNumberField
from web.api.paging import DateRangeSerializer, PagedSerializer, between
from web.api.schema import Page
from web.api.serializers import OutputSerializer


class AuditEntrySerializer(OutputSerializer):
    id = serializers.IntegerField()
    actor_id = serializers.IntegerField(allow_null=True)
    channel = serializers.ChoiceField(models.Channel.values)
    action = serializers.CharField()
    subject_type = serializers.CharField()
    subject_id = serializers.IntegerField()
    subject = serializers.CharField()
    details = serializers.DictField()
    before = serializers.DictField(help_text="For a change, the old values of `details`.")
    created_at = InstantField()


class AuditFiltersSerializer(PagedSerializer, DateRangeSerializer):
    actor_id = WholeNumberField(required=False)
    action = TextField(64)


class AuditLog(Endpoint):
    @operation(
        Action.AUDIT, query=AuditFiltersSerializer, responses={200: Page(AuditEntrySerializer)}
    )
    def get(self, call: Call) -> HttpResponse:
        entries = models.AuditEntry.visible_to(call.actor).filter(
            between(call.data, call.actor.tenant.zone), **call.given("actor_id", "action")
        )

        def as_shown(page: list[models.AuditEntry]) -> list[models.AuditEntry]:
            for entry in page:
                entry.details = visible_details(call.actor, entry)
            return page

        return call.page(AuditEntrySerializer, entries, prepare=as_shown)


urlpatterns = [path("audit-log", AuditLog.as_view())]
