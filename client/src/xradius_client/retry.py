"""Jittered exponential backoff."""

import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from .errors import TemporaryError

T = TypeVar("T")
log = logging.getLogger("xradius_client")


@dataclass(frozen=True)
class Retry:
    """How often to try a call that is safe to repeat, and how long to wait in between.

    Each wait is drawn between half and all of a ceiling that doubles, and comes on top of any
    `Retry-After`. A `Retry-After` above `longest_wait_seconds` raises rather than blocks.
    """

    attempts: int = 4
    first_wait_seconds: float = 0.5
    longest_wait_seconds: float = 30.0

    def run(self, attempt: Callable[[], T]) -> T:
        ceiling = self.first_wait_seconds
        for _ in range(self.attempts - 1):
            try:
                return attempt()
            except TemporaryError as error:
                asked = error.retry_after or 0.0
                if asked > self.longest_wait_seconds:
                    raise
                ceiling = min(ceiling, self.longest_wait_seconds)
                wait = asked + random.uniform(ceiling / 2, ceiling)
                log.info("Trying again in %.1f s after: %s", wait, error)
                time.sleep(wait)
                ceiling *= 2
        return attempt()
