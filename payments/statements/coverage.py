"""Which payments a statement speaks for: those of which method, on which days."""

from dataclasses import dataclass
from datetime import date

from django.utils.translation import gettext as _

from core.errors import Invalid
from files.reading.dates import YEARS
from payments import above
from payments.reports import PaymentReport
from payments.statements.reading.movements import Statement
from tenants.models import Tenant

DEFAULT_METHOD = "statement"


@dataclass(frozen=True)
class Coverage:
    """What a person says that a statement covers. The file fills in what they leave out."""

    method: str = ""
    first_day: date | None = None
    last_day: date | None = None

    def check(self) -> None:
        PaymentReport(self.method or DEFAULT_METHOD, "any", 1).check()
        for name, day in (("first_day", self.first_day), ("last_day", self.last_day)):
            if day and day.year not in YEARS:
                raise Invalid.field(name, _("Enter a valid date."))
        if self.first_day and self.last_day and self.first_day > self.last_day:
            raise Invalid.field("last_day", _("The last day is before the first."))

    def method_for(self, tenant: Tenant, statement: Statement) -> str:
        """The method to book under, or "" if only a person can say."""
        if self.method or not statement.provider:
            return self.method
        methods = above.providers.connected_methods(tenant, statement.provider)
        return "" if len(methods) > 1 else next(iter(methods), statement.provider)

    def days_of(self, tenant: Tenant, statement: Statement) -> tuple[date, date] | None:
        """The first and the last day. They always take in every row."""
        days = [day for day in (self.first_day, self.last_day) if day]
        if period := statement.period:
            days += [end.astimezone(tenant.zone).date() for end in (period.start, period.end)]
        if stated := statement.stated_days:
            days += [self.first_day or min(stated), self.last_day or max(stated)]
        return (min(days), max(days)) if days else None
