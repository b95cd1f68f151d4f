"""A real FreeRADIUS on loopback, and radclient in the part of a router."""

import hashlib
import os
import re
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, modes
from django.core.management import call_command

from faults.programs import find_program
from tests.support.node import eventually

SECRET = "loopback-secret"


def free_port_pair():
    """Return a UDP port that is free, as is the next one."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=one.type) as two:
            one.bind(("127.0.0.1", 0))
            port = one.getsockname()[1]
            try:
                two.bind(("127.0.0.1", port + 1))
            except (OSError, OverflowError):
                continue
            return port


@contextmanager
def serving(tenant, url, folder):
    """FreeRADIUS, on exactly what `radius_config` prints."""
    port = free_port_pair()
    options = {"url": url, "listen": "127.0.0.1", "port": port, "spool": str(folder / "spool")}
    with (folder / "xradius.conf").open("w") as output:
        call_command("radius_config", tenant=tenant.slug, stdout=output, **options)
    (folder / "clients.conf").write_text(
        f"client test {{\nipaddr = 127.0.0.1\nsecret = {SECRET}\n}}\n"
    )
    log = folder / "log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [find_program("freeradius"), "-f", "-d", folder, "-n", "xradius"],
            stdout=output,
            stderr=output,
            env={"TZ": "Asia/Kathmandu"},  # Neither our zone nor the tenant's, and no proxy.
        )
    try:
        eventually(lambda: server.poll() is not None or b"Ready to process" in log.read_bytes())
        assert server.poll() is None
        yield Radclient(port)
    finally:
        server.kill()
        server.wait()
        print(log.read_text(errors="replace"))


@dataclass
class Reply:
    code: str
    attributes: dict

    @property
    def accepted(self):
        return self.code == "Access-Accept"

    @property
    def refusal(self):
        assert self.code == "Access-Reject"
        return self.attributes["Reply-Message"]

    @property
    def quota_bytes(self):
        gigawords = int(self.attributes["Mikrotik-Total-Limit-Gigawords"])
        return gigawords * 2**32 + int(self.attributes["Mikrotik-Total-Limit"])


@dataclass
class Radclient:
    port: int

    def login(self, username, password, method="pap", **attributes):
        proof = {
            "pap": lambda: {"User-Password": password},
            "chap": lambda: {"CHAP-Password": password},  # radclient does the hashing.
            "mschapv2": lambda: mschapv2(username, password),
            "none": dict,
        }[method]()
        return self.send("auth", self.port, {"User-Name": username, **proof, **attributes})

    def account(self, attributes):
        assert self.send("acct", self.port + 1, attributes).code == "Accounting-Response"

    def send(self, kind, port, attributes):
        lines = [f"{name.replace('_', '-')} = {quoted(v)}" for name, v in attributes.items()]
        done = subprocess.run(
            ["radclient", "-x", "-r", "1", "-t", "30", f"127.0.0.1:{port}", kind, SECRET],
            input="\n".join(lines),
            capture_output=True,
            text=True,
            errors="surrogateescape",
        )
        reply = re.search(r"^Received (\S+).*", done.stdout, re.M | re.S)
        assert reply, done.stdout + done.stderr
        return Reply(reply[1], dict(re.findall(r'^\t(\S+) = "?(.*?)"?$', reply[0], re.M)))


def quoted(value):
    if isinstance(value, int) or value.startswith("0x"):
        return value
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'


def mschapv2(username, password):
    """Answer a challenge as RFC 2759 says. radclient itself speaks only version 1."""
    ours, theirs = os.urandom(16), os.urandom(16)
    challenge = hashlib.sha1(ours + theirs + username.encode()).digest()[:8]
    # OpenSSL 3 hides MD4, so FreeRADIUS's own tool makes the NT hash.
    hashes = subprocess.run(["smbencrypt", password], capture_output=True, text=True, check=True)
    keys = bytes.fromhex(hashes.stdout.split()[-1]).ljust(21, b"\0")
    answer = b"".join(des(keys[at : at + 7], challenge) for at in (0, 7, 14))
    return {
        "MS-CHAP-Challenge": "0x" + theirs.hex(),
        "MS-CHAP2-Response": "0x0100" + (ours + bytes(8) + answer).hex(),
    }


def des(key, block):
    bits = int.from_bytes(key)
    spread = bytes((bits >> shift & 0x7F) << 1 for shift in range(49, -1, -7))
    return Cipher(TripleDES(spread * 3), modes.ECB()).encryptor().update(block)
