"""What each message says, and how its {placeholders} are filled in."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

from notices.models import MessageEvent

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
MASKED_CODE = "********"

# Number and date formats bring in characters outside the GSM alphabet, which would double the price
# of an SMS. French allows either spelling of August.
_GSM_SPELLINGS = {"\N{NO-BREAK SPACE}": " ", "\N{NARROW NO-BREAK SPACE}": " ", " août": " aout"}

_ANYONE = ("isp",)
_SUBSCRIBER = (*_ANYONE, "name", "username", "balance")
_PLAN = (*_SUBSCRIBER, "plan", "expiry", "price")


@dataclass(frozen=True, slots=True)
class MessageTemplate:
    event: MessageEvent
    title: "StrOrPromise"
    default: "StrOrPromise"
    placeholders: tuple[str, ...]
    required: tuple[str, ...] = ()


TEMPLATES = {
    "payment_received": MessageTemplate(
        MessageEvent.PAYMENT_RECEIVED,
        _("A payment is received"),
        _("{isp}: We received {amount}. Your balance is {balance}. Thank you."),
        (*_SUBSCRIBER, "amount", "reference"),
    ),
    "renewed": MessageTemplate(
        MessageEvent.RENEWED,
        _("A plan is renewed"),
        _("{isp}: Your plan {plan} now runs until {expiry}. Your balance is {balance}."),
        _PLAN,
    ),
    "paid_and_renewed": MessageTemplate(
        MessageEvent.RENEWED,
        _("A payment renews a plan"),
        _("{isp}: We received {amount}. Your plan {plan} now runs until {expiry}. Thank you."),
        (*_PLAN, "amount", "reference"),
    ),
    "voucher": MessageTemplate(
        MessageEvent.VOUCHER,
        _("A hotspot code is bought"),
        _("{isp}: Your code for {plan} is {code}. Keep it, to connect again."),
        (*_ANYONE, "plan", "code"),
        required=("code",),
    ),
    "sign_in_code": MessageTemplate(
        MessageEvent.SIGN_IN_CODE,
        _("A sign-in code is asked for"),
        _("{isp}: Your sign-in code is {code}. Do not share it with anyone, not even our staff."),
        (*_ANYONE, "username", "code"),
        required=("code",),
    ),
    "expiring": MessageTemplate(
        MessageEvent.EXPIRING,
        _("A plan ends in 3 days"),
        _("{isp}: Your plan {plan} ends on {expiry}. Renew it to stay online. Account: {username}"),
        _PLAN,
    ),
    "expired": MessageTemplate(
        MessageEvent.EXPIRED,
        _("A plan has ended"),
        _("{isp}: Your plan {plan} has ended. Renew it to get back online. Account: {username}"),
        _PLAN,
    ),
    "data_low": MessageTemplate(
        MessageEvent.DATA_LOW,
        _("Data is running low"),
        _("{isp}: You have {left} of {quota} left on your plan {plan}. Account: {username}"),
        (*_PLAN, "left", "quota"),
    ),
    "price_rise": MessageTemplate(
        MessageEvent.PRICE_RISE,
        _("A plan's price rises"),
        _("{isp}: From {day}, your plan {plan} costs {price}. Account: {username}"),
        (*_SUBSCRIBER, "plan", "price", "day"),
    ),
    "plan_retired": MessageTemplate(
        MessageEvent.PLAN_RETIRED,
        _("A plan is retired"),
        _("{isp}: Your plan {plan} can no longer be renewed. Please choose another."),
        (*_SUBSCRIBER, "plan"),
    ),
    "findings": MessageTemplate(
        MessageEvent.ATTENTION,
        _("The books have findings"),
        _("{isp}: The check of the books on {day} had findings. Please look at them."),
        (*_ANYONE, "day"),
    ),
    "suspense": MessageTemplate(
        MessageEvent.ATTENTION,
        _("Payments wait in suspense"),
        _("{isp}: Payments waiting to be assigned: {count}, for {amount} in all."),
        (*_ANYONE, "count", "amount"),
    ),
    "backup_failed": MessageTemplate(
        MessageEvent.ATTENTION,
        _("A backup failed"),
        _("{isp}: A backup failed on {day}. Please order another."),
        (*_ANYONE, "day"),
    ),
    "router_silent": MessageTemplate(
        MessageEvent.ATTENTION,
        _("A router went silent"),
        _("{isp}: Nothing has been heard from the router {router} since {since}."),
        (*_ANYONE, "router", "since"),
    ),
}


def fill(text: str, values: Mapping[str, str]) -> str:
    """Put `values` into `text` in one pass, so that a brace in a name stays a brace."""
    filled = PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)
    for original, replacement in _GSM_SPELLINGS.items():
        filled = filled.replace(original, replacement)
    return filled
