"""What FreeRADIUS sends with each call, as templates that it expands. `radius.packets` reads them.

rlm_rest's own JSON is not used. It holds every attribute, and a call fails once it is over 4 KB or
one value is over 1 KB. These hold one value of each attribute that we read, so they always fit.
An attribute that the packet lacks expands to nothing.
"""

import json
from collections.abc import Iterable, Mapping

from radius.packets import (
    CONFIGURATION_VERSION,
    EAP_MESSAGE,
    KNOWN_SENDERS,
    PASSWORD_CHECK,
    REFRESH_COUNT,
    SOURCE,
    UNKNOWN_SENDERS,
    VERSION,
)

Fields = dict[str, dict[str, object]]

_ORIGIN = [SOURCE, "NAS-IP-Address", "NAS-IPv6-Address"]

# Numbers, addresses and words from FreeRADIUS's dictionary, which need no escaping.
ACCOUNTING_VALUES = [
    *_ORIGIN,
    "Acct-Status-Type",
    "Acct-Delay-Time",
    "Acct-Session-Time",
    "Acct-Input-Octets",
    "Acct-Input-Gigawords",
    "Acct-Output-Octets",
    "Acct-Output-Gigawords",
    "Acct-Terminate-Cause",
    "Framed-IP-Address",
    "Framed-Protocol",
]
# A router's text, and the attribute that carries it in base64 through the spool.
ACCOUNTING_TEXTS = {
    "User-Name": "Tmp-String-6",
    "Acct-Session-Id": "Tmp-String-7",
    "Calling-Station-Id": "Tmp-String-8",
    "NAS-Identifier": "Tmp-String-9",
}


def login_body() -> str:
    proofs = ["CHAP-Password", "CHAP-Challenge", "Message-Authenticator"]
    texts = ["User-Name", "User-Password", "Calling-Station-Id", "NAS-Identifier"]
    values = _values([*_ORIGIN, PASSWORD_CHECK, "Framed-Protocol", *proofs])
    eap = _values_from({EAP_MESSAGE: f"{EAP_MESSAGE}[#]"})
    return _body(values, eap, {name: {"base64": _in_base64(name)} for name in texts})


def accounting_body() -> str:
    texts: Fields = {
        name: {"base64": _expansion(f"{_expansion(carrier)}:-{_in_base64(name)}")}
        for name, carrier in ACCOUNTING_TEXTS.items()
    }
    return _body(_values(ACCOUNTING_VALUES), texts, _values_from({"Class": "control:Class"}))


def routers_body() -> str:
    lists = {KNOWN_SENDERS: "control:Tmp-String-4", UNKNOWN_SENDERS: "control:Tmp-String-5"}
    return _body(_values_from(lists), _values([REFRESH_COUNT]))


def _values(names: Iterable[str]) -> Fields:
    return _values_from({name: name for name in names})


def _values_from(attributes: Mapping[str, str]) -> Fields:
    return {name: {"value": [_expansion(attribute)]} for name, attribute in attributes.items()}


def _in_base64(name: str) -> str:
    # `%{hex:...}` would not do: it reads text that begins with 0x as a number.
    return _expansion(f"base64:&{name}")


def _expansion(text: str) -> str:
    return f"%{{{text}}}"


def _body(*parts: Fields) -> str:
    fields = {name: field for part in parts for name, field in part.items()}
    fields[VERSION] = {"value": [CONFIGURATION_VERSION]}
    return json.dumps(fields, separators=(",", ":"))
