from tests.support.scenes import OWNER, READERS, SELLERS, Scene, scene

HISTORIANS = READERS - {"gateway"}


def _line(world):
    return world.deposit(world.subscriber(of=world.reseller), 5_00)


def _activation(world):
    return world.activate(world.subscriber(of=world.reseller), world.plan())


@scene("GET", "journal")
def journal(world):
    return Scene("journal", READERS, seen_by=HISTORIANS, listed={"id": _line(world).id})


@scene("GET", "journal/<id:line_id>")
def line(world):
    return Scene(f"journal/{_line(world).id}", READERS, seen_by=HISTORIANS)


@scene("POST", "requests/lookup")
def lookup(world):
    body = {"request_id": _activation(world).request_id}
    return Scene("requests/lookup", READERS, body, seen_by=HISTORIANS, listed=body)


@scene("GET", "activations")
def activations(world):
    return Scene("activations", READERS, seen_by=HISTORIANS, listed={"id": _activation(world).id})


@scene("GET", "activations/<id:activation_id>")
def activation(world):
    return Scene(f"activations/{_activation(world).id}", READERS, seen_by=HISTORIANS)


@scene("GET", "invoices")
def invoices(world):
    listed = {"id": _activation(world).invoice.id}
    return Scene("invoices", READERS, seen_by=HISTORIANS, listed=listed)


@scene("GET", "invoices/<id:invoice_id>")
def invoice(world):
    return Scene(f"invoices/{_activation(world).invoice.id}", READERS, seen_by=HISTORIANS)


@scene("GET", "users/<id:user_id>/subscription")
def subscription(world):
    return Scene(f"users/{_activation(world).subscriber_id}/subscription", READERS)


@scene("PATCH", "users/<id:user_id>/subscription")
def auto_renew(world):
    path = f"users/{_activation(world).subscriber_id}/subscription"
    return Scene(path, SELLERS, {"auto_renew": True})


@scene("POST", "users/<id:user_id>/activation")
def activate(world):
    user = world.subscriber(1000_00, of=world.reseller)
    others = [{"plan_id": world.plan().id}, {"pay_with": "manager"}, {"replace_plan": True}]
    body = {"plan_id": world.plan().id}
    return Scene(f"users/{user.id}/activation", SELLERS, body, others=others)


@scene("POST", "activations/<id:activation_id>/refund")
def refund(world):
    path, other = (f"activations/{_activation(world).id}/refund" for _ in range(2))
    return Scene(path, OWNER, {}, others=[other])
