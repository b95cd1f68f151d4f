"""A stand-in for a program that takes webhooks."""

from collections.abc import Iterator
from contextlib import contextmanager

from demo.standins.server import Reply, Request, StandIn
from tenants.actors import Actor
from tenants.models import Tenant
from webhooks.models import Endpoint
from webhooks.services import edit_endpoint

PATH = "/demo-webhooks"  # which tells the demo's own endpoints from a visitor's


class WebhookStandIn(StandIn):
    def answer(self, request: Request) -> Reply:
        return Reply(200)


@contextmanager
def receiving_webhooks(tenant: Tenant) -> Iterator[None]:
    """Point the demo's own endpoints at the stand-in while it is served."""
    with WebhookStandIn() as receiver:
        for endpoint in Endpoint.of(tenant).filter(removed=False):
            if endpoint.url.endswith(PATH):
                edit_endpoint(Actor.system(tenant), endpoint.id, url=receiver.url + PATH)
        yield
