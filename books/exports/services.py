"""Orders an export, and writes its file when the worker comes to it."""

from datetime import UTC, date, datetime
from typing import IO

from django.utils.translation import gettext as _

from books import ordered_files
from books.calendar import Calendar
from books.chain import catch_up
from books.exports import ledger, xero
from books.exports.sheets import heading_and_rows
from books.models import LEDGER_FORMATS, Export, ExportFormat, ExportKind
from books.reports.periods import BEGINNING, ReportPeriod
from books.reports.queries import Reports
from core.db import snapshot
from core.errors import Forbidden, Invalid
from core.once import Outcome
from files.spreadsheets import WRITERS
from tenants.actors import Actor
from tenants.roles import Action


def order_export(
    actor: Actor,
    *,
    request_id: str,
    kind: str,
    format: str = ExportFormat.CSV,
    start: date | datetime | None = None,
    end: date | datetime | None = None,
    tax_rate: str = "",
    note: str = "",
) -> Outcome[Export]:
    """Order the rows made from `start` to `end`, both included. Bare dates are the tenant's."""
    actor.require(Action.EXPORT)
    meaning = {
        "kind": kind,
        "format": format,
        "from": _bound_for_fingerprint(start),
        "to": _bound_for_fingerprint(end),
        "tax_rate": tax_rate,
    }
    intent = actor.make_intent("export", request_id, note, **meaning)
    if tax_rate and format != ExportFormat.XERO:
        raise Invalid.field("tax_rate", _("Only an export for Xero has a tax rate."))
    starts_at, ends_at = bounds_of(actor, kind=kind, format=format, start=start, end=end)
    details = {"kind": kind, "format": format, "starts_at": starts_at, "ends_at": ends_at}
    return ordered_files.order(actor, Export, intent, role=actor.role, tax_rate=tax_rate, **details)


def bounds_of(
    actor: Actor, *, kind: str, format: str, start: date | None, end: date | None
) -> tuple[datetime | None, datetime | None]:
    """The instants at which an export would start and end. Raises if it may not be ordered."""
    if kind == ExportKind.LEDGER:
        actor.require(Action.AUDIT)
        if format == ExportFormat.XERO:
            xero.check_currency(actor.tenant)
        period = ReportPeriod.of(actor.tenant, start, end)
        period.check_length()
        return period.start if start else None, period.end
    if format in LEDGER_FORMATS:
        raise Invalid.field("format", _("Only the general ledger comes in this format."))
    period = ReportPeriod.of(actor.tenant, start, end or start)
    return period.start if start else None, period.end if end else None


def _bound_for_fingerprint(bound: date | datetime | None) -> str | None:
    if isinstance(bound, datetime):
        bound = bound.astimezone(UTC)
    return bound.isoformat() if bound else None


def write_export(export: Export, file: IO[bytes]) -> None:
    """Write what the export's maker may see, as of one instant."""
    maker = Actor.of(export.actor) if export.actor else Actor.system(export.tenant)
    if maker.role != export.role:
        raise Forbidden(_("The role of this export's maker has changed."))
    if export.kind == ExportKind.LEDGER:
        _write_ledger(export, file)
    else:
        with snapshot():
            WRITERS[export.format](file, *heading_and_rows(maker, export))


def _write_ledger(export: Export, file: IO[bytes]) -> None:
    tenant = export.tenant
    assert export.ends_at, "a ledger export is always given its end"
    catch_up(tenant)
    with snapshot():
        period = ReportPeriod(
            tenant, Calendar.of(tenant), export.starts_at or BEGINNING, export.ends_at
        )
        if export.format == ExportFormat.JOURNAL:
            ledger.write_journal(file, Reports(period))
        elif export.format == ExportFormat.XERO:
            xero.write_files(file, Reports(period), export.tax_rate)
        else:
            WRITERS[export.format](file, ledger.HEADING, ledger.manual_journals(Reports(period)))
