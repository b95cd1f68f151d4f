import pytest

from radius import sender
from tests.radius.freeradius import SECRET
from tests.radius.played_router import PlayedRouter
from tests.radius.router import Customer, at


@pytest.fixture
def noon():
    with at(0):
        yield


@pytest.fixture
def customer(world, noon):
    return Customer(world)


@pytest.fixture(params=[True, False], ids=["class_sent_back", "class_dropped"])
def anywhere(request, world, noon):
    """A customer behind each kind of router."""
    return Customer(world, echoes=request.param)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(sender, "ANSWER_SECONDS", 0.3)


@pytest.fixture
def played():
    """A router at 127.0.0.2, which X-Radius has not been told of yet."""
    with PlayedRouter() as router:
        yield router


@pytest.fixture
def listed():
    """The router that clients.conf lists."""
    with PlayedRouter("127.0.0.1", SECRET) as router:
        yield router
