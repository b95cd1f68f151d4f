"""What operators see of the guarantee at work: a line in the log, and a count, for each intent."""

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
COUNTS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_counting = Lock()  # or two threads could each make the counter, and overwrite each other's counts


def outcomes(table: str, tenant_id: int, results: Iterable[tuple[str, str]]) -> None:
    """Note pairs of a key and its result, in one line for each result.

    A result is `effect`, `replay`, `conflict`, `refusal` or `unknown`.
    """
    keys = defaultdict(list)
    for request_id, result in results:
        keys[result].append(request_id)
    for result, request_ids in keys.items():
        _note(table, tenant_id, result, request_ids)


def log_intents() -> None:
    """Log each intent of this process, as a server should and a command should not."""
    logger.setLevel(settings.INTENT_LOG_LEVEL)


@contextmanager
def counting_intents() -> Iterator[None]:
    """Count intents for /metrics, in this process and those that it starts."""
    with ExitStack() as stack:
        if settings.METRICS_TOKEN and COUNTS_FOLDER not in os.environ:
            # systemd's RuntimeDirectory is in memory, where a full disk cannot reach it.
            folder = TemporaryDirectory(prefix="xradius-", dir=os.environ.get("RUNTIME_DIRECTORY"))
            os.environ[COUNTS_FOLDER] = stack.enter_context(folder)
        yield


def _note(table: str, tenant_id: int, result: str, request_ids: list[str]) -> None:
    level = logging.WARNING if result == "unknown" else logging.INFO
    if logger.isEnabledFor(level):
        keys = json.dumps(request_ids, separators=(",", ":"))[1:-1]
        logger.log(level, "%s table=%s tenant=%s request_id=%s", result, table, tenant_id, keys)
    if COUNTS_FOLDER in os.environ:
        # The effect has committed, whether or not it can be counted.
        with _counting, suppress(OSError):
            _counter().labels(table, result).inc(len(request_ids))


@cache
def _counter() -> Any:
    from prometheus_client import Counter

    return Counter(
        "xradius_intents", "Intents, by how they ended", ["table", "result"], registry=None
    )
