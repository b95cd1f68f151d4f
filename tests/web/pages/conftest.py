"""Two resellers of one tenant and one of another, with rows for every page."""

from types import SimpleNamespace

import pytest

from cards.services import redeem
from tests.support.api import key
from tests.support.database import undone_afterwards
from tests.support.stage import ROLES, Stage
from tests.support.world import World
from wallets.services import transfer
from wallets.subscribers import edit_subscriber


def entangle(world, mine, rival):
    """Gives two resellers lines and cards in common, whose other side must stay unnamed."""
    owner, plan = world.actor(), world.plan(price=1_00)
    for old, new in [(mine, rival), (rival, mine)]:
        moved = world.subscriber(of=old.reseller)
        world.deposit(moved, 5_00, by=old.reseller)
        world.activate(moved, plan, by=old.reseller)
        card = world.card(by=old.reseller)
        redeem(owner, request_id=key(), subscriber_id=new.subscriber.id, code=card.code)
        ends = {"subscriber_id": moved.id, "to_subscriber_id": old.subscriber.id}
        transfer(owner, request_id=key(), amount=1_00, **ends)
        names = {"username": new.text("moved"), "full_name": new.text()}
        edit_subscriber(owner, moved.id, manager_id=new.reseller.id, **names)


@pytest.fixture(scope="module")
def _cast(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), undone_afterwards():
        world = World(currency="KES")  # so that M-Pesa can be connected
        mine = Stage(world, "zmine", "zhome")
        rival = Stage(world, "zrival", "zhome")
        foreign = Stage(World(), "zforeign", "zforeign")
        entangle(world, mine, rival)
        world.reseller = mine.reseller
        managers = {role: getattr(world, role) for role in ROLES}
        yield SimpleNamespace(mine=mine, rival=rival, foreign=foreign, managers=managers)


@pytest.fixture
def cast(_cast, db):
    return _cast
