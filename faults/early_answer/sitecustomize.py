"""Sabotage: answer the deposits of a shared transaction a moment before it commits."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Any

from django.db import connection, transaction
from django.db.backends.signals import connection_created

EARLY_SECONDS = 0.5

Function = Callable[..., Any]

_threads = ThreadPoolExecutor(4)


@cache  # calls are grouped by their function
def answering_early(together: Function) -> Function:
    """`together` on a thread of its own, which hands over the results and commits later."""

    def work(calls: Any, results: Future[Any]) -> None:
        try:
            with transaction.atomic():
                results.set_result(together(calls))
                time.sleep(EARLY_SECONDS)
        except Exception as error:
            connection.close()
            if not results.done():
                results.set_exception(error)

    def early(calls: Any) -> Any:
        results: Future[Any] = Future()
        _threads.submit(work, calls, results)
        return results.result()

    return early


def sabotage(**_: object) -> None:
    from core.shared_commits import share

    def share_early(alone: Function, together: Function, *arguments: Any, **options: Any) -> Any:
        if "deposit" in together.__name__:
            together = answering_early(together)
        return share(alone, together, *arguments, **options)

    connection_created.disconnect(sabotage)
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get("share") is share:
            vars(module)["share"] = share_early


connection_created.connect(sabotage)
