"""The base of the pages that list ordered files."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from books.models import FileStatus, OrderedFile
from wallets.pages import naming
from web.pages import formats, ui
from web.pages.list_page import ListPage
from web.pages.paging import NEWEST_FIRST


class FileList(ListPage):
    table: ClassVar[type[OrderedFile]]
    order_page: ClassVar[str]
    download_page: ClassVar[str]

    def actions(self) -> Sequence[ui.Text]:
        return [self.button(self.order_page, primary=True)]

    def rows(self) -> QuerySet[Any]:
        return self.table.visible_to(self.actor).select_related("actor")

    def what(self, record: Any) -> ui.Text:
        return _("Backup")

    def prefetch(self, rows: list[OrderedFile]) -> None:
        if any(row.status == FileStatus.PENDING for row in rows):
            self.refresh_seconds = 2

    def columns(self) -> Sequence[ui.Column]:
        def status_or_download(file: OrderedFile) -> str:
            return _status(file) or ui.buttons(self.button(self.download_page, file.pk))

        return [
            ui.Column(_("File"), self.what, below=[ui.time_column(_("When"))], sort=NEWEST_FIRST),
            naming.by_column(self.actor),
            ui.Column(_("Size"), lambda row: row.size_bytes and formats.size(row.size_bytes)),
            ui.Column("", status_or_download, exported_as=[ui.Column(_("Status"), _status)]),
        ]


def _status(file: OrderedFile) -> str:
    """Why it cannot be downloaded, or nothing if it can."""
    if file.status == FileStatus.PENDING:
        return ui.badge(_("Being made"), "info")
    if file.status == FileStatus.FAILED:
        return ui.badge(_("Failed"), "bad")
    return ui.badge(_("No longer kept")) if file.expired else ""
