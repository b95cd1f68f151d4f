"""Calls to addresses that tenants choose: webhooks, payment providers and message gateways.

A call reaches only a public address or a host that the operator has listed, and ends by its
deadline whatever the other side does. The usual HTTP clients bound each read rather than the
exchange, look the name up again after it was checked, and read interim answers without end. So
this speaks h11 over a connection of its own. It follows no redirect and uses no proxy.
"""

import asyncio
import socket
import ssl
from collections.abc import Callable, Collection
from concurrent.futures import Future
from functools import cache, partial
from threading import Thread
from typing import TypeVar

import h11
import httpx
from django.conf import settings
from django.utils.translation import gettext_noop

from webhooks.addresses import is_ip_address, is_listed, is_public

DEADLINE_SECONDS = 15.0
CONNECT_SECONDS = 5.0  # for each address but the last, so that a dead one leaves time for the next
MAX_HEAD_BYTES = 64 * 1024
MAX_BODY_BYTES = 5 * 1024 * 1024

T = TypeVar("T")


class CallFailed(Exception):
    """The message is safe to show: it never quotes the URL or the other side."""


class NotSent(CallFailed):
    """The request never left, so it is safe to make it again."""


class NoAnswer(CallFailed):
    """The request may have arrived, and its outcome is unknown."""


def call(request: httpx.Request, *, deadline_seconds: float = DEADLINE_SECONDS) -> httpx.Response:
    """Send `request`, and wait for its answer. Any status is returned. Raises `CallFailed`."""
    hosts = settings.WEBHOOK_ALLOWED_HOSTS
    return asyncio.run(exchange(request, allowed_hosts=hosts, deadline_seconds=deadline_seconds))


async def exchange(
    request: httpx.Request,
    *,
    allowed_hosts: Collection[str],
    deadline_seconds: float = DEADLINE_SECONDS,
    read_body: bool = True,
) -> httpx.Response:
    """`call`, for an event loop."""
    url, http = request.url, h11.Connection(h11.CLIENT)
    is_tls = url.scheme == "https"
    outgoing = _serialise(http, request)
    writer = None
    try:
        async with asyncio.timeout(deadline_seconds):
            port = url.port or (443 if is_tls else 80)
            reader, writer = await connect(url.raw_host.decode(), port, allowed_hosts, tls=is_tls)
            writer.write(outgoing)
            head = await _read_head(http, reader)
            body = await _read_body(http, reader) if read_body else b""
    except TimeoutError:
        failure = NoAnswer if writer else NotSent
        raise failure(f"No answer within {deadline_seconds:g} seconds.") from None
    except (h11.RemoteProtocolError, OSError):
        raise NoAnswer(gettext_noop("The receiver gave no valid HTTP answer.")) from None
    finally:
        if writer:
            writer.transport.abort()  # a polite close would wait for the other side
    # No compression was asked for, and unpacking a body would get round the limit on its size.
    headers = [(name, value) for name, value in head.headers if name != b"content-encoding"]
    return httpx.Response(head.status_code, headers=headers, content=body, request=request)


async def connect(
    host: str, port: int, allowed_hosts: Collection[str], *, tls: bool = False
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Connect to the very address that was checked: a second look-up could give another."""
    look_up = partial(permitted_addresses, host, allowed_hosts)
    # Only a name's look-up can block, and so needs a thread.
    addresses = look_up() if is_ip_address(host) else await run_on_own_thread(look_up)
    why = ""
    for address in addresses:
        try:
            async with asyncio.timeout(None if address == addresses[-1] else CONNECT_SECONDS):
                return await asyncio.open_connection(
                    address,
                    port,
                    ssl=tls_context() if tls else None,
                    server_hostname=host if tls else None,
                )
        except OSError as error:
            why = connection_problem(error)
    raise NotSent(why)


def permitted_addresses(host: str, allowed_hosts: Collection[str]) -> list[str]:
    """Look `host` up, and keep the addresses that may be called. Raises `NotSent` if none may."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise NotSent(gettext_noop("The host's name could not be resolved.")) from None
    addresses = [str(entry[4][0]) for entry in found]
    if not is_listed(host, allowed_hosts):
        addresses = [address for address in addresses if is_public(address)]
    if not addresses:
        raise NotSent(
            gettext_noop(
                "The host has no public address, and XRADIUS_WEBHOOK_ALLOWED_HOSTS does not "
                "list it."
            )
        )
    return addresses


def connection_problem(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"The TLS certificate was refused: {error.verify_message.rstrip('.')}."
    return "The TLS handshake failed." if isinstance(error, ssl.SSLError) else "Could not connect."


async def run_on_own_thread(work: Callable[[], T]) -> T:
    """Await a blocking call. In the loop's own small pool, a few slow ones would block the rest."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()  # a blocking call cannot be cancelled

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    Thread(target=run, name="outbound-call", daemon=True).start()
    return await asyncio.wrap_future(result)


@cache
def tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # trusts certifi's authorities, or else SSL_CERT_FILE


def _serialise(http: h11.Connection, request: httpx.Request) -> bytes:
    headers = request.headers.copy()
    headers.setdefault("User-Agent", "X-Radius")
    headers["Connection"] = "close"
    try:
        head = h11.Request(method=request.method, target=request.url.raw_path, headers=headers.raw)
    except h11.LocalProtocolError:
        raise NotSent(
            gettext_noop("A header of the request holds characters that HTTP forbids.")
        ) from None
    events = (head, h11.Data(request.read()), h11.EndOfMessage())
    return b"".join(http.send(event) or b"" for event in events)


async def _read_head(http: h11.Connection, reader: asyncio.StreamReader) -> h11.Response:
    allowance = MAX_HEAD_BYTES
    while not isinstance(event := http.next_event(), h11.Response):
        if not isinstance(event, h11.InformationalResponse):
            data = await reader.read(allowance)  # nothing, once the allowance is spent
            if not data:
                raise ConnectionError
            allowance -= len(data)
            http.receive_data(data)
    return event


async def _read_body(http: h11.Connection, reader: asyncio.StreamReader) -> bytes:
    body = bytearray()
    while not isinstance(event := http.next_event(), h11.EndOfMessage):
        if isinstance(event, h11.Data):
            body += event.data
        else:
            http.receive_data(await reader.read(MAX_HEAD_BYTES))
        if len(body) > MAX_BODY_BYTES:
            raise NoAnswer(gettext_noop("The answer was too large."))
    return bytes(body)
