"""The ASGI application's work: read a request, run Django for it in its lane, and send the answer.

A body is read whole on the event loop, and a download leaves from there too, so a slow link holds
no thread. The server owns every socket: this module only calls `receive` and `send`.
"""

import asyncio
import io
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from time import monotonic
from typing import IO, Any

from django.http import HttpResponse, StreamingHttpResponse
from django.utils import translation
from django.utils.translation import gettext as _

from core.errors import Unavailable
from core.failures import no_answer_in_time
from web.api.errors import TooSlow
from web.api.wire import MAX_BODY_BYTES
from web.callers import address_in, network_of
from xradius.error_pages import answer_error
from xradius.lanes import Lane, LaneFull, Lanes
from xradius.paths import is_for_api
from xradius.wsgi import BODY_ACCEPTED_STATUS, BODY_NOT_READ, QUEUED_AT, DjangoHandler, read_request

# A body may take this long, plus a second for each 4 KiB that arrives. No pause may be longer.
PAUSE_SECONDS = 20
SLOWEST_BYTES_PER_SECOND = 4096
DOWNLOAD_PAUSE_SECONDS = 60
IN_MEMORY_BYTES = 256 * 1024  # of a body or a download. A larger body waits in a temporary file
LINGER_SECONDS = 5

Environ = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]


@dataclass(slots=True)
class HttpAnswer:
    status: int
    headers: list[tuple[str, str]]
    content: bytes | StreamingHttpResponse


class Front:
    def __init__(self) -> None:
        self.lanes = Lanes()
        self._django = DjangoHandler()

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            raise ValueError(f"X-Radius serves only HTTP, and not {scope['type']}.")
        environ = _environ_of(scope)
        answer, is_body_read = await self._read_and_answer(environ, receive)
        headers = [
            (name.lower().encode(), value.encode("latin-1")) for name, value in answer.headers
        ]
        if not is_body_read:
            headers.append((b"connection", b"close"))
        await send({"type": "http.response.start", "status": answer.status, "headers": headers})
        if isinstance(answer.content, bytes):
            await send({"type": "http.response.body", "body": answer.content})
        else:
            await _send_download(answer.content, receive, send)
        if not is_body_read:
            await _discard_body(receive)

    async def _read_and_answer(self, environ: Environ, receive: Receive) -> tuple[HttpAnswer, bool]:
        """Also returns whether the body was read to its end."""
        lane, length = self.lanes.of(environ), int(environ.get("CONTENT_LENGTH") or 0)
        if length > MAX_BODY_BYTES:
            answer = await self._answer(lane, {**environ, BODY_NOT_READ: True})
            if answer.status != BODY_ACCEPTED_STATUS:
                return answer, False
        is_body_read = True
        if length or "HTTP_TRANSFER_ENCODING" in environ:
            try:
                is_body_read = await _read_body(receive, length, environ)
            except OSError as error:  # a time-out, or a full disk
                environ["wsgi.input"].close()
                return _refusal(environ, error), False
        return await self._answer(lane, environ), is_body_read

    async def _answer(self, lane: Lane, environ: Environ) -> HttpAnswer:
        network, environ[QUEUED_AT] = network_of(address_in(environ)), monotonic()
        try:
            lane.take_slot(network)
        except LaneFull as error:
            environ["wsgi.input"].close()
            return _refusal(environ, error)
        loop, stop_waiting = asyncio.get_running_loop(), asyncio.Event()

        def tidy_up() -> None:
            lane.free_slot(network)
            environ["wsgi.input"].close()
            stop_waiting.set()

        work = lane.executor.submit(self._run_django, environ)
        work.add_done_callback(lambda _work: loop.call_soon_threadsafe(tidy_up))
        # Work can be cancelled only until it starts. After that it runs to its end.
        limits = ((lane.wait_seconds, work.cancel), (lane.answer_seconds, stop_waiting.set))
        timers = [loop.call_later(seconds, act) for seconds, act in limits if seconds is not None]
        await stop_waiting.wait()
        for timer in timers:
            timer.cancel()
        if work.cancelled():
            return _refusal(environ, LaneFull())
        return work.result() if work.done() else _refusal(environ, no_answer_in_time())

    def _run_django(self, environ: Environ) -> HttpAnswer:
        answer = HttpAnswer(500, [], b"")

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            answer.status = int(status[:3])
            answer.headers = [(name, value.strip()) for name, value in headers]

        response: Any = self._django(environ, start_response)  # type: ignore[arg-type]
        if environ["REQUEST_METHOD"] != "HEAD" and _is_download(response):
            answer.content = response
            return answer
        try:
            answer.content = b"" if environ["REQUEST_METHOD"] == "HEAD" else b"".join(response)
        finally:
            response.close()
        if not response.has_header("Content-Length") and answer.content:
            answer.headers.append(("Content-Length", str(len(answer.content))))
        return answer


