"""What the product calls out to: a webhook endpoint, M-Pesa, an SMS gateway and a router.

Each listens on loopback for the length of a `with` block, records what reaches it, and sometimes
fails. One event loop serves all of a stand-in's connections, since a full run makes half
a million of them.
"""

import asyncio
import contextlib
import json
import socket
import sys
import threading
import time
from collections import deque
from random import Random
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from pyrad import packet

from faults.history import Event, Json, Prompt
from faults.programs import HOST
from faults.router import PlayedRouter

Answer = tuple[int, Json] | None  # None hangs up

WEBHOOK_REFUSAL_ODDS = 0.002
FAILURE_ODDS = 0.05
PULL_PAGE = 500


class HttpStandIn:
    def __init__(self, seed: int) -> None:
        self.rng = Random(seed)

    def __enter__(self) -> Self:
        listener = socket.create_server((HOST, 0), backlog=512)
        self.address = f"{HOST}:{listener.getsockname()[1]}"
        self.url = f"http://{self.address}"
        self._closing = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._run(listener)], daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()

    def answer(self, target: str, headers: dict[str, str], body: bytes) -> Answer:
        raise NotImplementedError

    async def _run(self, listener: socket.socket) -> None:
        server = await asyncio.start_server(self._serve, sock=listener, backlog=512)
        await asyncio.to_thread(self._closing.wait)
        server.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A sender that is killed leaves half a request, which counts for nothing.
        ends = (OSError, asyncio.IncompleteReadError, asyncio.CancelledError)
        with contextlib.closing(writer), contextlib.suppress(*ends):
            while True:
                first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().split("\r\n")
                fields = (line.partition(": ") for line in lines)
                headers = {name.lower(): value for name, _colon, value in fields}
                body = await reader.readexactly(int(headers.get("content-length", 0)))
                if not (answer := self.answer(first.split()[1], headers, body)):
                    return
                content = json.dumps(answer[1])
                head = f"HTTP/1.1 {answer[0]} \r\nContent-Length: {len(content)}\r\n\r\n"
                writer.write((head + content).encode())


class Receiver(HttpStandIn):
    """A webhook endpoint for each tenant, at /SLUG. It refuses a few events once."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.events: dict[str, Event] = {}  # by delivery id
        self._refused: set[str] = set()  # never twice, since the backoff soon grows to minutes

    def answer(self, target: str, headers: dict[str, str], body: bytes) -> Answer:
        delivery, event = headers["x-gfn-delivery"], json.loads(body)
        if delivery not in self._refused and self.rng.random() < WEBHOOK_REFUSAL_ODDS:
            self._refused.add(delivery)
            return 503, {}
        tenant, kind = sys.intern(target.strip("/")), sys.intern(event["type"])
        self.events[delivery] = Event(tenant, kind, _key_of(event["data"]))
        return 200, {}


def _key_of(data: Json) -> str:
    if "session_id" in data:
        return f"sys-session-{data['session_id']}"
    return str(data.get("request_id") or data.get("submissionId") or data.get("intentId"))


class Mpesa(HttpStandIn):
    """Daraja, for one paybill. It takes some prompts and then hangs up without an answer."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.prompts: list[Prompt] = []
        self.unanswered_prompts: deque[Prompt] = deque()  # those that their payer has yet to answer
        self.paid: list[Json] = []  # what a pull lists

    def answer(self, target: str, headers: dict[str, str], body: bytes) -> Answer:
        if target.startswith("/oauth/"):
            return 200, {"access_token": "token", "expires_in": "3599"}
        asked = json.loads(body)
        if target.startswith("/pulltransactions/"):
            rows = self.paid[int(asked["OffSetValue"]) :][:PULL_PAGE]
            return 200, {"ResponseCode": "1000" if rows else "1001", "Response": [rows]}
        path = urlsplit(asked["CallBackURL"]).path
        prompt = Prompt(
            asked["PhoneNumber"], 100 * asked["Amount"], asked["AccountReference"], path
        )
        self.prompts.append(prompt)
        self.unanswered_prompts.append(prompt)
        if self.rng.random() < FAILURE_ODDS:
            return None
        return 200, {"ResponseCode": "0", "CheckoutRequestID": prompt.id}


class SmsGateway(HttpStandIn):
    """Kannel. It refuses some messages once, and takes others and then hangs up."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.messages: list[tuple[str, str]] = []  # each one's phone and text
        self._refused: set[tuple[str, str]] = set()

    def answer(self, target: str, headers: dict[str, str], body: bytes) -> Answer:
        asked = dict(parse_qsl(urlsplit(target).query))
        message = asked["to"], asked["text"]
        if message not in self._refused and self.rng.random() < FAILURE_ODDS:
            self._refused.add(message)
            return 503, {}
        self.messages.append(message)
        return None if self.rng.random() < FAILURE_ODDS else (202, {})


class Router(PlayedRouter):
    """Ends any session that it is asked to, and loses the first request for one in five."""

    def __init__(self, seed: int) -> None:
        super().__init__(HOST, "a-secret-of-the-router")
        self.asked_at: dict[str, float] = {}  # first, by Acct-Session-Id
        self.ended: set[str] = set()
        self._rng = Random(seed)

    def answer_disconnect(self, request: packet.CoAPacket) -> packet.Packet | None:
        [session] = request["Acct-Session-Id"]
        if session not in self.asked_at:
            self.asked_at[session] = time.monotonic()
            if self._rng.random() < 0.2:
                return None
        self.ended.add(session)
        return request.CreateReply()
