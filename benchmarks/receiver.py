"""An SMS gateway and a webhook receiver on loopback, which accept everything and cost little.

It is a process of its own, so that it does not slow the thread that makes the load.
"""

import asyncio
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import httpx

from benchmarks.installation import running_server
from faults.programs import HOST, free_port

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)
_DELIVERY_ID = re.compile(rb"webhook-id: (\S+)")


@dataclass(frozen=True)
class Receiver:
    port: int

    @property
    def sms_url(self) -> str:
        return f"kannel://isp:secret@{HOST}:{self.port}?from=ISP"

    @property
    def webhook_url(self) -> str:
        return f"http://{HOST}:{self.port}/events"

    def counts(self) -> tuple[int, int]:
        """How many SMS have arrived, and how many different deliveries."""
        texts, deliveries = httpx.get(f"http://{HOST}:{self.port}/counts", trust_env=False).json()
        return texts, deliveries


@contextmanager
def running_receiver() -> Iterator[Receiver]:
    port = free_port()
    with running_server([sys.executable, "-m", __name__, str(port)], port, dict(os.environ)):
        yield Receiver(port)


class _Arrivals:
    def __init__(self) -> None:
        self.texts = 0
        self.delivery_ids: set[bytes] = set()

    def answer(self, head: bytes) -> bytes:
        body = b""
        if head.startswith(b"GET /counts"):
            body = json.dumps([self.texts, len(self.delivery_ids)]).encode()
        elif head.startswith(b"GET /cgi-bin/sendsms"):
            self.texts += 1
        else:
            self.delivery_ids.update(_DELIVERY_ID.findall(head))
        return b"HTTP/1.1 202 Accepted\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


class _Connection(asyncio.Protocol):
    def __init__(self, arrivals: _Arrivals) -> None:
        self.arrivals, self.unread = arrivals, b""

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.unread += data
        head, end_of_head, body = self.unread.partition(b"\r\n\r\n")
        length = _LENGTH.search(head)
        if end_of_head and len(body) >= (int(length[1]) if length else 0):
            self.unread = b""
            self.transport.write(self.arrivals.answer(head))


async def _serve(port: int) -> None:
    arrivals, loop = _Arrivals(), asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Connection(arrivals), HOST, port, backlog=512)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1])))
