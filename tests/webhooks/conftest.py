import pytest

from tests.webhooks.receivers import Receiver


@pytest.fixture
def listen():
    """Start receivers, which are stopped when the test ends."""
    started = []

    def start(*replies, **options):
        started.append(Receiver(*replies, **options))
        return started[-1]

    yield start
    for receiver in started:
        receiver.stop()
