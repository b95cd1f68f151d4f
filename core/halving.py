"""For the worker's batches: one that fails is halved, so that no item holds up another."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

from core.deadlines import lock_wait
from core.failures import is_lock_failure, would_fail_any_work

logger = logging.getLogger(__name__)

LOCK_WAIT_MS = 500  # an item whose rows are locked for longer is left for a later batch

T = TypeVar("T")


def run_halving_on_failure(
    work: Callable[[Sequence[T]], int], items: Sequence[T], failure: str
) -> int:
    """The sum of what `work` counts as done. It must be safe to run again for the same items.

    An item that fails by itself is logged with `failure`, whose `%s` stands for the item.
    """
    try:
        with lock_wait(ms=LOCK_WAIT_MS):
            return work(items)
    except Exception as error:
        if would_fail_any_work(error):
            raise
        if half := len(items) // 2:
            return run_halving_on_failure(work, items[:half], failure) + run_halving_on_failure(
                work, items[half:], failure
            )
        if not is_lock_failure(error):
            logger.exception(failure, *items)
        return 0
