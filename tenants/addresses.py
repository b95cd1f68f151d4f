"""Where subscribers reach this installation, for links that are made outside any request."""

from urllib.parse import urlsplit

from django.conf import settings

from tenants.models import Tenant

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")


def public_origin(tenant: Tenant) -> str:
    """The scheme and host of links in messages, with no slash at the end. It makes no query.

    Without XRADIUS_PUBLIC_URL it is the tenant's own host, or the first full name in
    ALLOWED_HOSTS, or else the address that `serve` listens on. It never comes from a request,
    whose Host header the caller chooses.
    """
    if settings.PUBLIC_URL:
        return str(settings.PUBLIC_URL)
    host = f"{tenant.slug}.{settings.TENANT_DOMAIN}" if settings.TENANT_DOMAIN else _allowed_name()
    listening = urlsplit(settings.LISTEN_URL)
    if not host:
        return str(settings.LISTEN_URL).replace("0.0.0.0", "127.0.0.1").replace("[::]", "[::1]")
    if settings.BEHIND_TLS_PROXY:
        return f"https://{host}"
    # A server that listens only on loopback is reached through a proxy, on the usual port.
    has_own_port = listening.hostname not in LOOPBACK_HOSTS and listening.port != 80
    return f"http://{host}:{listening.port}" if has_own_port else f"http://{host}"


def is_loopback(origin: str) -> bool:
    """Whether only the server's own machine can open this address."""
    return urlsplit(origin).hostname in LOOPBACK_HOSTS


def _allowed_name() -> str:
    names = (name.removeprefix(".") for name in settings.ALLOWED_HOSTS)
    return next((name for name in names if "." in name and name not in LOOPBACK_HOSTS), "")
