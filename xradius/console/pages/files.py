"""Exports and backups: a form that orders one, and a list to download it from."""

from collections.abc import Sequence
from datetime import date
from typing import Any, ClassVar

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from books import files
from books.backups.services import order_backup
from books.exports.services import order_export
from books.exports.sheets import SHEETS
from books.models import Backup, Export
from books.models.files import ExportFormat, ExportKind, FileStatus, OrderedFile
from core.once import Outcome
from tenants.roles import Action
from xradius.console import formats, naming, ui
from xradius.console.fields import PeriodForm, within
from xradius.console.keyed import KeyedPage
from xradius.console.registry import Menu, Section, page
from xradius.console.views import ListPage, Page, url
from xradius.downloads import attachment

MOST_ROWS_COUNTED = 100_000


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


@page("exports/", "exports")
class Exports(FileList):
    title = _("Exports")
    icon = "table_view"
    menu = Menu(Section.CHECKS, 40)
    action = Action.EXPORT
    table, order_page, download_page = Export, "export_order", "export_download"
    empty = _("No exports yet.")

    def intro(self) -> ui.Text:
        return (
            _("Spreadsheets of what you may see. Each is kept for %d days.") % files.KEPT_FOR.days
        )

    def what(self, record: Export) -> ui.Text:
        return ui.isolated(record.get_kind_display(), record.format.upper(), _period(self, record))


def _period(page: Page, export: Export) -> str:
    zone, start, end = page.actor.tenant.zone, export.starts_at, export.ends_at
    first = start and start.astimezone(zone).date()
    last = end and (end - end.resolution).astimezone(zone).date()
    return _days(first, last)


def _days(first: date | None, last: date | None) -> str:
    if not (first or last):
        return gettext("All time")
    return " – ".join(formats.day(day) if day else "…" for day in (first, last))


class ExportForm(PeriodForm):
    kind = forms.ChoiceField(label=_("What"), choices=ExportKind.choices)
    format = forms.ChoiceField(label=_("Format"), choices=ExportFormat.choices)

    field_order = ["kind", "format"]


@page("exports/new/", "export_order")
class OrderExport(KeyedPage[Export]):
    title = _("New export")
    submit = _("Continue")
    icon = "add"
    action = Action.EXPORT
    table = Export
    form_class = ExportForm
    aliases = {"to": "last_day"}

    def back(self) -> ui.Link:
        return ui.Link(Exports.title, url("exports"))

    def intro(self) -> ui.Text:
        return _("Leave the dates empty for everything. Subscribers go by the day they were added.")

    def review(self, data: dict[str, Any]) -> ui.Text:
        table, columns_for = SHEETS[data["kind"]]
        rows = table.visible_to(self.actor).filter(within(self.actor.tenant, data))
        count = rows[: MOST_ROWS_COUNTED + 1].count()
        over = _("over %s") % formats.number(MOST_ROWS_COUNTED)
        return ui.facts(
            (_("What"), ExportKind(data["kind"]).label),
            (_("Format"), ExportFormat(data["format"]).label),
            (_("Period"), _days(data["first_day"], data["last_day"])),
            (_("Rows"), over if count > MOST_ROWS_COUNTED else formats.number(count)),
            (_("Columns"), ", ".join(columns_for(self.actor))),
        )

    def operate(self, data: dict[str, Any]) -> Outcome[Export]:
        return order_export(
            self.actor,
            request_id=self.key,
            kind=data["kind"],
            format=data["format"],
            start=data["first_day"],
            end=data["last_day"],
        )

    def describe(self, record: Export) -> str:
        return gettext("An export was ordered: %s.") % record.get_kind_display()

    def result_url(self, record: Export) -> str:
        return url("exports")


@page("exports/<int:export_id>/download/", "export_download")
class DownloadExport(Page):
    title = _("Download")
    icon = "download"
    action = Action.EXPORT

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        return attachment(*files.download(self.actor, Export, ids["export_id"]))


@page("backups/", "backups")
class Backups(FileList):
    title = _("Backups")
    icon = "backup"
    menu = Menu(Section.CHECKS, 50)
    action = Action.READ_SECRETS
    table, order_page, download_page = Backup, "backup_order", "backup_download"
    empty = _("No backups yet.")

    def intro(self) -> ui.Text:
        text = _("Download each one and keep it somewhere else: it stays here for only %d days.")
        return text % files.KEPT_FOR.days


@page("backups/new/", "backup_order")
class OrderBackup(KeyedPage[Backup]):
    title = submit = _("Back up now")
    icon = "add"
    action = Action.BACK_UP
    table = Backup

    def back(self) -> ui.Link:
        return ui.Link(Backups.title, url("backups"))

    def intro(self) -> ui.Text:
        return _("One file that is enough, by itself, to bring everything back on a new machine.")

    def parts(self) -> Sequence[ui.Text]:
        warning = _(
            "It holds every card code and subscriber's password in clear. "
            "Keep it as safe as the cards themselves."
        )
        return [ui.notice(warning, tone="warn")]

    def operate(self, data: dict[str, Any]) -> Outcome[Backup]:
        return order_backup(self.actor, request_id=self.key)

    def describe(self, record: Backup) -> str:
        return gettext("A backup was ordered.")

    def result_url(self, record: Backup) -> str:
        return url("backups")


@page("backups/<int:backup_id>/download/", "backup_download")
class DownloadBackup(Page):
    title = _("Download")
    icon = "download"
    action = Action.READ_SECRETS

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        return attachment(*files.download(self.actor, Backup, ids["backup_id"]))
