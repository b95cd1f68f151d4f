"""Points the demo's SMS channel and webhook endpoints at stand-ins while it is served."""

from collections.abc import Iterator
from contextlib import contextmanager

from demo.standins.kannel import KannelStandIn
from demo.standins.server import Reply, Request, StandIn
from notices.models import ChannelKind, MessageChannel
from notices.services import add_channel, edit_channel
from tenants.actors import Actor
from tenants.models import Tenant
from webhooks.models import Endpoint
from webhooks.services import edit_endpoint

WEBHOOK_PATH = "/demo-webhooks"  # which tells the demo's own endpoints from a visitor's


class WebhookStandIn(StandIn):
    def answer(self, request: Request) -> Reply:
        return Reply(200)


@contextmanager
def receiving_webhooks(tenant: Tenant) -> Iterator[None]:
    """Point the demo's own endpoints at the stand-in while it is served."""
    with WebhookStandIn() as receiver:
        for endpoint in Endpoint.of(tenant).filter(removed=False):
            if endpoint.url.endswith(WEBHOOK_PATH):
                edit_endpoint(Actor.system(tenant), endpoint.id, url=receiver.url + WEBHOOK_PATH)
        yield


@contextmanager
def receiving_sms(tenant: Tenant) -> Iterator[str]:
    """Point the demo's own channel at the stand-in while it is served. Yields its page's URL."""
    with KannelStandIn() as kannel:
        url = kannel.channel_url
        if channel := MessageChannel.of(tenant).filter(kind=ChannelKind.SMS).order_by("id").first():
            edit_channel(Actor.system(tenant), channel.id, url=url)
        else:  # a demo that an earlier release built
            add_channel(Actor.system(tenant), kind=ChannelKind.SMS, url=url)
        yield kannel.url
