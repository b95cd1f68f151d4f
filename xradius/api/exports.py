"""Exports and backups: ordered under a key, made by the worker, then downloaded."""

from typing import Any, TypedDict
from uuid import uuid4

from django.http import FileResponse, HttpResponse
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from books import files, models
from books.backups.services import order_backup
from books.exports.services import order_export
from books.models.files import ExportFormat, ExportKind, FileStatus
from core.once import Outcome
from tenants.roles import Action
from xradius.api.endpoint import Call, Endpoint, operation
from xradius.api.paging import Dated, Paged
from xradius.api.schema import Page
from xradius.api.shapes import Instant, Key, Keyed, Shown
from xradius.api.wire import json_response
from xradius.downloads import CONTENT_TYPES, attachment


class FileOrder(Keyed):
    request_id = Key(
        default=lambda: str(uuid4()), help_text="When it is absent, one is minted and returned."
    )


class ExportOrder(FileOrder, Dated):
    kind = serializers.ChoiceField(ExportKind.values)
    format = serializers.ChoiceField(ExportFormat.values, required=False)


class FileResult(TypedDict):
    id: int
    request_id: str
    replay: bool


class Backup(Shown):
    id = serializers.IntegerField()
    request_id = serializers.CharField()
    status = serializers.ChoiceField(FileStatus.values)
    size_bytes = serializers.IntegerField(allow_null=True)
    expired = serializers.BooleanField(help_text="It was made, but the server no longer has it.")
    expires_at = Instant(allow_null=True)
    created_at = Instant()


class Export(Backup):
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
    @operation(Action.READ, query=Paged, answers={200: Page(Export)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(Export, models.Export.visible_to(call.actor))

    @operation(Action.EXPORT, body=ExportOrder, answers=ORDERED)
    def post(self, call: Call) -> HttpResponse:
        """Order a spreadsheet of what the caller may see. The format is `csv` unless given."""
        start, end = call.data.get("from"), call.data.get("to")
        details = call.given("request_id", "kind", "format", "note")
        return ordered(order_export(call.actor, start=start, end=end, **details))


class OneExport(Endpoint):
    @operation(Action.READ, answers={200: Export})
    def get(self, call: Call, export_id: int) -> HttpResponse:
        return call.one(Export, models.Export.find(call.actor, export_id))


class ExportDownload(Endpoint):
    @operation(Action.READ, answers=file_of("csv", "xlsx"))
    def get(self, call: Call, export_id: int) -> FileResponse:
        return attachment(*files.download(call.actor, models.Export, export_id))


class Backups(Endpoint):
    @operation(Action.READ_SECRETS, query=Paged, answers={200: Page(Backup)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(Backup, models.Backup.visible_to(call.actor))

    @operation(Action.BACK_UP, body=FileOrder, answers=ORDERED)
    def post(self, call: Call) -> HttpResponse:
        """Order a backup of the whole tenant."""
        return ordered(order_backup(call.actor, **call.data))


class OneBackup(Endpoint):
    @operation(Action.READ_SECRETS, answers={200: Backup})
    def get(self, call: Call, backup_id: int) -> HttpResponse:
        return call.one(Backup, models.Backup.find(call.actor, backup_id))


class BackupDownload(Endpoint):
    @operation(Action.READ_SECRETS, answers=file_of("gz"))
    def get(self, call: Call, backup_id: int) -> FileResponse:
        """The file holds card codes and passwords in clear."""
        return attachment(*files.download(call.actor, models.Backup, backup_id))


urlpatterns = [
    path("exports", Exports.as_view()),
    path("exports/<id:export_id>", OneExport.as_view()),
    path("exports/<id:export_id>/download", ExportDownload.as_view()),
    path("backups", Backups.as_view()),
    path("backups/<id:backup_id>", OneBackup.as_view()),
    path("backups/<id:backup_id>/download", BackupDownload.as_view()),
]
