"""An import, and the exports and the backup that the worker makes once the demo is served."""

from datetime import date, timedelta
from functools import partial

from backups.services import order_backup
from books.exports.services import order_export
from books.models.files import ExportFormat, ExportKind
from demo.trade import DAYS, Event, Trade, key
from imports.services import import_subscribers


def daily(trade: Trade, age: int, day: date) -> list[Event]:
    return [partial(take_over_an_estate, trade, day)] if age == DAYS - 8 else []


def finish(trade: Trade) -> None:
    isp = trade.isp
    order_backup(isp.owner, request_id=key())
    for actor, kind, file_format in [
        (isp.owner, ExportKind.INVOICES, ExportFormat.CSV),
        (isp.auditor, ExportKind.LEDGER, ExportFormat.JOURNAL),
        (isp.cashiers[0], ExportKind.PAYMENTS, ExportFormat.CSV),
        (isp.resellers[0], ExportKind.USERS, ExportFormat.XLSX),
    ]:
        order_export(actor, request_id=key(), kind=kind, format=file_format)


def take_over_an_estate(trade: Trade, day: date) -> None:
    plan = trade.isp.monthly_plans[0]
    rows = [
        f"kiamunyi-{n},{key()},Kiamunyi house {n},{n * 150},{plan},{day + timedelta(days=6 * n)}"
        for n in range(1, 5)
    ]
    listed = "\n".join(["username,password,full_name,balance,plan,expires_at", *rows])
    import_subscribers(trade.isp.owner, listed.encode())
