"""What is still open when a month is to be closed."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Count, F, Sum

from books.calendar import DAY, Calendar, last_day_of_month
from books.drawers import OpenDrawer, open_drawers
from books.reports.periods import BEGINNING, ReportPeriod
from books.reports.totals import next_booking_time
from cards.queries import expired_batches
from payments.queries import unassigned
from payments.statements.queries import waiting_rows
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.roles import Action

CLOSING_DAYS = 10  # in a month's first days, the month to close is the previous one


@dataclass(frozen=True, slots=True)
class OpenItems:
    unassigned_payments: int
    unassigned_amount: int
    drawers: list[OpenDrawer]
    expired_batches: list[Any]  # each has `unused`, a count of cards
    statement_rows: int


def open_items(actor: Actor, period: ReportPeriod) -> OpenItems:
    """What waits for a person now, leaving out what came after the period."""
    actor.require(Action.AUDIT)
    payments = unassigned(actor).filter(created_at__lt=period.end)
    waiting = payments.aggregate(count=Count("id"), sum=Sum(F("amount") - F("returned"), default=0))
    return OpenItems(
        unassigned_payments=waiting["count"],
        unassigned_amount=int(waiting["sum"]),
        drawers=open_drawers(actor, period.start, period.end),
        expired_batches=list(expired_batches(actor).filter(expires_at__lte=period.end)),
        statement_rows=waiting_rows(actor).count(),
    )


def months_of(tenant: Tenant) -> list[date]:
    """The first day of each month since the first booking, newest first."""
    calendar, first_booked_at = Calendar.of(tenant), next_booking_time(tenant, BEGINNING)
    months = [calendar.today().replace(day=1)]
    while first_booked_at and first_booked_at < calendar.start_of(months[-1]):
        months.append((months[-1] - DAY).replace(day=1))
    return months


def month_to_close(tenant: Tenant, months: list[date]) -> date:
    is_early = Calendar.of(tenant).today().day <= CLOSING_DAYS
    return months[1] if is_early and len(months) > 1 else months[0]


def days_of(tenant: Tenant, month: date) -> tuple[date, date]:
    """A month's first and last day. The month that is running ends today."""
    return month, max(month, min(last_day_of_month(month), Calendar.of(tenant).today()))
