import pytest

from tenants.services import edit_tenant
from tests.notices.support import Gateway
from tests.support.portal import PASSWORD
from tests.support.provider_fixtures import *  # noqa: F403
from tests.support.providers import PHONE


@pytest.fixture(autouse=True)
def _portal_on(world):
    edit_tenant(world.actor(), portal_enabled=True)


@pytest.fixture
def ann(world):
    return world.subscriber(username="ann", password=PASSWORD, phone=PHONE, full_name="Ann Wairimu")


@pytest.fixture
def gateway():
    made = Gateway()
    yield made
    made.stop()
