from contextlib import ExitStack

import pytest

from xradius_client import Client, IntentStore, Retry

QUICK = Retry(attempts=5, first_wait_seconds=0.01)


@pytest.fixture
def connect(node, world):
    """Makes a client of the real server for a manager, or for the owner."""
    with ExitStack() as stack:
        yield lambda manager=None, url=node.url: stack.enter_context(
            Client(url, world.token(manager), retry=QUICK, timeout_seconds=120)
        )


@pytest.fixture
def owner(connect):
    return connect()


@pytest.fixture
def intents(tmp_path):
    return IntentStore(tmp_path / "intents.sqlite3", retry=QUICK)
