from datetime import timedelta

from cards.printing.making import make_printout
from cards.printing.services import order_printout
from core import clock
from tests.support.scenes import OWNER, READERS, SELLERS, STAFF, Scene, scene

MAKERS = {"owner", "reseller"}


def _card(world):
    world.deposit(world.reseller, 1000_00)
    return world.card(by=world.reseller)


@scene("GET", "card-batches")
def batches(world):
    listed = {"batch_id": _card(world).batch_id}
    return Scene("card-batches", READERS, seen_by=MAKERS | {"auditor"}, listed=listed)


@scene("POST", "card-batches")
def order_batch(world):
    world.deposit(world.reseller, 100_00)
    world.deposit(world.rival, 100_00)
    body = {"count": 2, "mode": "balance", "value": 5}
    others = [{"count": 3}, {"value": 6}, {"name": "Other"}, {"expires_at": "2099-01-01"}]
    return Scene("card-batches", MAKERS, body, names_a_row=False, others=others)


@scene("GET", "card-batches/<id:batch_id>")
def batch(world):
    return Scene(f"card-batches/{_card(world).batch_id}", READERS, seen_by=MAKERS | {"auditor"})


@scene("GET", "card-batches/<id:batch_id>/cards")
def codes(world):
    return Scene(f"card-batches/{_card(world).batch_id}/cards", MAKERS)


@scene("POST", "cards/redeem")
def redeem(world):
    card, user = world.card(plan=world.plan()), world.subscriber(of=world.reseller)
    others = [{"code": world.card().code}, {"code": "0" * 16}, {"user_id": world.subscriber().id}]
    body = {"code": card.code, "user_id": user.id}
    return Scene("cards/redeem", SELLERS | {"gateway"}, body, others=others)


@scene("POST", "cards/<id:card_id>/void")
def void_card(world):
    card = _card(world)
    others = [f"cards/{_card(world).id}/void", f"card-batches/{card.batch_id}/void"]
    return Scene(f"cards/{card.id}/void", OWNER, {}, others=others)


@scene("POST", "card-batches/<id:batch_id>/void")
def void_batch(world):
    path, other = (f"card-batches/{_card(world).batch_id}/void" for _ in range(2))
    return Scene(path, OWNER, {}, others=[other, {"last_position": 1}])


def _printout(world):
    batch_id = _card(world).batch_id
    printout = order_printout(world.actor(world.reseller), batch_id=batch_id, format="csv")
    make_printout()
    return printout.id


@scene("POST", "card-batches/<id:batch_id>/printouts")
def print_batch(world):
    return Scene(f"card-batches/{_card(world).batch_id}/printouts", MAKERS, {"format": "csv"})


@scene("GET", "printouts")
def printouts(world):
    return Scene("printouts", MAKERS, seen_by={"reseller"}, listed={"id": _printout(world)})


@scene("GET", "printouts/<id:printout_id>")
def printout(world):
    return Scene(f"printouts/{_printout(world)}", MAKERS, seen_by={"reseller"})


@scene("GET", "printouts/<id:printout_id>/download")
def download_printout(world):
    return Scene(f"printouts/{_printout(world)}/download", MAKERS, seen_by={"reseller"})


@scene("POST", "card-batches/<id:batch_id>/sale")
def sell(world):
    path, other = (f"card-batches/{world.cards(2)[0].batch_id}/sale" for _ in range(2))
    others = [other, {"last_position": 2}, {"method": "bank", "reference": "R1"}]
    return Scene(path, STAFF, {"first_position": 1, "last_position": 1}, others=others)


@scene("POST", "card-batches/<id:batch_id>/write-off")
def write_off(world):
    with clock.fixed_at(clock.now() - timedelta(days=2)):
        cards = [world.card(expires_at=clock.now() + timedelta(days=1)) for _ in range(2)]
    path, other = (f"card-batches/{card.batch_id}/write-off" for card in cards)
    return Scene(path, OWNER, {}, others=[other])
