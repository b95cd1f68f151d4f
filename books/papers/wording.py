"""Amounts, times and plans as papers write them, which is the same whoever asks for the paper."""

from datetime import datetime

from django.utils.formats import date_format
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from activations.models import Plan, Unit
from tenants.models import Tenant

BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"]


def money_text(tenant: Tenant, minor: int) -> str:
    return f"{tenant.currency_code} {tenant.currency.to_decimal(minor):,f}"


def day_text(tenant: Tenant, instant: datetime) -> str:
    return date_format(instant.astimezone(tenant.zone), _("j M Y"))


def time_text(tenant: Tenant, instant: datetime) -> str:
    return date_format(instant.astimezone(tenant.zone), _("j M Y, H:i"))


def plan_terms(plan: Plan) -> list[str]:
    """How long it lasts and, if there is a quota, how much it carries."""
    lengths: dict[str, str] = {
        Unit.HOURS: ngettext("%d hour", "%d hours", plan.duration),
        Unit.DAYS: ngettext("%d day", "%d days", plan.duration),
        Unit.MONTHS: ngettext("%d month", "%d months", plan.duration),
    }
    terms = [lengths[plan.duration_unit] % plan.duration]
    if quota := plan.quota_bytes:
        power = min((quota.bit_length() - 1) // 10, len(BYTE_UNITS) - 1)
        terms.append(f"{round(quota / 1024**power, 2):g} {BYTE_UNITS[power]}")
    return terms
