import pytest

from core import clock
from tests.webhooks.receivers import Receiver
from webhooks.sending import WebhookCourier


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


@pytest.fixture
def courier(settings):
    """A courier in this process, which may reach the test's receivers."""
    settings.WEBHOOK_ALLOWED_HOSTS = ["127.0.0.1"]
    made = WebhookCourier()
    yield made
    made.close()


@pytest.fixture
def deliver(courier, monkeypatch):
    """Send all that is due, or that would be at `when`, and record how it went."""
    monkeypatch.setattr("webhooks.courier.COOLDOWN_SECONDS", 0)

    def run(when=None):
        with clock.fixed_at(when or clock.now()):
            while courier.run_round():
                pass

    return run
