"""Threads that a process cannot do without. If one fails, the process ends, to be replaced."""

import logging
import os
from collections.abc import Callable
from threading import Thread

logger = logging.getLogger(__name__)

FAILED_STATUS = 1


def start_supervised(target: Callable[[], object], name: str) -> Thread:
    """Run long-lived work on a daemon thread called `name`.

    If `target` raises, that is logged and the process ends at once with a failing status, so that
    `serve` or systemd starts another. If `target` returns, only the thread ends.
    """

    def run() -> None:
        try:
            target()
        except BaseException:
            try:
                logger.critical("The thread %s failed, so this process ends", name, exc_info=True)
            finally:
                # `sys.exit` would end only this thread, and an orderly exit could wait for it.
                os._exit(FAILED_STATUS)

    thread = Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread
