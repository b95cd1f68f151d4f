from tests.support.api import key
from tests.support.scenes import OWNER, SELLERS, STAFF, Scene, scene
from wallets.services import reverse
from wallets.services import withdraw as withdraw_from


def _own_subscriber(world, balance=0):
    world.deposit(world.reseller, 1000_00)
    return world.subscriber(balance, of=world.reseller)


@scene("POST", "users/<id:user_id>/deposit")
def deposit(world):
    user, other = _own_subscriber(world), world.subscriber()
    others = [{"amount": "5.01"}, {"reference": "R1"}, f"users/{other.id}/deposit"]
    return Scene(f"users/{user.id}/deposit", SELLERS | {"gateway"}, {"amount": 5}, others=others)


@scene("POST", "users/<id:user_id>/withdraw")
def withdraw(world):
    user = _own_subscriber(world, 100_00)
    others = [{"amount": 6}, f"users/{user.id}/deposit"]
    return Scene(f"users/{user.id}/withdraw", STAFF, {"amount": 5}, others=others)


@scene("POST", "users/<id:user_id>/transfer")
def transfer(world):
    user, to, other = _own_subscriber(world, 100_00), world.subscriber(), world.subscriber()
    others = [{"amount": 6}, {"to_user_id": other.id}, f"users/{other.id}/transfer"]
    body = {"amount": 5, "to_user_id": to.id}
    return Scene(f"users/{user.id}/transfer", STAFF, body, others=others)


@scene("POST", "managers/<id:manager_id>/deposit")
def fund(world):
    manager = world.manager("reseller", commission_percent=10)
    others = [{"amount": 6}, {"method": "goodwill"}, f"users/{manager.id}/deposit"]
    return Scene(f"managers/{manager.id}/deposit", OWNER, {"amount": 5}, others=others)


@scene("POST", "managers/<id:manager_id>/withdraw")
def defund(world):
    manager = world.manager("reseller", commission_percent=10)
    world.deposit(manager, 100_00)
    others = [{"amount": 6}, f"managers/{manager.id}/deposit"]
    return Scene(f"managers/{manager.id}/withdraw", OWNER, {"amount": 5}, others=others)


@scene("POST", "journal/<id:line_id>/reversal")
def reversal(world):
    manager = world.manager("reseller", commission_percent=10)
    line, other = world.deposit(manager, 5_00), world.deposit(manager, 5_00)
    return Scene(f"journal/{line.id}/reversal", OWNER, {}, others=[f"journal/{other.id}/reversal"])


@scene("POST", "deposits")
def deposits(world):
    """Each item has an answer of its own: tests/wallets/test_bulk.py checks keys and visibility."""
    item = {"request_id": "k", "user_id": _own_subscriber(world).id, "amount": 5}
    return Scene("deposits", SELLERS | {"gateway"}, {"deposits": [item]}, names_a_row=False)


@scene("POST", "journal/<id:line_id>/correction")
def correction(world):
    manager, other = world.manager("reseller", commission_percent=10), world.subscriber()
    line = world.deposit(manager, 50_00, method="bank", reference="R1")
    others = [{"amount": 6}, {"manager_id": None, "user_id": other.id}]
    body = {"amount": 5, "manager_id": manager.id}
    return Scene(f"journal/{line.id}/correction", OWNER, body, others=others)


@scene("POST", "users/<id:user_id>/write-off")
def write_off(world):
    user, other = world.subscriber(), world.subscriber()
    line = world.deposit(user, 5_00)
    withdraw_from(world.actor(), request_id=key(), subscriber_id=user.id, amount=5_00)
    reverse(world.actor(), request_id=key(), line_id=line.id, allow_debt=True)
    return Scene(f"users/{user.id}/write-off", OWNER, {}, others=[f"users/{other.id}/write-off"])
