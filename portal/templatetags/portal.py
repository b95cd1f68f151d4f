"""Figures as the visitor's language writes them."""

from datetime import datetime
from decimal import Decimal

from babel.units import format_unit
from django import template
from django.utils import timezone
from django.utils.translation import get_language

from activations.models import Plan
from core import clock
from tenants import wording
from web.pages import formats

SECONDS_IN = {"day": 24 * 3600, "hour": 3600, "minute": 60}

register = template.Library()

register.filter("size", wording.size_text)


@register.filter
def money(minor: int) -> str:
    return wording.money_text(formats.currency(), minor).replace(" ", "\N{NO-BREAK SPACE}")


@register.filter
def expiry(instant: datetime) -> str:
    return wording.expiry_text(instant, timezone.get_current_timezone())


@register.filter
def day(instant: datetime) -> str:
    return wording.day_text(timezone.localdate(instant))


@register.filter
def span(seconds: int) -> str:
    """A duration in the largest unit that fits it twice, such as "40 hours" or "31 days"."""
    unit = next((unit for unit, size in SECONDS_IN.items() if seconds >= 2 * size), "minute")
    return _duration(round(seconds / SECONDS_IN[unit]), unit)


@register.filter
def length_of(plan: Plan) -> str:
    return _duration(plan.duration, plan.duration_unit.removesuffix("s"))


@register.filter
def until(instant: datetime) -> str:
    return span(int((instant - clock.now()).total_seconds()))


@register.filter
def mbps(kbps: int) -> str:
    return f"{formats.number(Decimal(kbps) / 1000)} Mbps"


def _duration(count: int, unit: str) -> str:
    return format_unit(count, f"duration-{unit}", locale=get_language())
