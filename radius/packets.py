"""Reads RADIUS requests, in the JSON that FreeRADIUS's rlm_rest makes of them.

FreeRADIUS sends only the attributes that `radius.call_bodies` names.
"""

import hashlib
import hmac
import json
import re
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from activations.models import Service
from core.errors import Invalid
from radius.addresses import normalise_address, normalise_device
from radius.stamps import Stamp

GIGAWORD = 2**32  # RADIUS integers have 32 bits; a second attribute carries the rest.
MAX_TEXT = 253  # The most that one attribute holds.
MAX_SENDERS = 1000  # more than FreeRADIUS lists in one call
MAX_UNREPORTED_DELAY = timedelta(minutes=1)  # the longest delay that may go without Acct-Delay-Time

# Our FreeRADIUS configuration adds these. A router cannot send them.
SOURCE, PASSWORD_CHECK = "Tmp-String-0", "Tmp-String-1"
KNOWN_SENDERS, UNKNOWN_SENDERS = "Known-Senders", "Unknown-Senders"
VERSION, REFRESH_COUNT = "Configuration-Version", "Packet-Transmit-Counter"
EAP_MESSAGE = "EAP-Message"  # our configuration sends only how many there are

# Raise this when an installed configuration must be printed again, and say why in the notice of
# `radius.pages.routers`. Up to 0.2.0, no version was sent.
CONFIGURATION_VERSION = 1
# How often FreeRADIUS refreshes its copy of the routers. It allows no shorter interval.
REFRESH_INTERVAL = timedelta(seconds=4)


class Packet:
    """A request's attributes. One that is absent or empty reads as empty, or as zero."""

    def __init__(self, body: bytes) -> None:
        # rlm_rest passes a router's bytes on as they came or, where C's `char` is signed (x86-64),
        # each as \u00XX. Read as Latin-1, both forms give one character for each byte.
        try:
            attributes = json.loads(body.decode("latin-1"))
        except (ValueError, RecursionError):
            raise Invalid("The body is not JSON. Set `body = json`.", "malformed_json") from None
        if not isinstance(attributes, dict):
            raise Invalid("The body must be an object of RADIUS attributes.", "malformed_json")
        self._attributes = attributes

    def __contains__(self, name: str) -> bool:
        return any(value != "" for value in self._values(name))

    def _values(self, name: str) -> list[Any]:
        attribute = self._attributes.get(name)
        if attribute is None:
            return []
        if isinstance(attribute, dict) and isinstance(values := attribute.get("value"), list):
            return values
        if isinstance(attribute, dict) and isinstance(encoded := attribute.get("base64"), str):
            with suppress(ValueError):
                return [b64decode(encoded).decode("latin-1")]
        raise Invalid.field(name, 'Give it as rlm_rest does: {"value": [...]}.')

    def raw(self, name: str) -> bytes:
        """A text attribute's bytes."""
        value = str(next(iter(self._values(name)), ""))[:MAX_TEXT]
        is_bytes = value.isascii() or max(value) <= "\xff"
        return value.encode("latin-1" if is_bytes else "utf-8", "replace")

    def text(self, name: str) -> str:
        if name not in self._attributes:
            return ""
        raw = self.raw(name).rstrip(b"\0")  # some routers end text with a NUL
        try:
            value = raw.decode()
        except UnicodeDecodeError:
            value = raw.decode("latin-1")
        return value.replace("\0", "\ufffd")  # which PostgreSQL cannot store

    def octets(self, name: str) -> list[bytes]:
        """The values of a binary attribute, which come in hexadecimal."""
        values = []
        for value in self._values(name):
            with suppress(ValueError):
                values.append(bytes.fromhex(str(value).removeprefix("0x")))
        return values

    def addresses(self, name: str) -> list[str]:
        """The distinct IP addresses in a list that is separated by spaces."""
        words = str(next(iter(self._values(name)), "")).split()[:MAX_SENDERS]
        return list(dict.fromkeys(filter(None, map(normalise_address, words))))

    @property
    def is_from_outdated_configuration(self) -> bool:
        return self.number(VERSION) < CONFIGURATION_VERSION

    @property
    def is_ppp(self) -> bool:
        """Some hotspots send a Framed-Protocol too, with another value."""
        return self.text("Framed-Protocol") in ("PPP", "1")

    def is_printable(self, name: str) -> bool:
        """Whether a text attribute is UTF-8 that a person could have typed."""
        try:
            return self.raw(name).rstrip(b"\0").decode().isprintable()
        except UnicodeDecodeError:
            return False

    def number(self, name: str) -> int:
        if not (value := self.text(name)):
            return 0
        if not re.fullmatch("[0-9]{1,10}", value) or int(value) >= GIGAWORD:
            raise Invalid.field(name, "Give a whole number of at most 32 bits.")
        return int(value)


@dataclass(frozen=True, slots=True)
class PacketOrigin:
    """A packet's source address, and the NAS-Identifier and NAS address in it."""

    source: str = ""
    name: str = ""
    address: str = ""
    has_outdated_configuration: bool = False  # of the FreeRADIUS that passed it on

    @classmethod
    def read(cls, packet: Packet) -> "PacketOrigin":
        address = packet.text("NAS-IP-Address") or packet.text("NAS-IPv6-Address")
        source, name = normalise_address(packet.text(SOURCE)), packet.text("NAS-Identifier")
        return cls(source, name, address, packet.is_from_outdated_configuration)


