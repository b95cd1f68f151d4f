"""Figures as the visitor's language writes them."""

from datetime import datetime, timedelta
from decimal import Decimal

from babel.units import format_unit
from django import template
from django.utils import timezone
from django.utils.translation import get_language

from activations.models import Plan, Subscription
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
    """A duration such as "40 hours" or "2 days 13 hours". It is rounded down."""
    if seconds >= 2 * SECONDS_IN["day"]:
        large, small = "day", "hour"
    else:
        large, small = "hour", "minute"
    whole, rest = divmod(max(seconds, 0), SECONDS_IN[large])
    parts = [(whole, large), (rest // SECONDS_IN[small], small)]
    shown = [_duration(*part) for part in parts if part[0]] or [_duration(0, small)]
    return " ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in shown)


@register.filter
def length_of(plan: Plan) -> str:
    return _duration(plan.duration, plan.duration_unit.removesuffix("s"))


@register.filter
def length_in_words(length: timedelta) -> str:
    return span(int(length.total_seconds()))


@register.filter
def is_paused(subscription: Subscription) -> bool:
    return subscription.is_paused(clock.now())


@register.filter
def until(instant: datetime) -> str:
    return span(int((instant - clock.now()).total_seconds()))


@register.filter
def mbps(kbps: int) -> str:
    return f"{formats.number(Decimal(kbps) / 1000)} Mbps"


def _duration(count: int, unit: str) -> str:
    return format_unit(count, f"duration-{unit}", locale=get_language())
