"""Gives an address one spelling, so that it can be compared and searched for."""

import re
from functools import lru_cache
from ipaddress import ip_address


def spell_device(caller: str) -> str:
    """A caller's address, with a MAC spelled one way whatever router sent it."""
    digits = re.sub("[-:.]", "", caller)
    if caller.count(".") < 3 and re.fullmatch("[0-9A-Fa-f]{12}", digits):
        return bytes.fromhex(digits).hex(":").upper()
    return caller


@lru_cache(maxsize=1024)  # every packet has its router's, and there are few of those
def spell_address(text: str) -> str:
    """An IP address as routers are stored under it, or "" if `text` is none."""
    try:
        address = ip_address(text)
    except ValueError:
        return ""
    return str(getattr(address, "ipv4_mapped", None) or address)
