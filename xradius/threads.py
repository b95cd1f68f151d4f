"""The threads on which a web process runs Django."""

import logging
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from threading import Lock, Thread

logger = logging.getLogger(__name__)

Work = Callable[[], object]


class RequestThreads:
    """Work is taken in order, by the thread that came free last.

    Python's own pool has its threads take turns. A lone caller would then always meet a thread and
    a database session that had gone cold, which costs a tenth of a deposit's time.
    """

    def __init__(self, count: int) -> None:
        self._free: list[SimpleQueue[Work]] = [SimpleQueue() for _ in range(count)]
        self._waiting: deque[Work] = deque()
        self._lock = Lock()
        for inbox in self._free:
            Thread(target=self._run, args=[inbox], name="request", daemon=True).start()

    def start(self, work: Work) -> None:
        """Have `work` called soon. It must pass on its own answer."""
        with self._lock:
            if self._free:
                self._free.pop().put(work)
            else:
                self._waiting.append(work)

    def _run(self, inbox: SimpleQueue[Work]) -> None:
        while True:
            try:
                inbox.get()()
            except Exception:
                logger.exception("A request ended without an answer")
            with self._lock:
                if self._waiting:
                    inbox.put(self._waiting.popleft())
                else:
                    self._free.append(inbox)
