"""Backups: ordered under a key, made by the worker, then downloaded."""

from django.http import FileResponse, HttpResponse
from django.urls import path
from rest_framework import serializers

from backups.models import Backup
from backups.services import MAX_PASSPHRASE_LENGTH, order_backup
from books import ordered_files
from books.api import exports
from books.api.exports import FILE_ORDER_RESPONSES, download_responses, file_order_response
from tenants.roles import Action
from web.api.fields import TextField
from web.api.generics import ApiDetailView, ApiListView
from web.api.views import ApiCall, ApiView, operation
from web.downloads import attachment


class FileOrderSerializer(exports.FileOrderSerializer):
    passphrase = TextField(
        MAX_PASSPHRASE_LENGTH,
        trim_whitespace=False,
        help_text="Encrypts the file, in the age format. It is forgotten once the file is made.",
    )


class BackupSerializer(exports.OrderedFileSerializer):
    encrypted = serializers.BooleanField(help_text="It was ordered with a passphrase.")

    class Meta:
        model = Backup
        fields = [*exports.OrderedFileSerializer.Meta.fields, "encrypted"]


class BackupsView(ApiListView):
    read_action = Action.READ_SECRETS
    serializer_class = BackupSerializer

    @operation(Action.BACK_UP, body=FileOrderSerializer, responses=FILE_ORDER_RESPONSES)
    def post(self, call: ApiCall) -> HttpResponse:
        """Order a backup of the whole tenant."""
        return file_order_response(order_backup(call.actor, **call.data))


class OneBackupView(ApiDetailView):
    read_action = Action.READ_SECRETS
    serializer_class = BackupSerializer


class BackupDownloadView(ApiView):
    @operation(Action.READ_SECRETS, responses=download_responses("gz", "age"))
    def get(self, call: ApiCall, backup_id: int) -> FileResponse:
        """Without a passphrase, the file holds card codes and passwords in clear."""
        return attachment(*ordered_files.download(call.actor, Backup, backup_id))


urlpatterns = [
    path("backups", BackupsView.as_view()),
    path("backups/<id:backup_id>", OneBackupView.as_view()),
    path("backups/<id:backup_id>/download", BackupDownloadView.as_view()),
]
