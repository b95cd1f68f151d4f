"""Says a grant or a refusal in RADIUS attributes, as FreeRADIUS's rlm_rest reads them."""

from math import ceil
from typing import Any

from radius.access import Grant, Obstacle
from radius.models import INTERIM_INTERVAL
from radius.packets import GIGAWORD, stamp

# The total is the quota. Each direction is capped too, for services that know no total.
_QUOTA_LIMITS = ("Mikrotik-Total-Limit", "Mikrotik-Recv-Limit", "Mikrotik-Xmit-Limit")

# All that a grant may hold, which FreeRADIUS takes back when the password turns out wrong.
GRANTED = (
    "Class",
    "Session-Timeout",
    "Acct-Interim-Interval",
    "Mikrotik-Rate-Limit",
    "WISPr-Bandwidth-Max-Up",
    "WISPr-Bandwidth-Max-Down",
    *_QUOTA_LIMITS,
    *(f"{name}-Gigawords" for name in _QUOTA_LIMITS),
)


def acceptance(grant: Grant) -> dict[str, Any]:
    reply: dict[str, str | int] = {
        "Class": stamp(grant.subscriber.id, grant.at),
        "Session-Timeout": ceil(grant.time_left.total_seconds()),  # zero would mean for ever
        "Acct-Interim-Interval": INTERIM_INTERVAL.seconds,
    }
    up_kbps, down_kbps = grant.plan.upload_kbps, grant.plan.download_kbps
    if up_kbps or down_kbps:
        reply["Mikrotik-Rate-Limit"] = f"{up_kbps or 0}k/{down_kbps or 0}k"
    for direction, kbps in ("Up", up_kbps), ("Down", down_kbps):
        if kbps:
            reply[f"WISPr-Bandwidth-Max-{direction}"] = min(kbps * 1000, GIGAWORD - 1)
    if grant.bytes_left is not None:
        for name in _QUOTA_LIMITS:
            reply[f"{name}-Gigawords"], reply[name] = divmod(grant.bytes_left, GIGAWORD)
    return {
        "control:Cleartext-Password": _literal(grant.subscriber.password),
        **{f"reply:{name}": _literal(value) for name, value in reply.items()},
    }


def rejection(obstacle: Obstacle) -> dict[str, Any]:
    return {"reply:Reply-Message": _literal(obstacle.value)}


def _literal(value: str | int) -> dict[str, Any]:
    """FreeRADIUS expands `%` unless told not to, and reads backslash escapes even then."""
    escaped = value.replace("\\", "\\\\") if isinstance(value, str) else value
    return {"value": [escaped], "do_xlat": False}
