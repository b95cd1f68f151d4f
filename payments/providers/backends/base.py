"""The one interface to a provider. A backend translates, and never touches the database."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, ClassVar

from django.utils.translation import gettext as _

from core.text import UNPRINTABLE
from payments.providers.models import MAX_ID_LENGTH, Callback, Checkout, Provider


@dataclass(frozen=True, slots=True)
class Paid:
    """Money came in."""

    reference: str
    amount: Decimal
    currency: str = ""  # empty if the provider names none
    account: str = ""
    phone: str = ""
    payer_name: str = ""
    paid_at: datetime | None = None
    checkout_id: str = ""  # the provider's own id, where it gives that in place of an account


@dataclass(frozen=True, slots=True)
class Returned:
    """Money went back to the payer or, if `undone`, turned out not to."""

    id: str
    reference: str  # of the payment
    amount: Decimal
    currency: str
    undone: bool = False
    is_dispute: bool = False


@dataclass(frozen=True, slots=True)
class NotPaid:
    """A checkout ended without money."""

    checkout_id: str  # the provider's own id
    reason: str


CallbackReport = Paid | Returned | NotPaid


@dataclass(frozen=True, slots=True)
class Started:
    """A provider took a checkout."""

    id: str
    url: str = ""  # where the payer pays, unless their phone is prompted


class NotGenuine(Exception):
    """A callback cannot be shown to come from the provider."""


class NotUnderstood(Exception):
    """A genuine callback cannot be booked as it is."""


class ForAnotherAccount(NotUnderstood):
    """A callback names an account at the provider that is not this tenant's."""


class ProviderError(Exception):
    """A call to the provider failed, and did nothing."""


class OutcomeUnknown(ProviderError):
    """A call to the provider may or may not have taken effect."""


class Backend:
    default_api_url: ClassVar[str]
    required_fields: ClassVar[tuple[str, ...]]
    credential_fields: ClassVar[tuple[str, ...]]  # needed only for calls out
    optional_fields: ClassVar[tuple[str, ...]] = ()
    acknowledgement: ClassVar[dict[str, Any]]  # the answer to a callback
    checkout_lifetime: ClassVar[timedelta]
    prompts_phone: ClassVar[bool] = False  # if so, a checkout is never sent twice
    takes_whole_units_only: ClassVar[bool] = False
    # If it reports refunds and chargebacks itself: how the references of its payments begin.
    reports_returns_of: ClassVar[str] = ""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.api_url = (provider.api_url or self.default_api_url).rstrip("/")

    @property
    def can_check_out(self) -> bool:
        needed = ("enabled", *self.required_fields, *self.credential_fields)
        return all(getattr(self.provider, name) for name in needed)

    @property
    def can_pull(self) -> bool:
        return False

    @property
    def minimum_amount(self) -> Decimal:
        """The least that a checkout may ask for, in the tenant's currency."""
        return Decimal(0)

    def verify(self, body: str, headers: Mapping[str, str]) -> None:
        """Raise `NotGenuine` for a callback that the provider should have signed, and did not."""

    def read(self, callback: Callback) -> CallbackReport | None:
        """What a genuine callback says. None means that it does not concern the books."""
        raise NotImplementedError

    def check_checkout(self, amount: Decimal, phone: str) -> str:
        """Refuse a checkout that the provider would refuse. Returns the phone as it is stored."""
        raise NotImplementedError

    def start_checkout(self, checkout: Checkout, callback_url: str) -> Started:
        raise NotImplementedError

    def check_connection(self) -> None:
        """Raise `ProviderError` unless the provider accepts our credentials."""
        raise NotImplementedError

    def register(self, callback_url: str) -> dict[str, str]:
        """Tell the provider where to send callbacks. Returns any settings that it gave in turn."""
        raise NotImplementedError

    def pull(self, since: datetime, until: datetime) -> Iterator[list[str]]:
        """Pages of the payments in a span of time. Each is the body of a `pulled` callback."""
        raise NotImplementedError


def parse_json(text: str | bytes) -> Any:
    """JSON with exact numbers, or None if it is not JSON."""
    try:
        return json.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError, ArithmeticError):
        return None


def value_at(data: Any, *path: str) -> Any:
    """The value at `path` in nested objects, or None."""
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def text_at(data: Any, *path: str) -> str:
    """The string or number at `path`, as text. Anything else is empty."""
    value = value_at(data, *path)
    return UNPRINTABLE.sub(" ", str(value)).strip() if type(value) in (str, int, Decimal) else ""


def required_text(data: Any, name: str) -> str:
    if 0 < len(text := text_at(data, name)) <= MAX_ID_LENGTH:
        return text
    raise unreadable(name)


def unreadable(name: str) -> NotUnderstood:
    return NotUnderstood(_("Its %(field)s is missing or cannot be read.") % {"field": name})
