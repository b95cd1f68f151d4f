"""Amounts and times as PDFs show them, which is the same whoever asks for the file."""

from datetime import datetime, tzinfo

from django.utils.formats import date_format
from django.utils.translation import gettext as _

from core.money import Currency


def printed_amount(currency: Currency, minor: int) -> str:
    return f"{currency.code} {currency.to_decimal(minor):,f}"


def printed_day(zone: tzinfo, instant: datetime) -> str:
    return date_format(instant.astimezone(zone), _("j M Y"))


def printed_time(zone: tzinfo, instant: datetime) -> str:
    return date_format(instant.astimezone(zone), _("j M Y, H:i"))
