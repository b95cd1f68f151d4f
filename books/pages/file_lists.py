"""The base of the pages that list ordered files."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from books.models import FileStatus, OrderedFile
from wallets.pages import naming
from web.pages import formats, ui
from web.pages.list_page import ListPage


class FileList(ListPage):
    table: ClassVar[type[OrderedFile]]
    order_page: ClassVar[str]
    download_page: ClassVar[str]

    def actions(self) -> Sequence[ui.Text]:
        return [self.button(self.order_page, primary=True)]

    def rows(self, filters: dict[str, Any]) -> QuerySet[Any]:
        return self.table.visible_to(self.actor).select_related("actor")

    def what(self, record: Any) -> ui.Text:
        return _("Backup")

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        if any(row.status == FileStatus.PENDING for row in rows):
            self.refresh_seconds = 2
        return [
            ui.Column(_("File"), lambda row: ui.two_lines(self.what(row), ui.time(row.created_at))),
            ui.Column(_("By"), lambda row: naming.manager_name(self.actor, row.actor)),
            ui.Column(_("Size"), lambda row: row.size_bytes and formats.size(row.size_bytes)),
            ui.Column("", self.state),
        ]

    def state(self, record: OrderedFile) -> ui.Text:
        if record.status == FileStatus.PENDING:
            return ui.badge(_("Being made"), "info")
        if record.status == FileStatus.FAILED:
            return ui.badge(_("Failed"), "bad")
        if record.expired:
            return ui.badge(_("No longer kept"))
        return ui.buttons(self.button(self.download_page, record.pk))
