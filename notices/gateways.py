"""Sends one SMS: through Kannel's own HTTP call, or through apprise for the hosted gateways.

Apprise also knows schemes that post to any host or write to local services, so only those in
`HOSTED` are let through. Each of them calls one fixed host of its company's.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import httpx
from django.utils.translation import gettext as _

from notices.sms import is_gsm
from webhooks.addresses import parse_url
from webhooks.courier import Attempt
from webhooks.outbound import NoAnswer, NotSent, connect, exchange, run_on_own_thread

KANNEL_SCHEMES = {"kannel": "http", "kannels": "https"}
KANNEL_PORT = 13013
KANNEL_PATH = "/cgi-bin/sendsms"
KANNEL_OPTIONS = {"from", "smsc"}
HOSTED_OPTIONS = {"from", "apikey", "mode"}
PLACEHOLDER_NUMBER = "+12025550100"  # for checking a URL; nothing is sent to it


@dataclass(frozen=True, slots=True)
class HostedGateway:
    name: str
    host: str
    example: str
    port: int = 443


HOSTED = {
    "atalk": HostedGateway(
        "Africa's Talking", "api.africastalking.com", "atalk://USERNAME@API_KEY?from=SENDER"
    ),
    "twilio": HostedGateway("Twilio", "api.twilio.com", "twilio://SID:TOKEN@FROM_NUMBER"),
    "vonage": HostedGateway("Vonage", "rest.nexmo.com", "vonage://KEY:SECRET@FROM_NUMBER"),
    "plivo": HostedGateway("Plivo", "api.plivo.com", "plivo://AUTH_ID@TOKEN/FROM_NUMBER"),
    "telnyx": HostedGateway("Telnyx", "api.telnyx.com", "telnyx://API_KEY@FROM_NUMBER"),
}
KANNEL_EXAMPLE = "kannel://USERNAME:PASSWORD@HOST:13013?from=SENDER"


def gateway_name(url: str) -> str:
    """A name for the gateway that holds no secret. A ValueError says what is wrong with `url`."""
    scheme = url.partition("://")[0]
    if scheme in KANNEL_SCHEMES:
        return f"Kannel ({_kannel_url(url, PLACEHOLDER_NUMBER, '').host})"
    if scheme not in HOSTED:
        schemes = ", ".join(f"{known}://" for known in [*HOSTED, *KANNEL_SCHEMES])
        raise ValueError(_("An SMS gateway's URL starts with one of these: %s") % schemes)
    _apprise_plugin(url, PLACEHOLDER_NUMBER)
    return HOSTED[scheme].name


async def send_sms(url: str, to: str, text: str, allowed_hosts: Collection[str]) -> Attempt:
    """A failure is returned, not raised."""
    scheme = url.partition("://")[0]
    try:
        if scheme in KANNEL_SCHEMES:
            request = httpx.Request("GET", _kannel_url(url, to, text))
            response = await exchange(request, allowed_hosts=allowed_hosts, read_body=False)
            return _attempt_from_kannel_status(response.status_code)
        # Apprise says only that it failed, and not how far it got. Connecting first means that
        # a message waits while the link is down, rather than ending as unknown.
        _reader, writer = await connect(HOSTED[scheme].host, HOSTED[scheme].port, allowed_hosts)
        writer.transport.abort()
    except NotSent as failure:
        return Attempt(str(failure))
    except NoAnswer as failure:
        return Attempt(str(failure), maybe_arrived=True)
    if await run_on_own_thread(lambda: _apprise_plugin(url, to).notify(body=text)):
        return Attempt()
    return Attempt("The gateway refused it, or did not answer.", maybe_arrived=True)


def _kannel_url(url: str, to: str, text: str) -> httpx.URL:
    message = {"to": to, "text": text, "charset": "UTF-8", "coding": "0" if is_gsm(text) else "2"}
    return httpx.URL(f"{_kannel_url_with_login(url)}&{urlencode(message)}")


@lru_cache(maxsize=256)  # reading a channel's URL takes longer than sending a message to it
def _kannel_url_with_login(url: str) -> str:
    try:
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query.replace("+", "%2B")))
        if options.keys() - KANNEL_OPTIONS:
            raise ValueError
        address = parts.netloc.rpartition("@")[2]
        base = parse_url(f"{KANNEL_SCHEMES[parts.scheme]}://{address}")
        base = base.copy_with(
            port=parts.port or KANNEL_PORT, path=parts.path.rstrip("/") or KANNEL_PATH
        )
    except (ValueError, httpx.InvalidURL):
        raise ValueError(_("Write the URL like this: %s") % KANNEL_EXAMPLE) from None
    login = {"username": unquote(parts.username or ""), "password": unquote(parts.password or "")}
    return str(base.copy_with(params=login | options))


def _attempt_from_kannel_status(status: int) -> Attempt:
    """Kannel answers 202 once it has the message, and 4xx or 503 when it has not taken it."""
    if 200 <= status < 300:
        return Attempt()
    not_taken = status < 500 or status == HTTPStatus.SERVICE_UNAVAILABLE
    return Attempt(f"The gateway answered {status}.", maybe_arrived=not not_taken)


def _apprise_plugin(url: str, to: str) -> Any:
    import apprise  # here, since loading its plugins takes a while and most processes never need it

    scheme, wrong = url.partition("://")[0], _("Write the URL like this: %s")
    base, _mark, query = url.partition("?")
    if dict(parse_qsl(query)).keys() - HOSTED_OPTIONS:
        raise ValueError(wrong % HOSTED[scheme].example)
    plugin = apprise.Apprise.instantiate(f"{base}?{query}&redirect=no&rto=10&to={quote(to)}")
    # A number in the URL itself would get a copy of every subscriber's messages.
    if plugin is None or len(plugin) != 1:
        raise ValueError(wrong % HOSTED[scheme].example)
    return plugin
