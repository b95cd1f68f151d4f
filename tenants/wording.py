"""Amounts, sizes and dates as a subscriber reads them, in the active language."""

from copy import copy
from datetime import date, datetime, timedelta, tzinfo
from functools import cache, lru_cache

from babel import Locale, dates, numbers
from django.utils.translation import get_language

from core import clock
from core.money import Currency
from core.text import size_in_largest_unit
from tenants.languages import DEFAULT_LANGUAGE

# Babel's plain English is American, and writes the month before the day.
_LOCALES = {"en": "en_001"}


def last_day(instant: datetime, zone: tzinfo) -> date | None:
    """The day that ends at `instant`, if one does."""
    day = instant.astimezone(zone).date()
    return day - timedelta(days=1) if clock.start_of(day, zone) == instant else None


def money_text(currency: Currency, minor: int) -> str:
    """With the currency's code, which every phone can show: KES 1,250.00."""
    return _money_text(currency, minor, _active_locale())


@lru_cache(maxsize=1024)  # a run of reminders repeats a few prices and days many times
def _money_text(currency: Currency, minor: int, locale: Locale) -> str:
    pattern = copy(locale.decimal_formats[None])
    pattern.frac_prec = (currency.exponent, currency.exponent)  # Babel's own differ from ISO 4217
    amount = pattern.apply(currency.to_decimal(minor), locale)
    code_first = locale.currency_formats["standard"].pattern.startswith("¤")
    return f"{currency.code} {amount}" if code_first else f"{amount} {currency.code}"


def size_text(count_bytes: int) -> str:
    count, unit = size_in_largest_unit(count_bytes)
    return f"{numbers.format_decimal(count, locale=_active_locale())} {unit}"


def day_text(day: date) -> str:
    return _day_text(day, _active_locale())


@lru_cache(maxsize=1024)
def _day_text(day: date, locale: Locale) -> str:
    return dates.format_date(day, "long" if locale.language == "ar" else "medium", locale)


def expiry_text(instant: datetime, zone: tzinfo) -> str:
    """An expiry at the end of a day is that day. Any other has its time too."""
    if day := last_day(instant, zone):
        return day_text(day)
    local = instant.astimezone(zone)
    return f"{day_text(local.date())}, {local:%H:%M}"


def _active_locale() -> Locale:
    return _locale(get_language() or DEFAULT_LANGUAGE)


@cache
def _locale(language: str) -> Locale:
    return Locale.parse(_LOCALES.get(language, language.replace("-", "_")))
