"""Calls the ASGI application in this process, as a server would."""

import asyncio
import json
from dataclasses import dataclass, field


@dataclass
class Received:
    status: int = 0
    headers: dict = field(default_factory=dict)
    content: bytes = b""

    @property
    def reason(self):
        return json.loads(self.content)["details"]["reason"]


async def ask(application, method, path, *, body=b"", address="127.0.0.1", receive=None, **headers):
    """The caller hangs up if it has promised more than `body`, and otherwise waits for ever."""
    headers = {"host": "localhost", "content_length": str(len(body)), **headers}
    scope = {
        **{"type": "http", "method": method, "path": path, "query_string": b""},
        **{"server": ("127.0.0.1", 80), "client": (address, 1)},
        "headers": [(name.replace("_", "-").encode(), v.encode()) for name, v in headers.items()],
    }
    messages, received = asyncio.Queue(), Received()
    is_cut_short = int(headers["content_length"]) > len(body)
    messages.put_nowait({"type": "http.request", "body": body, "more_body": is_cut_short})
    if is_cut_short:
        for _ in range(2):
            messages.put_nowait({"type": "http.disconnect"})

    async def send(message):
        if message["type"] == "http.response.start":
            received.status = message["status"]
            received.headers = {name.decode(): v.decode() for name, v in message["headers"]}
        else:
            received.content += message["body"]

    await application(scope, receive or messages.get, send)
    return received
