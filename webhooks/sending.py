"""One signed POST, which ends by its deadline whatever the receiver does.

A socket time-out bounds each read, so a receiver that sends a byte a second could hold a sender
for ever. Cancelling a coroutine bounds the whole exchange. httpx's bare transport follows no
redirect, takes no proxy from the environment and logs no URL.
"""

import asyncio
import socket
import ssl
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache

import httpx
from standardwebhooks import Webhook

from webhooks.addresses import is_listed, is_public, parse_url

DEADLINE_SECONDS = 15.0
CONNECT_SECONDS = 5.0  # for each address, so that a dead one leaves time for the next


@dataclass(frozen=True)
class Attempt:
    """How a POST went. `error` is empty after a 2xx, and never quotes the receiver."""

    error: str = ""
    status_code: int | None = None
    retry_after_seconds: int = 0


def send(
    *,
    url: str,
    secret: str,
    delivery_id: str,
    body: bytes,
    allowed_hosts: Collection[str] = (),
    deadline_seconds: float = DEADLINE_SECONDS,
) -> Attempt:
    """POST `body`, signed as Standard Webhooks specifies. A failure is returned, not raised."""
    now = datetime.now(UTC)  # the real time, since the receiver compares it with its own
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "X-Radius",
        "X-GFN-Delivery": delivery_id,
        "webhook-id": delivery_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(delivery_id, now, body.decode()),
    }
    request = httpx.Request("POST", parse_url(url), headers=headers, content=body)
    try:
        return asyncio.run(asyncio.wait_for(_post(request, allowed_hosts), deadline_seconds))
    except TimeoutError:
        return Attempt(f"No answer within {deadline_seconds:g} seconds.")
    except socket.gaierror:
        return Attempt("The host's name could not be resolved.")
    except (httpx.TransportError, OSError):
        return Attempt("The connection ended without a valid HTTP answer.")


async def _post(request: httpx.Request, allowed_hosts: Collection[str]) -> Attempt:
    url = request.url
    host = url.raw_host.decode()
    addresses = await _resolve(host)
    if not is_listed(url, allowed_hosts):
        addresses = [address for address in addresses if is_public(address)]
    attempt = Attempt(
        "The host has no public address, and XRADIUS_WEBHOOK_ALLOWED_HOSTS does not list it."
    )
    request.extensions = {"sni_hostname": host, "timeout": {"connect": CONNECT_SECONDS}}
    async with httpx.AsyncHTTPTransport(verify=_tls_context()) as transport:
        for address in addresses:
            # Connect to the very address that was checked: a second look-up could give another.
            request.url = url.copy_with(host=address)
            try:
                response = await transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                attempt = Attempt(_why_not_connected(error))
            else:
                await response.aclose()  # the body is never read
                return _judge(response)
    return attempt


async def _resolve(host: str) -> list[str]:
    # A look-up cannot be cancelled, and asyncio.run waits for those in the loop's own executor.
    executor = ThreadPoolExecutor(1, "webhook-dns")
    lookup = executor.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    executor.shutdown(wait=False)
    return [str(found[4][0]) for found in await asyncio.wrap_future(lookup)]


@cache
def _tls_context() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _why_not_connected(error: BaseException | None) -> str:
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"The TLS certificate was refused: {error.verify_message.rstrip('.')}."
        if isinstance(error, ssl.SSLError):
            return "The TLS handshake failed."
        error = error.__cause__ or error.__context__
    return "Could not connect."


def _judge(response: httpx.Response) -> Attempt:
    status = response.status_code
    if response.is_success:
        return Attempt(status_code=status)
    hint = " Redirects are not followed: use the final URL." if response.is_redirect else ""
    wait = response.headers.get("Retry-After", "")
    seconds = int(wait) if wait.isdecimal() and len(wait) < 10 else 0
    return Attempt(f"The receiver answered {status}.{hint}", status, seconds)
