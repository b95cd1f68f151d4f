from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connections


def at_once(calls):
    """Run each call on a thread and a database connection of its own, all let go together."""
    calls = list(calls)
    line = Barrier(len(calls))

    def run(call):
        try:
            connections["default"].ensure_connection()
            line.wait()
            return call()
        finally:
            connections.close_all()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


def statuses(responses):
    return Counter(response.status_code for response in responses)
