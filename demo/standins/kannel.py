"""A stand-in for Kannel's `sendsms`, with a page that shows the SMS that it was given."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.html import format_html, format_html_join

from demo.standins.server import Reply, Request, StandIn
from notices.gateways.kannel import KANNEL_PATH
from notices.models import ChannelKind, MessageChannel
from notices.services import add_channel, edit_channel
from tenants.actors import Actor
from tenants.models import Tenant

SHOWN = 30
LOGIN = ("demo", "demo")
ACCEPTED = Reply(202, "0: Accepted for delivery")
PAGE = """<!doctype html><meta name="viewport" content="width=device-width">
<meta http-equiv="refresh" content="2"><title>SMS</title>
<body style="font: 16px/1.6 system-ui; max-width: 32rem; margin: auto; padding: 1rem">
<h1>SMS</h1><p>What the demo has sent since it started. Nothing here reaches a phone.</p>{}"""


class KannelStandIn(StandIn):
    def answer(self, request: Request) -> Reply:
        if request.path == KANNEL_PATH:
            return _reply_to_sendsms(request.query)
        calls = [call.query for call in self.requests if call.path == KANNEL_PATH]
        sent = [sms for sms in calls if _reply_to_sendsms(sms) == ACCEPTED][-SHOWN:]
        rows = [(sms.get("to", ""), sms.get("text", "")) for sms in reversed(sent)]
        listed = format_html_join("", "<p><b>{}</b><br><bdi>{}</bdi></p>", rows)
        return Reply(200, format_html(PAGE, listed))


def _reply_to_sendsms(sms: dict[str, str]) -> Reply:
    """As gw/smsbox.c answers, when Kannel has no sender of its own."""
    if (sms.get("username"), sms.get("password")) != LOGIN:
        return Reply(403, "Authorization failed for sendsms")
    if not sms.get("to"):
        return Reply(400, "Missing receiver number, rejected")
    if not sms.get("from"):
        return Reply(400, "Sender missing and no global set, rejected")
    return ACCEPTED


@contextmanager
def receiving_sms(tenant: Tenant) -> Iterator[str]:
    """Point the demo's own channel at the stand-in while it is served. Yields its page's URL."""
    with KannelStandIn() as kannel:
        url = kannel.url.replace("http://", "kannel://demo:demo@") + "?from=DEMO"
        if channel := MessageChannel.of(tenant).filter(kind=ChannelKind.SMS).order_by("id").first():
            edit_channel(Actor.system(tenant), channel.id, url=url)
        else:  # a demo that an earlier release built
            add_channel(Actor.system(tenant), kind=ChannelKind.SMS, url=url)
        yield kannel.url
