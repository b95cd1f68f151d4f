from threading import Event

import pytest

from core.shared_commits import SharingThread


@pytest.fixture
def sharing(transactional_db):
    thread = SharingThread("test", waiting_threads=2)
    yield thread
    thread.shutdown()


@pytest.fixture
def together(sharing):
    """Starts the requests so that all are waiting at once. Returns their futures."""

    def start(*requests):
        all_queued = Event()
        sharing.submit(all_queued.wait)
        futures = [sharing.submit(request) for request in requests]
        all_queued.set()
        return futures

    return start
