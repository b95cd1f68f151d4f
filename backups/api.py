"""Backups: ordered under a key, made by the worker, then downloaded."""

from django.http import FileResponse, HttpResponse
from django.urls import path
from rest_framework import serializers

from backups.models import Backup
from backups.services import MAX_PASSPHRASE_LENGTH, order_backup
from books import ordered_files
from books.api import exports
from books.api.exports import ORDERED, file_of, ordered
from tenants.roles import Action
from web.api.endpoint import Call, Endpoint, operation
from web.api.fields import TextField
from web.api.paging import PagedSerializer
from web.api.schema import Page
from web.downloads import attachment


class FileOrderSerializer(exports.FileOrderSerializer):
    passphrase = TextField(
        MAX_PASSPHRASE_LENGTH,
        trim_whitespace=False,
        help_text="Encrypts the file, in the age format. It is forgotten once the file is made.",
    )


class BackupSerializer(exports.OrderedFileSerializer):
    encrypted = serializers.BooleanField(help_text="It was ordered with a passphrase.")


class Backups(Endpoint):
    @operation(Action.READ_SECRETS, query=PagedSerializer, responses={200: Page(BackupSerializer)})
    def get(self, call: Call) -> HttpResponse:
        return call.page(BackupSerializer, Backup.visible_to(call.actor))

    @operation(Action.BACK_UP, body=FileOrderSerializer, responses=ORDERED)
    def post(self, call: Call) -> HttpResponse:
        """Order a backup of the whole tenant."""
        return ordered(order_backup(call.actor, **call.data))


class OneBackup(Endpoint):
    @operation(Action.READ_SECRETS, responses={200: BackupSerializer})
    def get(self, call: Call, backup_id: int) -> HttpResponse:
        return call.one(BackupSerializer, Backup.find(call.actor, backup_id))


class BackupDownload(Endpoint):
    @operation(Action.READ_SECRETS, responses=file_of("gz", "age"))
    def get(self, call: Call, backup_id: int) -> FileResponse:
        """Without a passphrase, the file holds card codes and passwords in clear."""
        return attachment(*ordered_files.download(call.actor, Backup, backup_id))


urlpatterns = [
    path("backups", Backups.as_view()),
    path("backups/<id:backup_id>", OneBackup.as_view()),
    path("backups/<id:backup_id>/download", BackupDownload.as_view()),
]
