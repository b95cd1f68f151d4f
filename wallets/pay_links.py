"""Each subscriber's own link, at which they pay without a password."""

from tenants.addresses import public_origin
from tenants.models import Tenant
from wallets.models import Subscriber

PAY_LINK_PREFIX = "/p/"


def pay_url(tenant: Tenant, subscriber: Subscriber) -> str | None:
    """Their link, or None while the portal is off. A walk-in has no account to pay for.

    It makes no query, and reads only the subscriber's `pay_token` and `walk_in`.
    """
    if not tenant.portal_enabled or subscriber.walk_in:
        return None
    return f"{public_origin(tenant)}{PAY_LINK_PREFIX}{subscriber.pay_token}"
