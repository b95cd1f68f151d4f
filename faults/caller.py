"""A client that retries as the manual says, sends some requests twice, and records each answer."""

import hmac
import http.client
import json
import random
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from faults.history import Attempt, Intent, Json
from faults.programs import HOST

SOCKET_TIMEOUT_SECONDS = 30
GIVE_UP_SECONDS = 300
MAX_SERVER_ERRORS = 10  # each is a finding, and more of them would only hold a client up
DUPLICATE_ODDS = 0.1  # of sending a request to both nodes at once
HANG_UP_ODDS = 0.01  # of not waiting for the answer, so that a late copy races the retry


class NodeConnection:
    """A connection to one node, kept alive until something goes wrong with it."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection(HOST, port, timeout=SOCKET_TIMEOUT_SECONDS)
        self.wrote_at = 0.0  # when the latest request that took effect was sent

    def request(
        self,
        method: str,
        path: str,
        token: str,
        body: Json | None = None,
        *,
        wait: bool = True,
        signing_secret: str | None = None,
    ) -> Attempt:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        if signing_secret and data:
            headers["Stripe-Signature"] = _stripe_signature(data, signing_secret)
        sent_at = time.monotonic()
        try:
            self._connection.request(method, path, data, headers)
            if not wait:
                raise TimeoutError
            response = self._connection.getresponse()
            content = response.read()
        except (OSError, http.client.HTTPException):
            self.close()
            return Attempt(sent_at, time.monotonic())
        try:
            answer = {} if response.status == 204 else json.loads(content)
        except ValueError:
            answer = {"not_json": content[:200]}
        retry_after = response.getheader("Retry-After")
        replayed = response.getheader("Idempotent-Replayed") == "true"
        return Attempt(sent_at, time.monotonic(), response.status, answer, retry_after, replayed)

    def close(self) -> None:
        self._connection.close()


def _stripe_signature(data: bytes, secret: str) -> str:
    now = int(time.time())
    return f"t={now},v1={hmac.digest(secret.encode(), b'%d.%b' % (now, data), 'sha256').hex()}"


class Caller:
    def __init__(
        self,
        ports: Sequence[int],
        rng: random.Random,
        stop: threading.Event,
        *,
        always_waits: bool = False,
    ) -> None:
        self._always_waits = always_waits  # then no abandoned request can arrive late
        self.connections = [NodeConnection(port) for port in ports]
        self._rng = rng
        self._stop = stop

    def send(self, intent: Intent) -> None:
        """Send an intent until it is acknowledged or refused."""
        self._send_until_answered(intent, intent.attempts.append)

    def send_in_bulk(self, intents: Sequence[Intent]) -> None:
        """Send one manager's deposits in one call."""
        items = [{**intent.body, "user_id": int(intent.path.split("/")[-2])} for intent in intents]

        def record(call: Attempt) -> None:
            results = call.body["results"] if call.acknowledged else [{}] * len(intents)
            for intent, result in zip(intents, results, strict=True):
                intent.attempts.append(replace(call, **result))

        self._send_until_answered(
            replace(intents[0], path="/api/v1/deposits", body={"deposits": items}), record
        )

    def reuse_key(self, intent: Intent, body: Json) -> None:
        """Send a used key with another body, which the server must refuse."""
        self._send_until_answered(replace(intent, body=body), intent.key_reuses.append)

    def read(self, path: str, token: str) -> Json:
        attempt = self._rng.choice(self.connections).request("GET", path, token)
        return attempt.body if attempt.acknowledged else {}

    def close(self) -> None:
        for connection in self.connections:
            connection.close()

    def _send_until_answered(self, intent: Intent, record: Callable[[Attempt], None]) -> None:
        arguments = intent.method, intent.path, intent.token, intent.body
        received: list[Attempt] = []

        def attempt(connection: NodeConnection, wait: bool) -> None:
            answer = connection.request(*arguments, wait=wait, signing_secret=intent.signing_secret)
            received.append(answer)
            record(answer)
            if answer.body.get("replay") is False:
                connection.wrote_at = answer.sent_at

        started_at, pause_seconds = time.monotonic(), 0.02
        while not self._stop.is_set():
            first, second = self._rng.sample(self.connections, 2)
            wait = self._always_waits or self._rng.random() >= HANG_UP_ODDS
            if self._rng.random() < DUPLICATE_ODDS:
                duplicate = threading.Thread(target=attempt, args=[second, True])
                duplicate.start()
                attempt(first, wait)
                duplicate.join()
            else:
                attempt(first, wait)
            if not all(answer.unknown for answer in received):
                return
            if sum(answer.status == 500 for answer in received) >= MAX_SERVER_ERRORS:
                return
            if time.monotonic() - started_at > GIVE_UP_SECONDS:
                raise TimeoutError(
                    f"{intent} went unanswered for {GIVE_UP_SECONDS} s: {received[-1]}"
                )
            self._stop.wait(float(received[-1].retry_after or pause_seconds))
            pause_seconds = min(1, pause_seconds * 2)
