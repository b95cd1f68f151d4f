"""Sabotage: answer the deposits of a shared transaction a moment before it commits."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from django.db import connection, transaction
from django.db.backends.signals import connection_created

EARLY_SECONDS = 0.5

Function = Callable[..., Any]

_threads = ThreadPoolExecutor(4)


def answering_early(run_each: Function) -> Function:
    """`run_each` on a thread of its own, which hands over the results and commits later."""

    def work(calls: Any, results: Future[Any]) -> None:
        try:
            with transaction.atomic():
                results.set_result(list(run_each(calls)))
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
    from wallets.services import DepositRound

    connection_created.disconnect(sabotage)
    DepositRound.run_each = answering_early(DepositRound.run_each)  # type: ignore[method-assign]


connection_created.connect(sabotage)
