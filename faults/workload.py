"""Concurrent clients that send a seeded mix of operations."""

import contextlib
import itertools
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from random import Random

from faults import operations
from faults.caller import Caller
from faults.connected import ConnectedIsp
from faults.history import Intent
from faults.mix import BULK, BY_NAME, CARD_POOLS, GROWTH_BETWEEN, RELEASED, WEIGHTS
from faults.programs import wait_until

LARGEST_BULK = 100
FEED_ODDS = 0.01
REPLAY_ODDS = 0.05  # of sending an old intent again, whatever has happened since
KEY_REUSE_ODDS = 0.2  # of changing the amount when an old intent is sent again
ANY_TENANT_ODDS = 0.5  # of a payment or a login, say, going to a tenant whatever its size
MAX_ERRORS = 100


class Workload:
    def __init__(
        self,
        isps: Sequence[ConnectedIsp],
        ports: Sequence[int],
        *,
        clients: int,
        seed: int,
        bulk_share: float,
    ) -> None:
        self.history: list[Intent] = []
        self.errors: list[str] = []  # tracebacks from the clients' threads
        self._isps, self._bulk_share = isps, bulk_share
        self._sizes = [len(isp.subscribers) for isp in isps]
        self._in_bulk = 0
        self._not_before: dict[str, float] = {}  # by operation: the history's length to wait for
        self._to_replay: deque[Intent] = deque()
        self._stopping, self._abandoned = threading.Event(), threading.Event()
        self._rngs = [Random(f"{seed} {client}") for client in range(clients)]
        self._callers = [Caller(ports, rng, self._abandoned) for rng in self._rngs]

    @contextlib.contextmanager
    def sending(self, names: Collection[str], *, feed: bool) -> Iterator[None]:
        """Send these operations during a `with` block, which ends once each intent is answered."""
        self._names = [name for name in BY_NAME if name in names]
        self._weights = list(itertools.accumulate(WEIGHTS[BY_NAME[name]] for name in self._names))
        self._has_bulk, self._has_feed = BULK in names, feed
        self._missing = set(names)  # operations that have not been acknowledged yet
        self._stopping.clear()
        clients = [
            threading.Thread(target=self._run, args=[caller, rng])
            for caller, rng in zip(self._callers, self._rngs, strict=True)
        ]
        for client in clients:
            client.start()
        try:
            yield
        except BaseException:
            self._abandoned.set()
            raise
        finally:
            self._stopping.set()
            for client in clients:
                client.join()
            self._abandoned.clear()

    def wait_for_intents(self, count: int) -> None:
        while (so_far := len(self.history)) < count:
            self._wait(lambda: len(self.history) > so_far, "an answer")

    def wait_for_every_node(self) -> None:
        """Wait until each node has committed a request that is sent from now on."""
        now = time.monotonic()
        by_node = list(zip(*(caller.connections for caller in self._callers), strict=True))
        self._wait(
            lambda: all(any(each.wrote_at > now for each in node) for node in by_node),
            "every node to write again",
        )

    def wait_for_operations(self, again: Collection[str] = ()) -> None:
        """Wait until each operation has succeeded once, and these once more."""
        self._missing.update(again)
        try:
            self._wait(lambda: not self._missing, "every operation to succeed")
        except TimeoutError as error:
            error.add_note(f"These never did: {', '.join(sorted(self._missing))}")
            raise

    def wait_for_effect(self, seen: Callable[[], object], what: str, *causes: str) -> None:
        """Send more of the operations that cause it, until an effect has been seen."""

        def has_come() -> bool:
            self._missing = set() if seen() else set(causes)
            return not self._missing

        self._wait(has_come, what)

    def replay(self, intents: Sequence[Intent]) -> None:
        """Have the clients send these again, before anything new."""
        self._to_replay += intents
        while left := len(self._to_replay):
            self._wait(lambda: len(self._to_replay) < left, "a replay")

    def resolve_doubts(self, ports: Sequence[int]) -> None:
        """Resend the intents in doubt. No late copy is left by now, so these answers are final."""
        with contextlib.closing(
            Caller(ports, self._rngs[0], self._abandoned, always_waits=True)
        ) as caller:
            for intent in self.history:
                if intent.in_doubt:
                    caller.send(intent)
                    self._follow_up(intent)

    def finish_feed(self, isp: ConnectedIsp, lines: int, ports: Sequence[int]) -> None:
        """Read the feed until it has given `lines`. The last may have no position yet."""
        with contextlib.closing(
            Caller(ports, self._rngs[0], self._abandoned, always_waits=True)
        ) as caller:
            while len(isp.feed) < lines:
                wait_until(lambda: isp.follow_feed(caller), f"the feed of {isp.slug}", seconds=60)

    def _wait(self, condition: Callable[[], bool], what: str) -> None:
        def holds() -> bool:
            if len(self.errors) >= MAX_ERRORS:
                raise RuntimeError("The clients met too many errors to go on.")
            return condition()

        wait_until(holds, what)

    def _run(self, caller: Caller, rng: Random) -> None:
        with contextlib.closing(caller):
            while not self._stopping.is_set() and len(self.errors) < MAX_ERRORS:
                try:
                    self._act(caller, rng)
                except Exception:
                    self.errors.append(traceback.format_exc())

    def _act(self, caller: Caller, rng: Random) -> None:
        [isp] = rng.choices(self._isps, self._sizes)
        if old := self._next_to_replay():
            caller.send(old)
            old.trim_answers()
        elif self._has_bulk and self._in_bulk < self._bulk_share * len(self.history):
            self._send_bulk(isp, caller, rng)
        elif self._has_feed and rng.random() < FEED_ODDS:
            isp.follow_feed(caller)
        elif rng.random() < REPLAY_ODDS and self.history:
            self._resend_old_intent(rng.choice(self.history), caller, rng)
        elif intent := self._draw(isp, caller, rng):
            with self._recording([intent]):
                caller.send(intent)

    def _next_to_replay(self) -> Intent | None:
        with contextlib.suppress(IndexError):
            return self._to_replay.popleft()
        return None

    def _draw(self, isp: ConnectedIsp, caller: Caller, rng: Random) -> Intent | None:
        [name] = rng.choices(self._names, cum_weights=self._weights)
        overdue = [each for each in self._names if each in self._missing] if self._missing else []
        if overdue and rng.random() < 0.2:
            name = rng.choice(overdue)
        elif len(self.history) < self._not_before.get(name, 0):
            return None
        operation = BY_NAME[name]
        if name not in RELEASED and rng.random() < ANY_TENANT_ODDS:
            isp = rng.choice(self._isps)
        if growth := GROWTH_BETWEEN.get(operation):
            self._not_before[name] = growth * len(self.history)
        if pool := CARD_POOLS.get(operation):
            isp.collect_cards(pool, caller, rng)
        return operation(isp, rng)

    def _send_bulk(self, isp: ConnectedIsp, caller: Caller, rng: Random) -> None:
        self._in_bulk += (count := rng.randint(1, LARGEST_BULK))
        # Resellers spend no faster in a run with more bulk, or they would soon be refused it all.
        is_resellers = rng.random() < (1 - self._bulk_share) / 2
        by = rng.choice(isp.resellers if is_resellers else [isp.gateway, isp.cashier])
        intents = [operations.deposit(isp, rng, by) for _ in range(count)]
        for intent in intents:
            intent.operation = BULK
        with self._recording(intents):
            caller.send_in_bulk(intents)

    def _resend_old_intent(self, intent: Intent, caller: Caller, rng: Random) -> None:
        if not (intent.answers and intent.kind.replays):
            return
        if intent.kind.table and "amount" in intent.body and rng.random() < KEY_REUSE_ODDS:
            other = "999.98" if intent.body["amount"] == "999.99" else "999.99"
            caller.reuse_key(intent, {**intent.body, "amount": other})
        else:
            caller.send(intent)
            intent.trim_answers()

    @contextlib.contextmanager
    def _recording(self, intents: Sequence[Intent]) -> Iterator[None]:
        """What was sent goes in the history, even if its client gave up on it."""
        try:
            yield
            for intent in intents:
                self._follow_up(intent)
        finally:
            self.history += intents

    def _follow_up(self, intent: Intent) -> None:
        if answers := intent.answers:
            self._missing.discard(intent.operation)
            if intent.on_acknowledged:
                intent.on_acknowledged(answers[0].body)
            intent.on_acknowledged = None
            intent.trim_answers()