def _is_download(response: HttpResponse | StreamingHttpResponse) -> bool:
    """Whether it is sent piece by piece. A small file, or a 304, is sent whole."""
    if not response.streaming or response.status_code == 304:
        return False
    return "Content-Length" not in response or int(response["Content-Length"]) > IN_MEMORY_BYTES


def _refusal(environ: Environ, error: Exception) -> HttpAnswer:
    """An answer that is made on the event loop, so that turning a request away needs no lane."""
    request = read_request({**environ, "wsgi.input": io.BytesIO()})
    is_page = not is_for_api(request.path_info)
    with translation.override(translation.get_language_from_request(request) if is_page else "en"):
        if isinstance(error, TimeoutError):
            message = _("The request did not arrive whole, so nothing was done. Send it again.")
            error = TooSlow(message)
        elif isinstance(error, LaneFull):
            message = _("The server is too busy, so nothing was done. Try again in a moment.")
            error = Unavailable(message, "busy")
        response = answer_error(request, error)
    response["Content-Length"], response["Cache-Control"] = len(response.content), "no-store"
    return HttpAnswer(response.status_code, list(response.items()), response.content)


def _environ_of(scope: dict[str, Any]) -> Environ:
    name, port = scope.get("server") or ("localhost", 0)
    environ = {
        "REQUEST_METHOD": scope["method"],
        # WSGI gives a URL's bytes as Latin-1 text.
        "PATH_INFO": scope["path"].encode().decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": name,
        "SERVER_PORT": str(port),
        "REMOTE_ADDR": (scope.get("client") or [""])[0],
        "wsgi.url_scheme": scope.get("scheme", "http"),
        "wsgi.input": io.RawIOBase(),  # reading it raises, until there is a body to put here
    }
    for header, value in scope["headers"]:
        if b"_" not in header:  # or X_Forwarded_For could pass for the proxy's X-Forwarded-For
            key = header.decode("latin-1").upper().replace("-", "_")
            key = key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"
            environ[key] = value.decode("latin-1")
    return environ


async def _read_body(receive: Receive, length: int, environ: Environ) -> bool:
    """Put the body in `environ`. Returns False if it stopped early, at a body that is too large."""
    is_small = length <= IN_MEMORY_BYTES and "HTTP_TRANSFER_ENCODING" not in environ
    body: IO[bytes] = io.BytesIO() if is_small else SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    environ["wsgi.input"] = body  # `_answer` closes it
    loop, received, has_more = asyncio.get_running_loop(), 0, True
    started_at = loop.time()
    async with asyncio.timeout(PAUSE_SECONDS) as timeout:
        while has_more and received <= max(length, MAX_BODY_BYTES):
            message = await receive()
            if message["type"] == "http.disconnect":
                raise TimeoutError
            received += body.write(message.get("body", b""))
            has_more = message.get("more_body", False) and not (length and received == length)
            if has_more:
                earned_at = started_at + received / SLOWEST_BYTES_PER_SECOND
                timeout.reschedule(min(loop.time(), earned_at) + PAUSE_SECONDS)
    if received < length:
        raise TimeoutError
    body.seek(0)
    environ["CONTENT_LENGTH"] = str(received)
    return not has_more


async def _discard_body(receive: Receive) -> None:
    """Closing on a caller who is still sending would reset the connection, and lose the answer."""
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            while (await receive()).get("more_body"):
                pass


async def _send_download(response: StreamingHttpResponse, receive: Receive, send: Send) -> None:
    """`send` waits for a slow reader. The download ends early if they hang up or stop reading."""
    pieces, hung_up = iter(response), asyncio.create_task(_wait_for_disconnect(receive))
    try:
        with suppress(TimeoutError):
            while not hung_up.done():
                piece = await asyncio.to_thread(next, pieces, None)
                message = {"body": piece or b"", "more_body": piece is not None}
                async with asyncio.timeout(DOWNLOAD_PAUSE_SECONDS):
                    await send({"type": "http.response.body", **message})
                if piece is None:
                    break
    finally:
        hung_up.cancel()
        await asyncio.to_thread(response.close)


async def _wait_for_disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
