from payments.returns import return_payment
from tests.payments.support import pay
from tests.support.api import key
from tests.support.scenes import OWNER, READERS, SELLERS, STAFF, Scene, scene
from wallets.methods import add_method

SEE_CREDITED = SELLERS | {"auditor"}


def _credited(world, reference="R1"):
    return pay(world, reference, 5_00, world.subscriber(of=world.reseller).username)


@scene("POST", "payments")
def record(world):
    body = {"method": "mpesa", "reference": "R1", "amount": 5}
    body["account"] = world.manager("reseller", commission_percent=10).username
    others = [{"amount": 6}, {"reference": "R2"}, {"account": "another"}]
    return Scene("payments", {"owner", "gateway"}, body, names_a_row=False, others=others)


@scene("GET", "payments")
def payments(world):
    return Scene("payments", READERS, seen_by=SEE_CREDITED, listed={"id": _credited(world).id})


@scene("GET", "payments/<id:payment_id>")
def payment(world):
    return Scene(f"payments/{pay(world).id}", READERS, seen_by=STAFF | {"auditor"})


@scene("GET", "payments/<id:payment_id>/entries")
def entries(world):
    return Scene(f"payments/{_credited(world).id}/entries", READERS, seen_by=SEE_CREDITED)


@scene("POST", "payments/<id:payment_id>/assign")
def assign(world):
    first, second = pay(world, "R1"), pay(world, "R2")
    others = [{"user_id": world.subscriber().id}, f"payments/{second.id}/assign"]
    body = {"user_id": world.subscriber().id}
    return Scene(f"payments/{first.id}/assign", STAFF, body, others=others)


@scene("POST", "payments/<id:payment_id>/return")
def give_back(world):
    reseller = world.manager("reseller", commission_percent=10)
    first, second = pay(world, "R1", 5_00, reseller.username), _credited(world, "R2")
    others = [{"amount": 1}, f"payments/{second.id}/return", f"payments/{first.id}/void"]
    return Scene(f"payments/{first.id}/return", OWNER, {}, others=others)


@scene("POST", "payments/<id:payment_id>/void")
def void(world):
    first, second = pay(world, "R1"), pay(world, "R2")
    return Scene(f"payments/{first.id}/void", OWNER, {}, others=[f"payments/{second.id}/void"])


@scene("POST", "payment-entries/<id:entry_id>/undo")
def undo(world):
    terms = {"payment_id": _credited(world).id, "amount": 1_00}
    first, second = (return_payment(world.actor(), request_id=key(), **terms) for _ in range(2))
    others = [f"payment-entries/{second.record.id}/undo"]
    return Scene(f"payment-entries/{first.record.id}/undo", OWNER, {}, others=others)


def _method(world):
    return add_method(world.actor(), name=f"Bank {key()[:8]}")


@scene("POST", "journal/<id:line_id>/move")
def move(world):
    line_id, body = _credited(world).line_id, {"user_id": world.subscriber().id}
    others = [{"user_id": world.subscriber().id}, {"allow_debt": True}]
    return Scene(f"journal/{line_id}/move", OWNER, body, others=others)


@scene("POST", "payments/method-changes")
def change_method(world):
    first, second = (pay(world, name, method="statement", source="statement") for name in "AB")
    body = {"payment_ids": [first.id], "method": _method(world).name}
    others = [{"payment_ids": [second.id]}, {"method": _method(world).name}]
    return Scene("payments/method-changes", OWNER, body, others=others)


@scene("GET", "payment-methods")
def methods(world):
    method = _method(world)
    return Scene("payment-methods", READERS, seen_by=READERS | {"rival"}, listed={"id": method.id})


@scene("POST", "payment-methods")
def new_method(world):
    return Scene("payment-methods", OWNER, {"name": "Bank"}, names_a_row=False)


@scene("GET", "payment-methods/<id:method_id>")
def method(world):
    path = f"payment-methods/{_method(world).id}"
    return Scene(path, READERS, seen_by=READERS | {"rival"})


@scene("PATCH", "payment-methods/<id:method_id>")
def retire_method(world):
    path = f"payment-methods/{_method(world).id}"
    return Scene(path, OWNER, {"retired": True})
