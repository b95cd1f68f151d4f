"""Sends one SMS, through the gateway that a channel's URL names."""

from collections.abc import Collection
from functools import lru_cache

from django.utils.translation import gettext as _

from notices.gateways.base import UNUSABLE_URL, Gateway
from notices.gateways.hosted import AfricasTalking, Plivo, Telnyx, Twilio, Vonage
from notices.gateways.kannel import Kannel
from webhooks.courier import Attempt
from webhooks.outbound import NoAnswer, NotSent, exchange

GATEWAYS: dict[str, type[Gateway]] = {
    "atalk": AfricasTalking,
    "twilio": Twilio,
    "vonage": Vonage,
    "plivo": Plivo,
    "telnyx": Telnyx,
    "kannel": Kannel,
    "kannels": Kannel,
}


@lru_cache(maxsize=256)  # reading a channel's URL takes longer than sending a message to it
def gateway_at(url: str) -> Gateway:
    """A ValueError says what is wrong with `url`."""
    if (kind := GATEWAYS.get(url.partition("://")[0])) is None:
        schemes = ", ".join(f"{known}://" for known in GATEWAYS)
        raise ValueError(_("An SMS gateway's URL starts with one of these: %s") % schemes)
    return kind(url)


async def send_sms(url: str, to: str, text: str, allowed_hosts: Collection[str]) -> Attempt:
    """`to` is in E.164 form. A failure is returned, not raised."""
    try:
        gateway = gateway_at(url)
    except ValueError:
        return UNUSABLE_URL
    try:
        response = await exchange(gateway.request(to, text), allowed_hosts=allowed_hosts)
    except NotSent as failure:
        return Attempt(str(failure))
    except NoAnswer as failure:
        return Attempt(str(failure), maybe_arrived=True)
    return gateway.outcome(response)
