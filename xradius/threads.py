"""The threads on which a web process runs Django."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock

Work = Callable[[], None]


class RequestThreads:
    """Work is taken in order, by the thread that came free last.

    Python's own pool has its threads take turns. A lone caller would then always meet a thread and
    a database session that had gone cold, which costs a tenth of a deposit's time.
    """

    def __init__(self, count: int) -> None:
        self._free = [ThreadPoolExecutor(1, "request") for _ in range(count)]
        self._waiting: deque[Work] = deque()
        self._lock = Lock()

    def start(self, work: Work) -> None:
        """Have `work` called soon. It must deal with its own errors."""
        with self._lock:
            if self._free:
                thread = self._free.pop()
                thread.submit(self._run, thread, work)
            else:
                self._waiting.append(work)

    def _run(self, thread: ThreadPoolExecutor, work: Work) -> None:
        try:
            work()
        finally:
            with self._lock:
                if self._waiting:
                    thread.submit(self._run, thread, self._waiting.popleft())
                else:
                    self._free.append(thread)
