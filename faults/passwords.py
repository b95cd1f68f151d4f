"""The ways in which a router proves a user's password in an Access-Request."""

import hashlib
import os
import subprocess
from collections.abc import Callable

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, modes
from pyrad.packet import AuthPacket

Proof = dict[str, bytes]  # attributes, by name


def _chap(password: str, challenge: bytes) -> Proof:
    return {"CHAP-Password": b"\7" + hashlib.md5(b"\7" + password.encode() + challenge).digest()}


def _chap_with_challenge(_request: AuthPacket, _username: str, password: str) -> Proof:
    challenge = os.urandom(16)
    return {**_chap(password, challenge), "CHAP-Challenge": challenge}


def _mschapv2(_request: AuthPacket, username: str, password: str) -> Proof:
    """Answer a challenge as RFC 2759 says."""
    ours, theirs = os.urandom(16), os.urandom(16)
    challenge = hashlib.sha1(ours + theirs + username.encode()).digest()[:8]
    # OpenSSL 3 hides MD4, so FreeRADIUS's own tool makes the NT hash.
    hashes = subprocess.run(["smbencrypt", password], capture_output=True, text=True, check=True)
    keys = bytes.fromhex(hashes.stdout.split()[-1]).ljust(21, b"\0")
    answer = b"".join(_des(keys[at : at + 7], challenge) for at in (0, 7, 14))
    return {"MS-CHAP-Challenge": theirs, "MS-CHAP2-Response": b"\1\0" + ours + bytes(8) + answer}


def _des(key: bytes, block: bytes) -> bytes:
    bits = int.from_bytes(key)
    spread = bytes((bits >> shift & 0x7F) << 1 for shift in range(49, -1, -7))
    return Cipher(TripleDES(spread * 3), modes.ECB()).encryptor().update(block)


# Each is given the request, the username and the password.
PROOFS: dict[str, Callable[[AuthPacket, str, str], Proof]] = {
    "pap": lambda request, _username, password: {"User-Password": request.PwCrypt(password)},
    "chap": _chap_with_challenge,
    # The request's authenticator is then the challenge.
    "chap without a challenge": lambda request, _, password: _chap(password, request.authenticator),
    "mschapv2": _mschapv2,
    "none": lambda _request, _username, _password: {},
}
