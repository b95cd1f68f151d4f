"""The bases of the pages that list and download ordered files."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from books import ordered_files
from books.models import FileStatus, OrderedFile
from wallets.pages import naming
from web.downloads import attachment
from web.pages import formats, ui
from web.pages.base import Page
from web.pages.list_page import ListPage
from web.pages.paging import NEWEST_FIRST


class FileList(ListPage):
    model: ClassVar[type[OrderedFile]]
    download_page: ClassVar[str]

    def rows(self) -> QuerySet[Any]:
        return self.model.visible_to(self.actor).select_related("actor")

    def describe(self, file: Any) -> ui.Text:
        raise NotImplementedError

    def prefetch(self, rows: list[OrderedFile]) -> None:
        if any(row.status == FileStatus.PENDING for row in rows):
            self.refresh_seconds = 2

    def columns(self) -> Sequence[ui.Column]:
        def status_or_download(file: OrderedFile) -> str:
            return _status(file) or ui.buttons(self.button(self.download_page, file.pk))

        return [
            ui.Column(
                _("File"), self.describe, below=[ui.time_column(_("When"))], sort=NEWEST_FIRST
            ),
            naming.by_column(self.actor),
            ui.Column(_("Size"), lambda row: row.size_bytes and formats.size(row.size_bytes)),
            ui.Column("", status_or_download, exported_as=[ui.Column(_("Status"), _status)]),
        ]


class FileDownload(Page):
    """For a route with one id, which is the file's."""

    title = _("Download")
    icon = "download"
    model: ClassVar[type[OrderedFile]]

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        [file_id] = ids.values()
        return attachment(*ordered_files.download(self.actor, self.model, file_id))


def _status(file: OrderedFile) -> str:
    """Why it cannot be downloaded, or nothing if it can."""
    if file.status == FileStatus.PENDING:
        return ui.badge(_("Being made"), "info")
    if file.status == FileStatus.FAILED:
        return ui.badge(_("Failed"), "bad")
    return ui.badge(_("No longer kept")) if file.expired else ""
