"""Where a request comes from, for the audit log and for rate limits."""

from collections.abc import Mapping
from ipaddress import IPv6Address, IPv6Network
from typing import Any

from django.conf import settings
from django.http import HttpRequest


def caller_address(request: HttpRequest) -> str:
    return address_in(request.META)


def caller_network(request: HttpRequest) -> str:
    return network_of(address_in(request.META))


def address_in(environ: Mapping[str, Any]) -> str:
    """Behind a proxy, only the last forwarded address is trusted: the caller can forge the rest."""
    forwarded = settings.BEHIND_TLS_PROXY and environ.get("HTTP_X_FORWARDED_FOR")
    return str(forwarded or environ.get("REMOTE_ADDR", "")).rpartition(",")[2].strip()


def network_of(address: str) -> str:
    """What one caller cannot easily change: an IPv4 address, or the /64 of an IPv6 one."""
    if ":" not in address:
        return address
    try:
        ip = IPv6Address(address)
    except ValueError:
        return address
    return str(ip.ipv4_mapped or IPv6Network((int(ip), 64), strict=False))
