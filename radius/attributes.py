"""The attributes that a plan may add to a reply.

FreeRADIUS silently skips a name or a value that it cannot read, so they are checked when saved.
"""

import re
from difflib import get_close_matches
from ipaddress import IPv4Address, IPv6Address, IPv6Network
from typing import Any

from django.utils.translation import gettext as _

from core.text import UNPRINTABLE
from radius.packets import GIGAWORD

MAX_VALUES = 30
MAX_VALUE_BYTES = 247  # what a vendor's attribute holds
MAX_TOTAL_BYTES = 2500  # of the 4096 that a reply holds

_NAMES_BY_TYPE = {
    "string": """
        Filter-Id Framed-Route Framed-IPv6-Route Framed-IPv6-Pool Delegated-IPv6-Prefix-Pool
        Stateful-IPv6-Address-Pool
        Mikrotik-Rate-Limit Mikrotik-Group Mikrotik-Address-List Mikrotik-Mark-Id
        Mikrotik-Advertise-URL Mikrotik-Delegated-IPv6-Pool Mikrotik-DHCP-Option-Set
        Mikrotik-Wireless-Comment Mikrotik-Switching-Filter
        WISPr-Redirection-URL WISPr-Billing-Class-Of-Service WISPr-Session-Terminate-Time
        WISPr-Session-Terminate-End-Of-Day ChilliSpot-Config ChilliSpot-UAM-Allowed
        Cisco-AVPair Cisco-Account-Info Cisco-Service-Info
        ERX-Virtual-Router-Name ERX-Ingress-Policy-Name ERX-Egress-Policy-Name
        ERX-Qos-Profile-Name Huawei-Qos-Profile-Name Huawei-Domain-Name Aruba-User-Role
    """,
    "integer": """
        Idle-Timeout Framed-MTU
        Mikrotik-Advertise-Interval Mikrotik-Wireless-VLANID
        WISPr-Bandwidth-Min-Up WISPr-Bandwidth-Min-Down WISPr-Bandwidth-Max-Up
        WISPr-Bandwidth-Max-Down ChilliSpot-Bandwidth-Max-Up ChilliSpot-Bandwidth-Max-Down
        Huawei-Input-Average-Rate Huawei-Input-Peak-Rate Huawei-Output-Average-Rate
        Huawei-Output-Peak-Rate Aruba-User-Vlan
        pfSense-Bandwidth-Max-Up pfSense-Bandwidth-Max-Down
        Service-Type Framed-Protocol Framed-Compression Termination-Action
    """,
    "ipaddr": """
        Framed-IP-Netmask MS-Primary-DNS-Server MS-Secondary-DNS-Server
        ERX-Primary-Dns ERX-Secondary-Dns Huawei-Primary-DNS Huawei-Secondary-DNS
    """,
    "ipv6addr": "DNS-Server-IPv6-Address",
    "ipv6prefix": "Route-IPv6-Information",
}
TYPES = {name: kind for kind, names in _NAMES_BY_TYPE.items() for name in names.split()}

# These take one of their words in place of a number.
WORDS = {
    "Service-Type": ["Login-User", "Framed-User"],
    "Framed-Protocol": ["PPP"],
    "Framed-Compression": ["None", "Van-Jacobson-TCP-IP"],
    "Termination-Action": ["Default", "RADIUS-Request"],
}

# X-Radius sets these from the plan and the subscriber, so a plan cannot override them.
_RESERVED_NAMES = re.compile(
    r"Class|Session-Timeout|Acct-Interim-Interval|Port-Limit|Framed-IP-Address|Framed-Pool"
    r"|Mikrotik-(Total|Recv|Xmit)-Limit(-Gigawords)?|ChilliSpot-Max-Total-Octets",
    re.IGNORECASE,
)
_ADDRESS_READERS = {"ipaddr": IPv4Address, "ipv6addr": IPv6Address, "ipv6prefix": IPv6Network}
_SPELLINGS = {name.lower(): name for name in TYPES}


def clean_reply_attributes(given: Any) -> dict[str, Any]:
    """`given` with its names spelled as FreeRADIUS does. Raises ValueError with a message."""
    if not isinstance(given, dict):
        raise ValueError(_("Give each attribute's name and its value."))
    cleaned: dict[str, Any] = {}
    sizes = []
    for typed, value in given.items():
        name = _known_name(typed)
        if name in cleaned:
            raise ValueError(_("%(name)s is given twice.") % {"name": name})
        values = value if isinstance(value, list) and value else [value]
        for one in values:
            _check_value(name, one)
        sizes += [len(str(one).encode()) for one in values]
        cleaned[name] = value
    if len(sizes) > MAX_VALUES or sum(sizes) > MAX_TOTAL_BYTES:
        message = _("A reply has room for %(values)d values, of %(bytes)d bytes in all.")
        raise ValueError(message % {"values": MAX_VALUES, "bytes": MAX_TOTAL_BYTES})
    return cleaned


def _known_name(typed: str) -> str:
    shown = UNPRINTABLE.sub("?", typed.strip()[:64])
    if name := _SPELLINGS.get(shown.lower()):
        return name
    if _RESERVED_NAMES.fullmatch(shown):
        message = _("%(name)s comes from the plan or the subscriber, and cannot be set here.")
        raise ValueError(message % {"name": shown})
    if close := get_close_matches(shown.lower(), _SPELLINGS, n=1, cutoff=0.8):
        message = _("%(name)s is not a known reply attribute. Did you mean %(known)s?")
        raise ValueError(message % {"name": shown, "known": _SPELLINGS[close[0]]})
    raise ValueError(_("%(name)s is not a known reply attribute.") % {"name": shown})


def _check_value(name: str, value: Any) -> None:
    kind, text = TYPES[name], str(value) if type(value) in (str, int) else ""
    if name in WORDS:
        if text not in WORDS[name]:
            message = _("%(name)s takes one of: %(words)s.")
            raise ValueError(message % {"name": name, "words": ", ".join(WORDS[name])})
    elif kind == "integer":
        if not re.fullmatch("0|[1-9][0-9]{0,9}", text) or int(text) >= GIGAWORD:
            raise ValueError(_("%(name)s takes a whole number below 2^32.") % {"name": name})
    elif kind == "string":
        if not text or UNPRINTABLE.search(text) or len(text.encode()) > MAX_VALUE_BYTES:
            message = _("%(name)s takes one line of text, of at most %(bytes)d bytes.")
            raise ValueError(message % {"name": name, "bytes": MAX_VALUE_BYTES})
    else:
        try:
            _ADDRESS_READERS[kind](text)
        except ValueError:
            raise ValueError(_("%(name)s takes an IP address.") % {"name": name}) from None
