"""This installation's hosts: which tenant one names, and which to use in a URL that we hand out."""

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port


def tenant_slug_of(request: HttpRequest) -> str | None:
    """The tenant that the request's host names. A host that is not allowed raises.

    With XRADIUS_TENANT_DOMAIN=example.com, the host acme.example.com belongs to the tenant acme.
    """
    host = request.get_host()
    if not settings.TENANT_DOMAIN:
        return None
    domain, suffix = split_domain_port(host)[0], f".{settings.TENANT_DOMAIN}"
    return domain.removesuffix(suffix) if domain.endswith(suffix) else None


def origin_of(request: HttpRequest) -> str:
    """The scheme and host for a URL that we hand out, with no slash at the end."""
    return str(settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}")
