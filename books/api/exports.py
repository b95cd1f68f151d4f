"""Exports: ordered under a key, made by the worker, then downloaded. Backups share the shapes."""

from typing import Any, TypedDict
from uuid import uuid4

from django.http import FileResponse, HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from books import models, ordered_files
from books.exports.services import order_export
from books.models import ExportFormat, ExportKind, FileStatus
from core.once import Outcome
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import InstantField, KeyField
from web.api.paging import DateRangeSerializer, PagedSerializer
from web.api.schema import Page
from web.api.serializers import KeyedSerializer, OutputSerializer
from web.api.wire import json_response
from web.downloads import CONTENT_TYPES, attachment


class FileOrderSerializer(KeyedSerializer):
    request_id = KeyField(
        default=lambda: str(uuid4()), help_text="When it is absent, one is minted and returned."
    )


class ExportOrderSerializer(FileOrderSerializer, DateRangeSerializer):
    kind = serializers.ChoiceField(ExportKind.values)
    format = serializers.ChoiceField(ExportFormat.values, required=False)


class FileResult(TypedDict):
    id: int
    request_id: str
    replay: bool


class OrderedFileSerializer(OutputSerializer):
    id = serializers.IntegerField()
    request_id = serializers.CharField()
    status = serializers.ChoiceField(FileStatus.values)
    size_bytes = serializers.IntegerField(allow_null=True)
    expired = serializers.BooleanField(help_text="It was made, but the server no longer has it.")
    expires_at = InstantField(allow_null=True)
    created_at = InstantField()


class ExportSerializer(OrderedFileSerializer):
    kind = serializers.ChoiceField(ExportKind.values)
    format = serializers.ChoiceField(ExportFormat.values)


ORDERED = {202: FileResult, 200: FileResult}


def ordered(outcome: Outcome[Any]) -> HttpResponse:
    record, replay = outcome.record, outcome.replay
    result = FileResult(id=record.id, request_id=record.request_id, replay=replay)
    return json_response(result, 200 if replay else 202, replay=replay)


def file_of(*extensions: str) -> dict[Any, Any]:
    return {(200, *(CONTENT_TYPES[name] for name in extensions)): OpenApiTypes.BINARY}


class Exports(Endpoint):
    @operation(Action.READ, query=PagedSerializer, responses={200: Page(ExportSerializer)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(ExportSerializer, models.Export.visible_to(call.actor))

    @operation(Action.EXPORT, body=ExportOrderSerializer, responses=ORDERED)
    def post(self, call: Call) -> HttpResponse:
        """Order a spreadsheet of what the caller may see. The format is `csv` unless given."""
        start, end = call.data.get("from"), call.data.get("to")
        details = call.given("request_id", "kind", "format", "note")
        return ordered(order_export(call.actor, start=start, end=end, **details))


class OneExport(Endpoint):
    @operation(Action.READ, responses={200: ExportSerializer})
    def get(self, call: Call, export_id: int) -> HttpResponse:
        return call.one(ExportSerializer, models.Export.find(call.actor, export_id))


class ExportDownload(Endpoint):
    @operation(Action.READ, responses=file_of("csv", "xlsx", "journal"))
    def get(self, call: Call, export_id: int) -> FileResponse:
        return attachment(*ordered_files.download(call.actor, models.Export, export_id))


urlpatterns = [
    path("exports", Exports.as_view()),
    path("exports/<id:export_id>", OneExport.as_view()),
    path("exports/<id:export_id>/download", ExportDownload.as_view()),
]
