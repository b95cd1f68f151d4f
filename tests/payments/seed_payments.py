from payments.returns import return_payment
from tests.payments.support import pay
from tests.support.api import key
from tests.support.scenes import OWNER, STAFF
from wallets.methods import add_method
from wallets.services import withdraw


def seed(stage):
    world, text, owner = stage.world, stage.text, stage.world.actor()
    debtor = world.subscriber(of=stage.reseller, username=text("debtor"), full_name=text("d"))
    payer = {"payer_name": text("payer"), "phone": text()}
    credited = pay(world, text("p1"), 20_00, debtor.username, **payer)
    withdraw(owner, request_id=key(), subscriber_id=debtor.id, amount=20_00)
    terms = {"payment_id": credited.id, "amount": 5_00, "note": text()}
    entry = return_payment(owner, request_id=key(), **terms).record
    typed = world.deposit(stage.subscriber, 7_00, method="mpesa", reference=text("typo"))
    waiting = pay(world, text("p2"), 7_00, stage.subscriber.username, **payer)
    method = add_method(owner, name=stage.shared_text(f"m{credited.id}"))
    stage.ids |= {"payment_id": waiting.id, "entry_id": entry.id, "method_id": method.id}
    stage.shared_ids.add("method_id")

    reason = {"note": "a chargeback"}
    stage.post("payment_assign", {"username": stage.subscriber.username}, roles=STAFF)
    stage.post("payment_link", {"line_id": typed.id}, roles=STAFF)
    back = {**reason, "amount": "1"}
    stage.post("payment_return", back, roles=OWNER, ids={"payment_id": credited.id})
    stage.post("payment_void", reason, roles=OWNER)
    stage.post("return_undo", reason, roles=OWNER)
    stage.post("write_off", reason, roles=OWNER, ids={"subscriber_id": debtor.id})
    moved = {"line_id": world.deposit(world.subscriber(of=stage.reseller), 1_00).id}
    stage.post("payment_move", {"username": stage.subscriber.username}, roles=OWNER, ids=moved)
    pay(world, text("p3"), 3_00, stage.subscriber.username, method.name, source="statement")
    stage.post("method_change", {"method": "mpesa"}, roles=OWNER)
    stage.post("payment_method_add", {"name": "Cheque"}, roles=OWNER)
    stage.post("payment_method_edit", {"name": method.name, "retired": "on"}, roles=OWNER)
