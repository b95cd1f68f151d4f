"""Stands between the sockets and Django, so that no caller's slow link holds a thread.

A body is read whole on the event loop, and only then does one of the few threads run Django for
it. A download leaves from the event loop too. Granian calls this through its RSGI interface.
"""

import asyncio
import errno
import io
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryDirectory
from time import monotonic
from typing import IO, Any

from django.conf import settings
from django.http import StreamingHttpResponse

from core.shared_commits import SharingThread
from xradius.api.wire import MAX_BODY_BYTES
from xradius.threads import RequestThreads
from xradius.wsgi import BODY_NOT_READ, FAILURE, OUT_OF_TIME, QUEUED_AT, WELCOME

THREADS = 8  # each keeps a database connection
# A body gets this long, and a second more for each 4 KiB that arrives, but never this long a pause.
PAUSE_SECONDS = 20
SLOWEST_BYTES_PER_SECOND = 4096
IN_MEMORY_BYTES = 256 * 1024  # of a body; a larger one waits in a temporary file
LINGER_SECONDS = 5

# These calls share commits when several of one kind overlap. A lone one takes a thread. Each named
# group is a kind, with a `SharingThread` of its own, so that no login waits for money to commit.
SHARING_PATHS = re.compile(
    r"/api/v1/(?:(?P<money>users/[0-9]+/(?:deposit|activation)|cards/redeem|payments)"
    r"|(?P<logins>radius/login)|(?P<accounting>radius/accounting))"
)
CROWDED_SECONDS = 0.05

Environ = dict[str, Any]


@dataclass(slots=True)
class Answer:
    status: int
    headers: list[tuple[str, str]]
    content: bytes | StreamingHttpResponse


class Front:
    def __init__(self, application: Callable[..., Any]) -> None:
        self._application = application
        self._threads = RequestThreads(THREADS)
        self._sharing: dict[str, SharingThread] = defaultdict(SharingThread)
        self._running: Counter[str | None] = Counter()
        self._crowded_until: dict[str, float] = defaultdict(float)

    async def __rsgi__(self, scope: Any, protocol: Any) -> None:
        environ = _environ_of(scope)
        length = int(environ.get("CONTENT_LENGTH") or 0)
        if length > MAX_BODY_BYTES:
            answer = await self._answer({**environ, BODY_NOT_READ: True}, protocol)
            if answer.status != WELCOME:
                await _send_any_download(answer, protocol)
                await _discard_body(protocol)
                return
        is_small = length <= IN_MEMORY_BYTES and "HTTP_TRANSFER_ENCODING" not in environ
        with io.BytesIO() if is_small else SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
            is_whole = True
            if length or "HTTP_TRANSFER_ENCODING" in environ:
                is_whole = await _read_body(protocol, body, length, environ)
            answer = await self._answer(environ, protocol)
        await _send_any_download(answer, protocol)
        if not is_whole:
            await _discard_body(protocol)

    async def _answer(self, environ: Environ, protocol: Any) -> Answer:
        """Run Django on a thread, which sends the answer too unless it is a download."""
        loop, environ[QUEUED_AT] = asyncio.get_running_loop(), monotonic()
        answered: asyncio.Future[Answer] = loop.create_future()

        def handle(environ: Environ = environ) -> None:
            if answered.done():  # while it was queued, its caller hung up or its time ran out
                return
            try:
                answer = self._run_django(environ)
                if isinstance(answer.content, bytes) and answer.status != WELCOME:
                    # Granian takes this from any thread, and sends only a request's first answer.
                    protocol.response_bytes(answer.status, answer.headers, answer.content)
                loop.call_soon_threadsafe(_settle, answered, answer)
            except Exception as error:
                loop.call_soon_threadsafe(_settle, answered, error)

        def give_up() -> None:
            loop.run_in_executor(None, handle, {**environ, OUT_OF_TIME: True})

        found = SHARING_PATHS.fullmatch(environ["PATH_INFO"])
        kind = found.lastgroup if found and environ["REQUEST_METHOD"] == "POST" else None
        if kind and self._running[kind]:
            self._crowded_until[kind] = loop.time() + CROWDED_SECONDS
        if kind and loop.time() < self._crowded_until[kind]:
            self._sharing[kind].start(handle)
        else:
            self._threads.start(handle)
        # Such a call may wait its turn in several queues. Its work can still commit after the 503.
        timer = kind and loop.call_later(settings.DATABASE_WAIT_SECONDS + 1, give_up)
        self._running[kind] += 1
        try:
            return await answered
        finally:
            if timer:
                timer.cancel()
            self._running[kind] -= 1

    def _run_django(self, environ: Environ) -> Answer:
        answer = Answer(500, [], b"")

        def start_response(status: str, headers: list[tuple[str, str]]) -> None:
            answer.status, answer.headers = int(status[:3]), headers

        response = self._application(environ, start_response)
        if response.streaming and int(response.get("Content-Length", sys.maxsize)) > MAX_BODY_BYTES:
            answer.content = response
        else:
            try:
                answer.content = b"".join(response)
            finally:
                response.close()
        return answer


