from concurrent.futures import Future
from functools import partial
from threading import Event

import pytest

from core.shared_commits import SharingThread


@pytest.fixture
def together(transactional_db):
    """Starts the requests so that all are waiting at once. Returns their futures."""
    thread = SharingThread()

    def start(*requests):
        all_queued, futures = Event(), [Future() for _ in requests]
        thread.start(all_queued.wait)
        for request, future in zip(requests, futures, strict=True):
            thread.start(partial(lambda ask, answer: answer.set_result(ask()), request, future))
        all_queued.set()
        return futures

    yield start
    thread.stop()
