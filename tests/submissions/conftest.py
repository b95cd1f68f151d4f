import pytest

from tests.support.submissions import offer


@pytest.fixture
def api(world):
    """The reseller, with 100.00 of credits, where an `install` costs 30.00."""
    offer(world)
    world.deposit(world.reseller, 100_00)
    return world.api(world.reseller)
