"""Each subscriber's own link, at which they pay without a password."""

import re

from tenants.actors import Actor
from tenants.addresses import public_origin
from tenants.models import Tenant
from tenants.roles import Action
from wallets.models import Subscriber

PAY_LINK_PREFIX = "/p/"
_PAY_LINK = re.compile(PAY_LINK_PREFIX + r"\w+")


def pay_url(tenant: Tenant, subscriber: Subscriber) -> str | None:
    """Their link, or None while the portal is off. A walk-in has no account to pay for.

    It makes no query, and reads only the subscriber's `pay_token` and `walk_in`.
    """
    if not tenant.portal_enabled or subscriber.walk_in:
        return None
    return f"{public_origin(tenant)}{PAY_LINK_PREFIX}{subscriber.pay_token}"


def may_have_pay_links(actor: Actor) -> bool:
    """A link prompts a phone and spends a wallet, so a role that only reads is given none."""
    return actor.may(Action.REQUEST_PAYMENTS)


def mask_pay_links(text: str) -> str:
    return _PAY_LINK.sub(f"{PAY_LINK_PREFIX}********", text)
