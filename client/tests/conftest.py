from types import SimpleNamespace

import pytest

from xradius_client import IntentStore, Retry, retry


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The pauses between attempts, noted and not slept."""
    noted = []
    monkeypatch.setattr(retry, "time", SimpleNamespace(sleep=noted.append))
    return noted


@pytest.fixture
def intents(tmp_path):
    return IntentStore(tmp_path / "intents.sqlite3", retry=Retry(attempts=5))
