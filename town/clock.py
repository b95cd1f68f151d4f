"""The town's time, which every process of a run reads from one small file."""

import mmap
from datetime import UTC, datetime
from pathlib import Path

SIZE = 8


class SharedClock:
    """It stands still until it is set."""

    def __init__(self, path: Path) -> None:
        with path.open("a+b") as file:
            file.truncate(SIZE)
            self._seconds = memoryview(mmap.mmap(file.fileno(), SIZE)).cast("q")

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._seconds[0], UTC)

    def set(self, instant: datetime) -> None:
        self._seconds[0] = int(instant.timestamp())
