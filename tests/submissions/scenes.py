from tests.support.scenes import OWNER, READERS, SELLERS, STAFF, Scene, scene
from tests.support.submissions import offer, pending, queued

BUYERS = {"owner", "reseller"}
KEYED = {"key_field": "idempotencyKey", "names_a_row": False}
PURCHASES = "v1/credits/purchase-intent"


@scene("GET", "v1/submissions")
def submissions(world):
    listed = {"submissionId": str(queued(world).id)}
    return Scene("/v1/submissions", READERS, seen_by=SELLERS | {"auditor"}, listed=listed)


@scene("POST", "v1/submissions")
def submit(world):
    offer(world)
    for manager in (world.owner, world.cashier, world.reseller, world.rival):
        world.deposit(manager, 30_00)
    body = {"type": "install", "payload": {"floor": 1}}
    others = [{"type": "repair"}, {"payload": {"floor": 2}}, {"payload": {}}]
    return Scene("/v1/submissions", SELLERS, body, others=others, **KEYED)


@scene("GET", "v1/submissions/<id:submission_id>")
def submission(world):
    return Scene(f"/v1/submissions/{queued(world).id}", READERS, seen_by=SELLERS | {"auditor"})


@scene("POST", "v1/submissions/<id:submission_id>/cancel")
def cancel(world):
    return Scene(f"/v1/submissions/{queued(world).id}/cancel", BUYERS)


@scene("POST", "v1/submissions/<id:submission_id>/result")
def finish(world):
    return Scene(f"/v1/submissions/{queued(world).id}/result", STAFF, {"status": "failed"})


@scene("GET", "v1/credits/balance")
def balance(world):
    return Scene("/v1/credits/balance", READERS, names_a_row=False)


@scene("GET", PURCHASES)
def purchases(world):
    listed = {"intentId": str(pending(world).id)}
    return Scene(f"/{PURCHASES}", READERS, seen_by=BUYERS | {"auditor"}, listed=listed)


@scene("POST", PURCHASES)
def ask_for_credits(world):
    return Scene(f"/{PURCHASES}", SELLERS, {"amount": 5}, others=[{"amount": 6}], **KEYED)


@scene("GET", f"{PURCHASES}/<id:intent_id>")
def purchase(world):
    return Scene(f"/{PURCHASES}/{pending(world).id}", READERS, seen_by=BUYERS | {"auditor"})


@scene("POST", f"{PURCHASES}/<id:intent_id>/confirm")
def confirm(world):
    return Scene(f"/{PURCHASES}/{pending(world).id}/confirm", OWNER)


@scene("POST", f"{PURCHASES}/<id:intent_id>/cancel")
def cancel_purchase(world):
    return Scene(f"/{PURCHASES}/{pending(world).id}/cancel", SELLERS, seen_by=BUYERS)


@scene("GET", "v1/rate-card")
def rate_card(world):
    return Scene("/v1/rate-card", READERS, names_a_row=False)


@scene("PUT", "v1/rate-card/<str:type>")
def set_rate(world):
    offer(world)
    return Scene("/v1/rate-card/install", OWNER, {"price": 5}, names_a_row=False)


@scene("DELETE", "v1/rate-card/<str:type>")
def remove_rate(world):
    offer(world)
    return Scene("/v1/rate-card/install", OWNER)
