from tests.support.scenes import Scene, scene
from webhooks.services import add_endpoint

LISTENERS = {"owner", "reseller"}
URL = "https://receiver.invalid/hook"


def _endpoint(world):
    return add_endpoint(world.actor(world.reseller), url=URL)


def _delivery(world):
    endpoint = _endpoint(world)
    world.deposit(world.reseller, 5_00)
    return endpoint.deliveries.get()


@scene("GET", "webhook-endpoints")
def endpoints(world):
    return Scene("webhook-endpoints", LISTENERS, listed={"id": _endpoint(world).id})


@scene("POST", "webhook-endpoints")
def add(world):
    return Scene("webhook-endpoints", LISTENERS, {"url": URL}, names_a_row=False)


@scene("GET", "webhook-endpoints/<id:endpoint_id>")
def endpoint(world):
    return Scene(f"webhook-endpoints/{_endpoint(world).id}", LISTENERS)


@scene("PATCH", "webhook-endpoints/<id:endpoint_id>")
def edit(world):
    return Scene(f"webhook-endpoints/{_endpoint(world).id}", LISTENERS, {"enabled": False})


@scene("DELETE", "webhook-endpoints/<id:endpoint_id>")
def remove(world):
    return Scene(f"webhook-endpoints/{_endpoint(world).id}", LISTENERS)


@scene("POST", "webhook-endpoints/<id:endpoint_id>/secret")
def replace_secret(world):
    return Scene(f"webhook-endpoints/{_endpoint(world).id}/secret", LISTENERS)


@scene("POST", "webhook-endpoints/<id:endpoint_id>/resend")
def resend_failed(world):
    return Scene(f"webhook-endpoints/{_endpoint(world).id}/resend", LISTENERS)


@scene("GET", "webhook-deliveries")
def deliveries(world):
    return Scene("webhook-deliveries", LISTENERS, listed={"id": _delivery(world).id})


@scene("GET", "webhook-deliveries/<id:row_id>")
def delivery(world):
    return Scene(f"webhook-deliveries/{_delivery(world).id}", LISTENERS)


@scene("POST", "webhook-deliveries/<id:row_id>/resend")
def resend(world):
    return Scene(f"webhook-deliveries/{_delivery(world).id}/resend", LISTENERS)
