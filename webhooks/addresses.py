"""Which addresses a call out may reach. Nothing here touches the network."""

from collections.abc import Collection
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx
from django.utils.translation import gettext as _

MAX_URL_LENGTH = 2000

NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")
# Special-purpose ranges that `is_global` lets through in some releases of Python.
SPECIAL = tuple(
    ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2002::/16", "3fff::/20")
)


def is_public(address: str) -> bool:
    """Say whether an IP address belongs to the open internet."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.ipv4_mapped or ip in NAT64:
            ip = IPv4Address(ip.packed[-4:])
        elif ip not in GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in block for block in SPECIAL)


def is_ip_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True


def is_listed(host: str, allowed_hosts: Collection[str]) -> bool:
    """Say whether the operator has allowed this host, whatever its address."""
    listed = {name.strip().strip("[]").lower() for name in allowed_hosts}
    return host.lower() in listed | {_in_ascii(name) for name in listed if not name.isascii()}


def _in_ascii(host: str) -> str:
    return httpx.URL(scheme="http", host=host).raw_host.decode()


@lru_cache(maxsize=256)  # each delivery to an endpoint reads the same URL
def parse_url(text: str) -> httpx.URL:
    """Read a receiver's URL as the sender will. A ValueError says what is wrong with it."""
    if len(text) > MAX_URL_LENGTH:
        raise ValueError(_("A URL has at most %d characters.") % MAX_URL_LENGTH)
    try:
        url = httpx.URL(text)
        host, port = url.host, url.port
        url.raw_host.decode().encode("idna")  # as the resolver will
    except (httpx.InvalidURL, ValueError):
        raise ValueError(_("This is not a valid URL.")) from None
    if url.scheme not in ("http", "https") or not host:
        raise ValueError(_("Give a full URL that starts with https:// or http://."))
    if "%" in host or not (port is None or 0 < port < 65536):
        raise ValueError(_("The URL's host or port is not valid."))
    if url.userinfo:
        raise ValueError(_("Leave the password out of the URL."))
    return url
