"""The demo's stand-ins and the played router, made to fail now and then.

Each listens on loopback for the length of a `with` block, and records what reaches it.
"""

import json
import sys
import time
from collections import deque
from random import Random

from pyrad import packet

from demo.standins.daraja import DarajaStandIn, Prompt
from demo.standins.kannel import ACCEPTED, KannelStandIn
from demo.standins.server import HANG_UP, Reply, Request, StandIn
from faults.history import Event, Json
from faults.programs import HOST
from faults.router import PlayedRouter, is_probe

WEBHOOK_REFUSAL_ODDS = 0.002
FAILURE_ODDS = 0.05


class Receiver(StandIn):
    """A webhook endpoint for each tenant, at /SLUG. It refuses a few events once."""

    keeps_requests = False  # a full run makes half a million

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.events: dict[str, Event] = {}  # by delivery id
        self._refused: set[str] = set()  # never twice, since the backoff soon grows to minutes
        self._rng = Random(seed)

    def answer(self, request: Request) -> Reply:
        delivery, event = request.headers["X-GFN-Delivery"], json.loads(request.body)
        if delivery not in self._refused and self._rng.random() < WEBHOOK_REFUSAL_ODDS:
            self._refused.add(delivery)
            return Reply(503)
        tenant, kind = sys.intern(request.path.strip("/")), sys.intern(event["type"])
        self.events[delivery] = Event(tenant, kind, _key_of(event["data"]))
        return Reply(200)


def _key_of(data: Json) -> str:
    if "session_id" in data:
        return f"sys-session-{data['session_id']}"
    return str(data.get("request_id") or data.get("submissionId") or data.get("intentId"))


class Mpesa(DarajaStandIn):
    """It takes some prompts and then hangs up without an answer."""

    keeps_requests = False

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.pull_registered = True
        self.unanswered_prompts: deque[Prompt] = deque()  # those that their payer has yet to answer
        self._rng = Random(seed)

    def show_prompt(self, prompt: Prompt) -> Reply:
        reply = super().show_prompt(prompt)
        self.unanswered_prompts.append(prompt)
        return HANG_UP if self._rng.random() < FAILURE_ODDS else reply


class SmsGateway(KannelStandIn):
    """It refuses some messages once, and takes others and then hangs up."""

    keeps_requests = False

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._refused: set[tuple[str, str]] = set()
        self._rng = Random(seed)

    def answer(self, request: Request) -> Reply:
        message = request.query["to"], request.query["text"]
        if message not in self._refused and self._rng.random() < FAILURE_ODDS:
            self._refused.add(message)
            return Reply(503, "Temporal failure, try again later.")
        reply = super().answer(request)
        return HANG_UP if reply == ACCEPTED and self._rng.random() < FAILURE_ODDS else reply


class Router(PlayedRouter):
    """Ends any session that it is asked to, and loses the first request for one in five."""

    def __init__(self, seed: int) -> None:
        super().__init__(HOST, "a-secret-of-the-router")
        self.asked_at: dict[str, float] = {}  # first, by Acct-Session-Id
        self.ended: set[str] = set()
        self._rng = Random(seed)

    def answer_disconnect(self, request: packet.CoAPacket) -> packet.Packet | None:
        if is_probe(request):
            return super().answer_disconnect(request)
        [session] = request["Acct-Session-Id"]
        if session not in self.asked_at:
            self.asked_at[session] = time.monotonic()
            if self._rng.random() < 0.2:
                return None
        self.ended.add(session)
        return request.CreateReply()