@dataclass(frozen=True, slots=True)
class RefreshRequest:
    """What FreeRADIUS says when it asks for the routers."""

    known_senders: list[str]  # the addresses that it has looked up since it last asked, and found
    unknown_senders: list[str]
    running_for: timedelta  # at least
    has_outdated_configuration: bool

    @classmethod
    def read(cls, packet: Packet) -> "RefreshRequest":
        return cls(
            known_senders=packet.addresses(KNOWN_SENDERS),
            unknown_senders=packet.addresses(UNKNOWN_SENDERS),
            running_for=REFRESH_INTERVAL * max(packet.number(REFRESH_COUNT) - 1, 0),
            has_outdated_configuration=packet.is_from_outdated_configuration,
        )


@dataclass(frozen=True, slots=True)
class LoginRequest:
    """What one Access-Request says."""

    origin: PacketOrigin
    username: str = field(repr=False)
    device: str = ""
    service: str = Service.HOTSPOT
    is_signed: bool = False
    pap_password: str | None = field(default=None, repr=False)
    chap_response: bytes = b""
    chap_challenge: bytes = b""
    has_garbled_password: bool = False  # as PAP's is when the router has another secret
    is_eap: bool = False

    @classmethod
    def read(cls, packet: Packet) -> "LoginRequest":
        return cls(
            origin=PacketOrigin.read(packet),
            username=packet.text("User-Name"),
            device=normalise_device(packet.text("Calling-Station-Id")),
            service=Service.PPPOE if packet.is_ppp else Service.HOTSPOT,
            is_signed="Message-Authenticator" in packet,
            pap_password=packet.text("User-Password") if "User-Password" in packet else None,
            chap_response=b"".join(packet.octets("CHAP-Password")),
            chap_challenge=b"".join(packet.octets("CHAP-Challenge")),
            has_garbled_password=not packet.is_printable("User-Password"),
            is_eap=packet.text(EAP_MESSAGE) not in ("", "0"),
        )

    def matches_password(self, password: str) -> bool | None:
        """Whether it has `password`, or None if only FreeRADIUS can tell, as for MS-CHAP."""
        if self.chap_response and self.chap_challenge:  # RFC 2865, 2.2
            identifier, response = self.chap_response[:1], self.chap_response[1:]
            expected = hashlib.md5(identifier + password.encode() + self.chap_challenge).digest()
            return hmac.compare_digest(expected, response)
        if self.pap_password is not None and not self.chap_response:
            return hmac.compare_digest(self.pap_password.encode(), password.encode())
        return None


@dataclass(frozen=True, slots=True)
class ByteCounter:
    """The bytes that went one way since the session began."""

    value: int = 0
    wraps: bool = False  # it came without Gigawords, so it starts again at 2^32

    @classmethod
    def read(cls, packet: Packet, direction: str) -> "ByteCounter":
        octets, gigawords = f"Acct-{direction}-Octets", f"Acct-{direction}-Gigawords"
        value = packet.number(gigawords) * GIGAWORD + packet.number(octets)
        return cls(value, wraps=octets in packet and gigawords not in packet)


@dataclass(frozen=True, slots=True)
class AccountingReport:
    """What one accounting packet says."""

    status: str
    origin: PacketOrigin
    received_at: datetime
    at: datetime  # when the router made it
    username: str = field(default="", repr=False)
    raw_username: bytes = field(default=b"", repr=False)
    session_id: str = ""
    device: str = ""
    address: str = ""
    service: str = ""  # unknown, unless it says PPP
    stamp: Stamp | None = None
    seconds: int = 0
    upload: ByteCounter = ByteCounter()
    download: ByteCounter = ByteCounter()
    cause: str = ""

    @classmethod
    def read(cls, packet: Packet, *, received_at: datetime) -> "AccountingReport":
        return cls(
            status=packet.text("Acct-Status-Type"),
            origin=PacketOrigin.read(packet),
            received_at=received_at,
            at=received_at - timedelta(seconds=packet.number("Acct-Delay-Time")),
            username=packet.text("User-Name"),
            raw_username=packet.raw("User-Name"),
            session_id=packet.text("Acct-Session-Id"),
            device=normalise_device(packet.text("Calling-Station-Id")),
            address=packet.text("Framed-IP-Address"),
            service=Service.PPPOE if packet.is_ppp else "",
            stamp=next(filter(None, map(Stamp.read, packet.octets("Class"))), None),
            seconds=packet.number("Acct-Session-Time"),
            upload=ByteCounter.read(packet, "Input"),
            download=ByteCounter.read(packet, "Output"),
            cause=packet.text("Acct-Terminate-Cause"),
        )

    @property
    def admitted_at(self) -> datetime | None:
        return self.stamp.admitted_at if self.stamp else None

    @property
    def started_at(self) -> datetime:
        """When the session began, according to the router."""
        return self.at - timedelta(seconds=self.seconds)

    @property
    def total_bytes(self) -> int:
        return self.upload.value + self.download.value