def _settle(answered: asyncio.Future[Answer], result: Answer | Exception) -> None:
    if answered.done():  # its caller has hung up, or has been told to try again
        return
    if isinstance(result, Exception):
        answered.set_exception(result)
    else:
        answered.set_result(result)


def _environ_of(scope: Any) -> Environ:
    name, _colon, port = scope.server.rpartition(":")
    environ = {
        "REQUEST_METHOD": scope.method,
        # WSGI gives a URL's bytes as Latin-1 text.
        "PATH_INFO": scope.path.encode().decode("latin-1"),
        "QUERY_STRING": scope.query_string.encode().decode("latin-1"),
        "SERVER_NAME": name,
        "SERVER_PORT": port,
        "REMOTE_ADDR": scope.client.rpartition(":")[0].strip("[]"),
        "wsgi.url_scheme": scope.scheme,
        "wsgi.input": io.RawIOBase(),  # reading it raises, until there is a body to put here
    }
    for header, value in scope.headers.items():
        if "_" not in header:  # or X_Forwarded_For could pass for the proxy's X-Forwarded-For
            key = header.upper().replace("-", "_")
            environ[key if key in ("CONTENT_TYPE", "CONTENT_LENGTH") else f"HTTP_{key}"] = value
    return environ


async def _read_body(protocol: Any, body: IO[bytes], length: int, environ: Environ) -> bool:
    """Put the body in `environ`, or else the reason why not. Returns whether all of it came."""
    loop, received = asyncio.get_running_loop(), 0
    started_at = loop.time()
    try:
        async with asyncio.timeout(PAUSE_SECONDS) as timeout:
            async for piece in protocol:
                received += body.write(piece)
                if received == length or received > max(length, MAX_BODY_BYTES):
                    break
                earned_at = started_at + received / SLOWEST_BYTES_PER_SECOND
                timeout.reschedule(min(loop.time(), earned_at) + PAUSE_SECONDS)
        if received < length:  # Granian ends the body without a word when the caller hangs up
            raise TimeoutError
        body.seek(0)
    except OSError as error:  # a time-out, or a full disk
        environ[FAILURE] = error
        return False
    environ["wsgi.input"], environ["CONTENT_LENGTH"] = body, str(received)
    return received <= max(length, MAX_BODY_BYTES)


async def _discard_body(protocol: Any) -> None:
    """Closing on a caller who is still sending would reset the connection, and lose the answer."""
    with suppress(TimeoutError, RuntimeError):
        async with asyncio.timeout(LINGER_SECONDS):
            async for _piece in protocol:
                pass


async def _send_any_download(answer: Answer, protocol: Any) -> None:
    if isinstance(answer.content, bytes):
        return
    # Granian queues a stream's pieces without limit, but reads a file only as fast as the caller
    # takes it. So the pieces go through a named pipe.
    try:
        with TemporaryDirectory(dir=os.environ.get("RUNTIME_DIRECTORY")) as folder:
            path = Path(folder, "download")
            os.mkfifo(path)
            protocol.response_file(answer.status, answer.headers, str(path))
            with suppress(TimeoutError, ConnectionError):
                await _feed(await _open_when_read(path), answer.content)
    finally:
        await asyncio.to_thread(answer.content.close)


async def _open_when_read(pipe: Path) -> IO[bytes]:
    async with asyncio.timeout(PAUSE_SECONDS):
        while True:
            try:
                return io.FileIO(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "w")
            except OSError as error:
                if error.errno != errno.ENXIO:  # which means that it has no reader yet
                    raise
            await asyncio.sleep(0.005)


async def _feed(pipe: IO[bytes], response: StreamingHttpResponse) -> None:
    loop, pieces = asyncio.get_running_loop(), iter(response)
    flow = asyncio.StreamReaderProtocol(asyncio.StreamReader())
    transport, _flow = await loop.connect_write_pipe(lambda: flow, pipe)
    transport.set_write_buffer_limits(0)
    writer = asyncio.StreamWriter(transport, flow, None, loop)
    try:
        while (piece := await asyncio.to_thread(next, pieces, None)) is not None:
            writer.write(piece)
            await asyncio.wait_for(writer.drain(), 3 * PAUSE_SECONDS)
    finally:
        if not transport.is_closing():
            transport.abort()
