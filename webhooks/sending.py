"""One signed POST, which ends by its deadline whatever the receiver does.

The usual clients bound each read rather than the exchange, look the name up again after it was
checked, and read interim answers without end. So this speaks h11 over a connection of its own,
which also means that no redirect is followed and no proxy is taken from the environment.
"""

import asyncio
import socket
import ssl
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import h11
import httpx
from standardwebhooks import Webhook

from webhooks.addresses import is_listed, is_public, parse_url

DEADLINE_SECONDS = 15.0
CONNECT_SECONDS = 5.0  # for each address but the last, so that a dead one leaves time for the next
MAX_ANSWER_BYTES = 64 * 1024  # up to the end of its headers; the body is never read


@dataclass(frozen=True, slots=True)
class Attempt:
    """How a POST went. `error` is empty after a 2xx, and never quotes the receiver."""

    error: str = ""
    retry_after_seconds: int = 0


class NotSent(Exception):
    pass


async def send(
    *,
    url: str,
    secret: str,
    delivery_id: str,
    body: str,
    allowed_hosts: Collection[str] = (),
    deadline_seconds: float = DEADLINE_SECONDS,
) -> Attempt:
    """POST `body`, signed as Standard Webhooks specifies. A failure is returned, not raised."""
    target = parse_url(url)
    try:
        async with asyncio.timeout(deadline_seconds):
            reader, writer = await _connect(target, allowed_hosts)
            try:
                http = h11.Connection(h11.CLIENT)
                for event in _request(target, secret, delivery_id, body):
                    writer.write(http.send(event) or b"")
                return _judge(await _answer(http, reader))
            finally:
                writer.transport.abort()  # a polite close would wait for the receiver
    except NotSent as error:
        return Attempt(str(error))
    except TimeoutError:
        return Attempt(f"No answer within {deadline_seconds:g} seconds.")
    except (h11.RemoteProtocolError, OSError):
        return Attempt("The receiver gave no valid HTTP answer.")


def _request(url: httpx.URL, secret: str, delivery_id: str, body: str) -> list[h11.Event]:
    now = datetime.now(UTC)  # the real time, since the receiver compares it with its own
    content = body.encode()
    headers = [
        ("Host", url.netloc.decode()),
        ("User-Agent", "X-Radius"),
        ("Connection", "close"),
        ("Content-Type", "application/json"),
        ("Content-Length", str(len(content))),
        ("X-GFN-Delivery", delivery_id),
        ("webhook-id", delivery_id),
        ("webhook-timestamp", str(int(now.timestamp()))),
        ("webhook-signature", Webhook(secret).sign(delivery_id, now, body)),
    ]
    head = h11.Request(method="POST", target=url.raw_path, headers=headers)
    return [head, h11.Data(content), h11.EndOfMessage()]


async def _connect(
    url: httpx.URL, allowed_hosts: Collection[str]
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """Connect to the very address that was checked: a second look-up could give another."""
    host, is_tls = url.raw_host.decode(), url.scheme == "https"
    addresses = await _resolve(host)
    if not is_listed(url, allowed_hosts):
        addresses = [address for address in addresses if is_public(address)]
    why = "The host has no public address, and XRADIUS_WEBHOOK_ALLOWED_HOSTS does not list it."
    for address in addresses:
        try:
            async with asyncio.timeout(None if address == addresses[-1] else CONNECT_SECONDS):
                return await asyncio.open_connection(
                    address,
                    url.port or (443 if is_tls else 80),
                    ssl=_tls_context() if is_tls else None,
                    server_hostname=host if is_tls else None,
                )
        except ssl.SSLCertVerificationError as error:
            why = f"The TLS certificate was refused: {error.verify_message.rstrip('.')}."
        except ssl.SSLError:
            why = "The TLS handshake failed."
        except OSError:
            why = "Could not connect."
    raise NotSent(why)


async def _resolve(host: str) -> list[str]:
    # A look-up cannot be cancelled. In the loop's own small pool, a few slow ones would block all.
    executor = ThreadPoolExecutor(1, "webhook-dns")
    lookup = executor.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    executor.shutdown(wait=False)
    try:
        return [str(found[4][0]) for found in await asyncio.wrap_future(lookup)]
    except OSError:
        raise NotSent("The host's name could not be resolved.") from None


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # trusts certifi's authorities, or else SSL_CERT_FILE


async def _answer(http: h11.Connection, reader: asyncio.StreamReader) -> h11.Response:
    allowance = MAX_ANSWER_BYTES
    while not isinstance(event := http.next_event(), h11.Response):
        if not isinstance(event, h11.InformationalResponse):
            data = await reader.read(allowance)  # nothing, once the allowance is spent
            if not data:
                raise ConnectionError
            allowance -= len(data)
            http.receive_data(data)
    return event


def _judge(response: h11.Response) -> Attempt:
    status = response.status_code
    if status < 300:
        return Attempt()
    hint = " Redirects are not followed: use the final URL." if status < 400 else ""
    wait = dict(response.headers).get(b"retry-after", b"")
    seconds = int(wait) if wait.isdigit() and len(wait) < 10 else 0
    return Attempt(f"The receiver answered {status}.{hint}", seconds)
