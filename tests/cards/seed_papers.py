from cards.codes import serial_of
from cards.printing.making import make_printout
from cards.printing.services import order_printout
from tests.support.scenes import OWNER


def seed(stage):
    batch_id = stage.ids["batch_id"]
    for maker in (stage.world.owner, stage.reseller):
        actor = stage.world.actor(maker)
        printout = order_printout(actor, batch_id=batch_id, format="csv", first=1, last=4)
        make_printout()
    stage.ids["printout_id"] = printout.id

    order = {"format": "pdf", "first": serial_of(batch_id, 1), "last": serial_of(batch_id, 4)}
    stage.post("batch_vouchers", order, roles={"owner", "reseller"})
    stage.post("manager_unlock", {}, roles=OWNER)
