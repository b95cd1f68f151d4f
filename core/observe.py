"""Logs and counts the outcome of each intent, for operators."""

import json
import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

from django.conf import settings

logger = logging.getLogger("xradius.intents")

# prometheus_client keeps each process's counts in the folder that this variable names. It reads the
# variable when it is imported, so nothing imports it before a node has started.
COUNTS_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
# Without it, two threads could each make the counter, and overwrite each other's counts.
_counter_lock = Lock()


def record_outcomes(table: str, tenant_id: int, results: Iterable[tuple[str, str]]) -> None:
    """Log and count pairs of a key and its result, with one log line for each result.

    A result is `effect`, `replay`, `conflict`, `refusal` or `unknown`.
    """
    keys = defaultdict(list)
    for request_id, result in results:
        keys[result].append(request_id)
    for result, request_ids in keys.items():
        _log_and_count(table, tenant_id, result, request_ids)


def enable_intent_log() -> None:
    """Log each intent of this process, as a server should and a command should not."""
    logger.setLevel(settings.INTENT_LOG_LEVEL)


@contextmanager
def counting_intents() -> Iterator[None]:
    """Count intents for /metrics, in this process and those that it starts."""
    with ExitStack() as stack:
        if settings.METRICS_TOKEN and COUNTS_FOLDER_VARIABLE not in os.environ:
            # systemd's RuntimeDirectory is in memory, where a full disk cannot reach it.
            folder = TemporaryDirectory(prefix="xradius-", dir=os.environ.get("RUNTIME_DIRECTORY"))
            os.environ[COUNTS_FOLDER_VARIABLE] = stack.enter_context(folder)
        yield


def _log_and_count(table: str, tenant_id: int, result: str, request_ids: list[str]) -> None:
    level = logging.WARNING if result == "unknown" else logging.INFO
    if logger.isEnabledFor(level):
        keys = json.dumps(request_ids, separators=(",", ":"))[1:-1]
        logger.log(level, "%s table=%s tenant=%s request_id=%s", result, table, tenant_id, keys)
    if COUNTS_FOLDER_VARIABLE in os.environ:
        # The effect has committed, whether or not it can be counted.
        with _counter_lock, suppress(OSError):
            _counter().labels(table, result).inc(len(request_ids))


@cache
def _counter() -> Any:
    from prometheus_client import Counter

    return Counter(
        "xradius_intents", "Intents, by how they ended", ["table", "result"], registry=None
    )
