"""Amounts, times and plans as papers write them, which is the same whoever asks for the paper."""

from datetime import datetime

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from activations.models import Plan
from core.text import in_units
from tenants.models import Tenant


def money_text(tenant: Tenant, minor: int) -> str:
    return f"{tenant.currency_code} {tenant.currency.to_decimal(minor):,f}"


def day_text(tenant: Tenant, instant: datetime) -> str:
    return date_format(instant.astimezone(tenant.zone), _("j M Y"))


def time_text(tenant: Tenant, instant: datetime) -> str:
    return date_format(instant.astimezone(tenant.zone), _("j M Y, H:i"))


def plan_terms(plan: Plan) -> list[str]:
    """How long it lasts and, if there is a quota, how much it carries."""
    if plan.quota_bytes is None:
        return [plan.length]
    count, unit = in_units(plan.quota_bytes)
    return [plan.length, f"{count.normalize():f} {unit}"]
