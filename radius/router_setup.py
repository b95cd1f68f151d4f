"""The lines to paste into a router, so that it asks FreeRADIUS and takes our disconnects."""

import re
import shlex
from dataclasses import dataclass
from urllib.parse import urlsplit

from django.conf import settings

from radius.models import INTERIM_INTERVAL, Router, RouterKind

HOTSPOT_NAME = "hotspot.lan"  # for a hotspot that has no DNS name yet
EXPIRED_NETWORK, EXPIRED_RANGE = "10.255.0.0/16", "10.255.0.2-10.255.255.254"


@dataclass(frozen=True, slots=True)
class RadiusServer:
    """FreeRADIUS, as the router reaches it. The defaults are placeholders."""

    address: str = "FREERADIUS-ADDRESS"
    port: int = 1812
    secret: str = "THE-SECRET"


def setup_lines(router: Router, server: RadiusServer) -> str:
    if router.kind == RouterKind.MIKROTIK:
        lines = _routeros(router, server)
    elif router.kind == RouterKind.COOVACHILLI:
        lines = _chilli_conf(router, server)
    else:
        lines = _plain_settings(router, server)
    return "\n".join(lines)


def _portal_host() -> str | None:
    return urlsplit(str(settings.PUBLIC_URL)).hostname


def _routeros(router: Router, server: RadiusServer) -> list[str]:
    lines = [
        f"/radius add address={server.address} secret={_routeros_text(server.secret)}"
        f" authentication-port={server.port} accounting-port={server.port + 1}"
        " service=ppp,hotspot timeout=5s",
        "/ppp aaa set use-radius=yes accounting=yes",
        "/ip hotspot profile set [find] use-radius=yes radius-accounting=yes"
        " radius-interim-update=received login-by=mac-cookie,http-chap,http-pap",
        f'/ip hotspot profile set [find dns-name=""] dns-name={HOTSPOT_NAME}',
    ]
    if port := router.disconnect_port:
        lines += [
            f"/radius incoming set accept=yes port={port}",
            _add_filter_on_top(
                f"chain=input protocol=udp dst-port={port} src-address={server.address}"
                " action=accept"
            ),
        ]
    if host := _portal_host():
        lines.append(f"/ip hotspot walled-garden ip add dst-host={host} action=accept")
    if pool := router.tenant.expired_pool:
        from_pool = f"chain=forward src-address={EXPIRED_NETWORK}"
        lines += [
            f"/ip pool add name={_routeros_text(pool)} ranges={EXPIRED_RANGE}",
            f"/ip firewall address-list add list=xradius-portal address={host or 'PORTAL-HOST'}",
            _add_filter_on_top(f"{from_pool} dst-address-list=!xradius-portal action=reject"),
            _add_filter_on_top(f"{from_pool} protocol=udp dst-port=53 action=accept"),
        ]
    return lines


def _add_filter_on_top(rule: str) -> str:
    """Adds a rule above the others. `place-before` fails while there are none."""
    add = f"/ip firewall filter add {rule}"
    first = "[:pick [/ip firewall filter find dynamic=no] 0]"
    return f":do {{ {add} place-before={first} }} on-error={{ {add} }}"


def _routeros_text(text: str) -> str:
    """Quoted, with each byte that RouterOS might act on written in hexadecimal."""
    escaped = re.sub(rb"[^\w .-]", lambda byte: b"\\%02X" % ord(byte[0]), text.encode())
    return f'"{escaped.decode()}"'


def _chilli_conf(router: Router, server: RadiusServer) -> list[str]:
    options = {
        "radiusserver1": server.address,
        "radiusserver2": server.address,
        "radiussecret": server.secret,
        "radiusauthport": server.port,
        "radiusacctport": server.port + 1,
        "coaport": router.disconnect_port,
        "uamallowed": _portal_host(),
    }
    return [f"{name} {shlex.quote(str(value))}" for name, value in options.items() if value]


def _plain_settings(router: Router, server: RadiusServer) -> list[str]:
    options = {
        "server": server.address,
        "secret": server.secret,
        "authentication port": server.port,
        "accounting port": server.port + 1,
        "interim updates (seconds)": INTERIM_INTERVAL.seconds,
        "Disconnect-Request port": router.disconnect_port,
    }
    return [f"{name}: {value}" for name, value in options.items() if value]
