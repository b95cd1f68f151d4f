"""The intent store: it saves a request, sends it until it is answered, and saves the answer."""

from __future__ import annotations

import json
import os
import sqlite3
import uuid
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from . import errors, models
from .retry import Retry
from .transport import Answer, Transport
from .wire import encode

if TYPE_CHECKING:
    from .client import Client

T = TypeVar("T", bound=models.Outcome)

# These say that the request can never take effect. A 401 or 403 says nothing of earlier attempts,
# and after a 402 or 422 a copy that is still on its way may yet commit, so the key must be kept.
_FINAL_ERRORS = (errors.InvalidRequestError, errors.NotFoundError, errors.ConflictError)
_DEFAULT_RETRY = Retry(attempts=8)

_SCHEMA = """
CREATE TABLE IF NOT EXISTS intents (
    name TEXT PRIMARY KEY,
    key TEXT NOT NULL,
    path TEXT NOT NULL,
    body BLOB NOT NULL,
    model TEXT NOT NULL,
    manager_id INTEGER,
    state TEXT NOT NULL DEFAULT 'open',
    status_code INTEGER,
    answer BLOB
);
CREATE INDEX IF NOT EXISTS open_intents ON intents (state) WHERE state = 'open';
"""


@dataclass(frozen=True)
class Intent:
    """A saved request, and what has become of it."""

    name: str
    key: str
    path: str
    body: bytes = field(repr=False)
    model: str
    manager_id: int | None
    state: Literal["open", "abandoned", "done", "failed"]
    status_code: int | None
    answer: bytes | None = field(repr=False)


@dataclass(frozen=True)
class NamedIntent:
    """Stands in for a key, and makes the call go through the store."""

    store: IntentStore
    name: str


class IntentStore:
    """Intents in a SQLite file, which threads and processes on one host may share."""

    def __init__(self, path: str | os.PathLike[str], *, retry: Retry = _DEFAULT_RETRY) -> None:
        self.path = Path(path).resolve()
        self.retry = retry
        if not self.path.exists():
            self.path.touch(mode=0o600)  # saved requests hold card codes
        with closing(self._connect()) as db:
            db.executescript(_SCHEMA)

    def named(self, name: str) -> NamedIntent:
        """The intent of one of your own records. Pass it as `request_id` or `idempotency_key`."""
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f'An intent needs a name such as "payment-1042", not {name!r}.')
        return NamedIntent(self, name)

    def get(self, name: str) -> Intent | None:
        return next(iter(self._sql("SELECT * FROM intents WHERE name = ?", name)), None)

    def pending(self) -> list[Intent]:
        """The open intents, oldest first."""
        return self._sql("SELECT * FROM intents WHERE state = 'open' ORDER BY rowid")

    def resume(self, client: Client) -> dict[str, models.Outcome | errors.XRadiusError]:
        """Send each open intent again, and give its result or its error by name.

        One intent's error does not stop the others. It raises only when the server is out of
        reach or refuses the token, and what it did not reach stays open.
        """
        outcomes: dict[str, models.Outcome | errors.XRadiusError] = {}
        reachable = False
        for intent in self.pending():
            if not reachable:
                self.retry.run(client.transport.fetch_manager_id)
            try:
                outcome = self._finish(client.transport, intent, getattr(models, intent.model))
            except errors.XRadiusError as error:
                outcome = error
            outcomes[intent.name] = outcome
            reachable = not isinstance(outcome, errors.TemporaryError)
        return outcomes

    def abandon(self, name: str) -> None:
        """Keep `resume` away from an open intent. This undoes nothing that has taken effect.

        The name keeps its key, so making the same call again is still safe.
        """
        self._sql("UPDATE intents SET state = 'abandoned' WHERE name = ? AND state = 'open'", name)
        if (intent := self.get(name)) is None or intent.state != "abandoned":
            raise LookupError(f"No open intent is named {name!r}.")

    def run(
        self,
        name: str,
        transport: Transport,
        model: type[T],
        path: str,
        key_field: str,
        fields: Mapping[str, Any],
    ) -> T:
        """What a client's method does when its key is `named(name)`."""
        # On /v1 the name is the key, so that two hosts with the same record agree.
        key = name if key_field == "idempotencyKey" else str(uuid.uuid4())
        self._sql(
            "INSERT INTO intents (name, key, path, body, model, manager_id) "
            "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING",
            *(name, key, path, encode({**fields, key_field: key})),
            *(model.__name__, transport.manager_id),
        )
        intent = self._saved(name)
        if (intent.path, intent.body) != (path, encode({**fields, key_field: intent.key})):
            raise errors.IntentMismatchError(
                f"The intent {name!r} was saved with other content, for POST {intent.path}, and "
                f"is {intent.state}. Nothing was sent. A new intent needs a new name."
            )
        if intent.state == "abandoned":
            self._sql(
                "UPDATE intents SET state = 'open' WHERE name = ? AND state = 'abandoned'", name
            )
        return self._finish(transport, intent, model)

    def _finish(self, transport: Transport, intent: Intent, model: type[T]) -> T:
        if intent.answer is not None:
            if intent.status_code is not None:
                raise errors.error_for(intent.status_code, json.loads(intent.answer))
            return Answer(intent.answer, replay=True).parse(model)

        def attempt() -> tuple[bytes, T]:
            answer = transport.send("POST", intent.path, intent.body)
            return answer.body, answer.parse(model)

        self._check_sender(transport, intent)
        try:
            body, result = self.retry.run(attempt)
        except _FINAL_ERRORS as error:
            # A proxy's own 404, or a refusal of the host name, does not mean the intent failed.
            if error.body and error.reason != "host_not_allowed":
                self._sql(
                    "UPDATE intents SET state = 'failed', status_code = ?, answer = ? "
                    "WHERE name = ? AND answer IS NULL",
                    *(error.status_code, json.dumps(error.body).encode(), intent.name),
                )
            raise
        # A success replaces any refusal that another process has recorded meanwhile.
        self._sql(
            "UPDATE intents SET state = 'done', status_code = NULL, answer = ? "
            "WHERE name = ? AND state != 'done'",
            *(body, intent.name),
        )
        return result

    def _check_sender(self, transport: Transport, intent: Intent) -> None:
        """Only the manager who first sent an intent may send it again, under any of their tokens.

        Anyone else would get a 404 or a 409, and end as failed an intent that had committed.
        """
        sender = transport.manager_id or self.retry.run(transport.fetch_manager_id)
        if intent.manager_id is None:
            self._sql(
                "UPDATE intents SET manager_id = ? WHERE name = ? AND manager_id IS NULL",
                *(sender, intent.name),
            )
            intent = self._saved(intent.name)
        if intent.manager_id != sender:
            raise errors.IntentMismatchError(
                f"The intent {intent.name!r} belongs to manager {intent.manager_id}, and this "
                f"token to manager {sender}. Nothing was sent. Resume it with a token of the first."
            )

    def _saved(self, name: str) -> Intent:
        [intent] = self._sql("SELECT * FROM intents WHERE name = ?", name)
        return intent

    def _sql(self, statement: str, *values: object) -> list[Intent]:
        """One statement, committed. Each has its own connection, so threads and forks are safe."""
        with closing(self._connect()) as db:
            return [Intent(*row) for row in db.execute(statement, values)]

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.path, timeout=60, isolation_level=None)
        db.execute("PRAGMA synchronous = EXTRA")  # a key lost to a power cut could pay twice
        return db
