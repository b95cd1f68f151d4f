from demo.standins.stripe import event
from payments.providers.models import Callback
from tests.payments.support import pay
from tests.support.providers import (
    LOOPBACK,
    ask,
    connect,
    connect_shared_paybill,
    order_bundle,
    shared_stripe,
)
from tests.support.scenes import OWNER, READERS, SELLERS, STAFF, Scene, scene

ASKERS = SELLERS | {"gateway"}
EVERYONE = READERS | {"rival"}
SEE_A_RESELLERS = READERS - {"gateway"}


def _provider(world):
    return connect(world, shared_stripe())


def _callback(world):
    _provider(world)
    shared_stripe().send(event("refund.created", {}))
    return Callback.of(world.tenant).latest("id")


def _checkout(world):
    return ask(world, _provider(world), world.subscriber(of=world.reseller), by=world.reseller)


@scene("GET", "providers")
def providers(world):
    return Scene("providers", READERS, seen_by=EVERYONE, listed={"id": _provider(world).id})


@scene("POST", "providers")
def add(world):
    body = {"kind": "stripe", "method": "Card", **shared_stripe().settings}
    return Scene("providers", OWNER, body, names_a_row=False)


@scene("GET", "providers/<id:provider_id>")
def provider(world):
    return Scene(f"providers/{_provider(world).id}", READERS, seen_by=EVERYONE)


@scene("PATCH", "providers/<id:provider_id>")
def edit(world):
    return Scene(f"providers/{_provider(world).id}", OWNER, {"enabled": False})


@scene("POST", "providers/<id:provider_id>/secret")
def replace_secret(world):
    return Scene(f"providers/{_provider(world).id}/secret", OWNER)


@scene("POST", "providers/<id:provider_id>/test")
def check(world):
    return Scene(f"providers/{_provider(world).id}/test", OWNER, settings=LOOPBACK)


@scene("POST", "providers/<id:provider_id>/register")
def register(world):
    return Scene(f"providers/{_provider(world).id}/register", OWNER, settings=LOOPBACK)


@scene("GET", "provider-callbacks")
def callbacks(world):
    return Scene("provider-callbacks", {"owner", "auditor"}, listed={"id": _callback(world).id})


@scene("POST", "provider-callbacks/<id:callback_id>/retry")
def retry(world):
    return Scene(f"provider-callbacks/{_callback(world).id}/retry", OWNER)


@scene("POST", "provider-callbacks/<id:callback_id>/dismiss")
def dismiss(world):
    return Scene(f"provider-callbacks/{_callback(world).id}/dismiss", OWNER)


@scene("GET", "checkouts")
def checkouts(world):
    return Scene("checkouts", READERS, seen_by=SEE_A_RESELLERS, listed={"id": _checkout(world).id})


@scene("POST", "checkouts")
def request_payment(world):
    ids = {"provider_id": _provider(world).id, "user_id": world.subscriber(of=world.reseller).id}
    others = [{"amount": "6"}, {"user_id": world.subscriber().id}, {"plan_id": world.plan().id}]
    return Scene("checkouts", ASKERS, {**ids, "amount": "5"}, others=others)


@scene("GET", "checkouts/<id:checkout_id>")
def checkout(world):
    return Scene(f"checkouts/{_checkout(world).id}", READERS, seen_by=SEE_A_RESELLERS)


@scene("POST", "checkouts/<id:checkout_id>/assign")
def assign_to_order(world):
    connect_shared_paybill(world)
    plan = world.plan(price=50_00)
    path, other = (f"checkouts/{order_bundle(world, plan).id}/assign" for _ in range(2))
    others = [other, {"payment_id": pay(world, "R2").id}]
    return Scene(path, STAFF, {"payment_id": pay(world, "R1").id}, others=others)
