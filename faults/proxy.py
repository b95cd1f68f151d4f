"""A seeded TCP proxy that drops and delays requests and replies.

It knows no protocol. A request is what a client sends until the server answers, and each request
draws one fate. To drop something is to close the client's connection without passing it on.
"""

import contextlib
import enum
import random
import selectors
import socket
import threading
from collections import Counter, deque
from collections.abc import Mapping
from typing import Self

from faults.programs import HOST


class Fate(enum.Enum):
    PASS = "pass"
    DROP_REQUEST = "drop request"  # the server never gets it
    DROP_REPLY = "drop reply"  # the server acts, and the client gets no answer
    DELAY_REQUEST = "delay request"  # it arrives late, even if the client has given up
    DELAY_REPLY = "delay reply"


class Proxy:
    """Forwards `port` to `target_port`, on loopback, for the length of a `with` block.

    `odds` gives each fate's chance: `{Fate.DROP_REPLY: 0.1}`. With `only`, requests that do not
    hold those bytes always pass. `odds` and `target_port` may be changed while it runs.
    """

    def __init__(
        self,
        target_port: int,
        *,
        seed: int = 0,
        odds: Mapping[Fate, float] | None = None,
        delay_seconds: float = 0.1,
        only: bytes = b"",
    ) -> None:
        self.target_port = target_port
        self.odds = odds or {}
        self.delay_seconds = delay_seconds
        self.only = only
        self.fates: Counter[Fate] = Counter()
        self._random = random.Random(seed)
        self._script: deque[Fate] = deque()
        self._lock = threading.Lock()
        self._thawed = threading.Event()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        self._listener = socket.create_server((HOST, 0), backlog=512)
        self.port: int = self._listener.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}"
        self.thaw()
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self.thaw()
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)  # wakes accept(), which close() does not
        self._listener.close()

    def script(self, *fates: Fate) -> None:
        """Give the next requests these fates, in order, whatever the odds."""
        self._script.extend(fates)

    def freeze(self) -> None:
        """Accept connections but pass nothing on, like a host that hangs."""
        self._thawed.clear()

    def thaw(self) -> None:
        self._thawed.set()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with (
            contextlib.suppress(OSError),
            client,
            socket.create_connection((HOST, self.target_port)) as server,
            selectors.DefaultSelector() as selector,
        ):
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                selector.register(end, selectors.EVENT_READ)
            self._relay(client, server, selector)

    def _relay(
        self, client: socket.socket, server: socket.socket, selector: selectors.BaseSelector
    ) -> None:
        fate: Fate | None = None  # of the request that awaits its reply
        while not self._closed.is_set():
            for ready, _ in selector.select(timeout=1):
                source, sink = (client, server) if ready.fileobj is client else (server, client)
                data = source.recv(1 << 20)
                self._thawed.wait()
                if not data:
                    return
                if source is server:
                    if fate is Fate.DROP_REPLY:
                        return
                    if fate is Fate.DELAY_REPLY:
                        self._closed.wait(self.delay_seconds)
                    fate = None
                elif fate is None:
                    fate = self._draw(data)
                    if fate is Fate.DROP_REQUEST:
                        return
                    if fate is Fate.DELAY_REQUEST:
                        self._closed.wait(self.delay_seconds)
                sink.sendall(data)

    def _draw(self, request: bytes) -> Fate:
        if self.only not in request:
            return Fate.PASS
        with self._lock:
            odds = {**self.odds, Fate.PASS: max(0, 1 - sum(self.odds.values()))}
            if self._script:
                fate = self._script.popleft()
            else:
                [fate] = self._random.choices(list(odds), list(odds.values()))
            self.fates[fate] += 1
        return fate
