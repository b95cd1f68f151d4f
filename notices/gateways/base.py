"""What every SMS gateway has, and the outcomes that their many codes come down to."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import ClassVar
from urllib.parse import SplitResult, parse_qsl, urlsplit

import httpx
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from webhooks.courier import Attempt

SENT = Attempt()
# These are the channel's fault, so the message is tried again.
NO_BALANCE = Attempt(gettext_noop("The gateway's account has no balance. Top it up."))
BAD_LOGIN = Attempt(
    gettext_noop("The gateway refused the login. Check the URL, and that the account is active.")
)
BAD_SENDER = Attempt(
    gettext_noop("The gateway refused the sender. Give one that is registered with it.")
)
BUSY = Attempt(gettext_noop("The gateway was busy."))
UNUSABLE_URL = Attempt(gettext_noop("The channel's URL cannot be used. Enter it again."))
# These are about one message, and trying again would not help.
BAD_NUMBER = Attempt(gettext_noop("The gateway cannot send to this number."), final=True)
BLOCKED = Attempt(gettext_noop("The number has blocked the sender, or is barred."), final=True)
TOO_LONG = Attempt(gettext_noop("The gateway refused the text as too long."), final=True)
# After these it may have gone.
PARTLY_SENT = Attempt(gettext_noop("The gateway took only a part of it."), maybe_arrived=True)
NOT_UNDERSTOOD = Attempt(
    gettext_noop("The gateway's answer was not understood."), maybe_arrived=True
)

_BY_STATUS: dict[int, Attempt] = {
    HTTPStatus.UNAUTHORIZED: BAD_LOGIN,
    HTTPStatus.PAYMENT_REQUIRED: NO_BALANCE,
    HTTPStatus.TOO_MANY_REQUESTS: BUSY,
    HTTPStatus.SERVICE_UNAVAILABLE: BUSY,
}


class Gateway(ABC):
    """One account at one gateway. A ValueError from its constructor says what is wrong."""

    title: ClassVar[str]
    example: ClassVar[str]
    option_names: ClassVar[frozenset[str]] = frozenset({"from"})
    codes: ClassVar[Mapping[str, Attempt]] = {}  # the maker's own, from its documentation

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            # In a query a plus sign is a space, but here it begins a phone number.
            self.options = dict(parse_qsl(parts.query.replace("+", "%2B")))
            if self.options.keys() - self.option_names or parts.fragment:
                raise ValueError
            self.read_url(parts)
        except (ValueError, httpx.InvalidURL):
            raise ValueError(_("Write the URL like this: %s") % self.example) from None

    @property
    def name(self) -> str:
        """It holds no secret."""
        return self.title

    @abstractmethod
    def read_url(self, parts: SplitResult) -> None:
        """Keep the login and the sender, or raise ValueError."""

    @abstractmethod
    def request(self, to: str, text: str) -> httpx.Request: ...

    @abstractmethod
    def read_answer(self, response: httpx.Response) -> Attempt | None:
        """What the body says. It may return None, or raise, if the body is of another shape."""

    def outcome(self, response: httpx.Response) -> Attempt:
        """Only the maker's own word counts as sent, since several refuse with a status of 2xx."""
        status = response.status_code
        if status < HTTPStatus.INTERNAL_SERVER_ERROR:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                if attempt := self.read_answer(response):
                    return attempt
        if response.is_success:
            return NOT_UNDERSTOOD
        other = Attempt(
            f"The gateway answered {status}.", maybe_arrived=not response.is_client_error
        )
        return _BY_STATUS.get(status, other)

    def outcome_of_code(self, code: str | int) -> Attempt:
        return self.codes.get(str(code)) or Attempt(f"The gateway refused it: code {int(code)}.")


def gateway_fault(code: int) -> Attempt:
    """An error inside the gateway, after which the message may still go."""
    return Attempt(f"The gateway had an error of its own: code {code}.", maybe_arrived=True)
