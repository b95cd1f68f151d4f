"""The audit log."""

from django.urls import path
from rest_framework import serializers

from tenants.audit import visible_details
from tenants.models import AuditEntry
from tenants.roles import Action
from web.api.filters import DatedFilterSet, NumberFilter, TextFilter
from web.api.generics import ApiListView
from web.api.serializers import ModelOutputSerializer


class AuditEntrySerializer(ModelOutputSerializer):
    details = serializers.DictField()
    before = serializers.DictField(help_text="For a change, the old values of `details`.")

    class Meta:
        model = AuditEntry
        fields = [
            "id", "actor_id", "channel", "action", "subject_type", "subject_id", "subject",
            "details", "before", "created_at",
        ]  # fmt: skip


class AuditFilterSet(DatedFilterSet):
    actor_id = NumberFilter()
    action = TextFilter(max_length=64)


class AuditLogView(ApiListView):
    read_action = Action.AUDIT
    serializer_class = AuditEntrySerializer
    filterset_class = AuditFilterSet

    def prepare_page(self, rows: list[AuditEntry]) -> list[AuditEntry]:
        for entry in rows:
            entry.details = visible_details(self.call.actor, entry)
        return rows


urlpatterns = [path("audit-log", AuditLogView.as_view())]
