"""A router played by pyrad. It sends from a loopback address, and listens on a port of its own."""

import hashlib
import os
import socket
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from itertools import count
from pathlib import Path
from threading import Thread

from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
from cryptography.hazmat.primitives.ciphers import Cipher, modes
from pyrad import packet
from pyrad.dictionary import Dictionary

from tests.radius.router import PHONE, PPPOE

DICTIONARY = Dictionary(str(Path(__file__).with_name("dictionary")))
METHODS = ["pap", "chap", "mschapv2"]
ADMINISTRATIVELY_PROHIBITED, SESSION_CONTEXT_NOT_FOUND = 501, 503


@dataclass
class Reply:
    accepted: bool
    attributes: dict

    def __getitem__(self, name):
        [value] = self.attributes[name]
        return value

    @property
    def refusal(self):
        """The reason given, by a reply that carries nothing else."""
        assert not self.accepted
        assert {*self.attributes} <= {"Reply-Message", "Message-Authenticator", "MS-CHAP-Error"}
        return self["Reply-Message"]

    @property
    def quota_bytes(self):
        return self["Mikrotik-Total-Limit-Gigawords"] * 2**32 + self["Mikrotik-Total-Limit"]


@dataclass
class Connection:
    """A session, as the router knows it."""

    id: str
    attributes: dict
    reply: Reply | None = None
    seconds: int = 0
    counters: dict = field(default_factory=dict)


class PlayedRouter:
    def __init__(self, address="127.0.0.2", secret="a-routers-secret", *, claims=None):
        assert ip_address(address).is_loopback
        self._family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self.address, self.secret = address, secret
        self.identity = {"NAS-IP-Address": claims or address, "NAS-Identifier": "MikroTik"}
        self.server = None  # the FreeRADIUS that it asks
        self.connections = {}
        self.requests = []  # every genuine Disconnect-Request
        self.loses, self.refuses = 0, 0  # how many more of them
        self._ids = count(0x81000001)
        self._socket = socket.socket(self._family, socket.SOCK_DGRAM)
        self._socket.bind((address, 0))
        self.port = self._socket.getsockname()[1]

    def __enter__(self):
        self._listener = Thread(target=self._listen, daemon=True)
        self._listener.start()
        return self

    def __exit__(self, *_error):
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._listener.join()
        self._socket.close()

    def add_to(self, world, **details):
        """Tell X-Radius of it, as an owner would."""
        own = {"address": self.address, "secret": self.secret, "disconnect_port": self.port}
        body = {"name": f"router {self.address}", "kind": "mikrotik", **own, **details}
        response = world.api().post("routers", **body)
        assert response.status_code == 201, response.content
        self.id = response.json()["id"]
        return self

    def login(self, username, password, method="pap", device=PHONE, more=None, **how):
        """The reply, or None if there is none."""
        request = packet.AuthPacket(secret=self.secret.encode(), dict=DICTIONARY)
        request.authenticator = request.CreateAuthenticator()
        if how.pop("signed", True):
            request.add_message_authenticator()
        proof = PROOFS[method](request, username, password)
        attributes = {"User-Name": username, "Calling-Station-Id": device, **proof, **(more or {})}
        reply = self._exchange(request, self.server.port, attributes, **how)
        if reply is None:
            return None
        assert "Message-Authenticator" in reply
        attributes = {name: reply[name] for name in reply.keys()}  # noqa: SIM118
        return Reply(reply.code == packet.AccessAccept, attributes)

    def account(self, attributes, **how):
        """Whether it was acknowledged."""
        request = packet.AcctPacket(secret=self.secret.encode(), dict=DICTIONARY)
        return self._exchange(request, self.server.port + 1, attributes, **how) is not None

    def connect(self, username, password="secret", method="chap", device=PHONE, more=PPPOE):
        reply = self.login(username, password, method, device, more)
        assert reply.accepted, reply.refusal
        connection = self.remember(username, reply["Class"], device, reply)
        self.report(connection, "Start")
        return connection

    def remember(self, username, stamp, device=PHONE, reply=None):
        """Hold a session, without a word to FreeRADIUS."""
        number = next(self._ids)
        attributes = {
            "User-Name": username,
            "Acct-Session-Id": f"{number:x}",
            "Calling-Station-Id": device,
            "Framed-IP-Address": f"100.64.{number >> 8 & 255}.{number & 255}",
            "Class": stamp,
        }
        if reply and "Framed-IP-Address" in reply.attributes:
            attributes["Framed-IP-Address"] = reply["Framed-IP-Address"]
        connection = Connection(attributes["Acct-Session-Id"], attributes, reply)
        self.connections[connection.id] = connection
        return connection

    def report(self, connection, status="Interim-Update", down=None, **more):
        if down is not None:
            connection.seconds += 1
            high, low = divmod(down, 2**32)
            connection.counters = {"Acct-Output-Gigawords": high, "Acct-Output-Octets": low}
        times = {"Acct-Status-Type": status, "Acct-Session-Time": connection.seconds}
        assert self.account({**connection.attributes, **times, **connection.counters, **more})

    def has(self, connection):
        return self.connections.get(connection.id) is connection

    def reboot(self):
        self.connections, self._ids = {}, count(0x81000001)
        assert self.account({"Acct-Status-Type": "Accounting-On"})

    def _exchange(self, request, port, attributes, tries=10, wait_seconds=3):
        for name, value in {**self.identity, **attributes}.items():
            request[name] = value  # a number as the name takes a list of raw values
        datagram = request.RequestPacket()
        with socket.socket(self._family, socket.SOCK_DGRAM) as line:
            line.bind((self.address, 0))
            line.settimeout(wait_seconds)
            for _try in range(tries):
                line.sendto(datagram, ("::1" if ":" in self.address else "127.0.0.1", port))
                with suppress(TimeoutError):
                    reply = request.CreateReply(packet=line.recv(4096))
                    if request.VerifyReply(reply):
                        return reply
        return None

    def _listen(self):
        while True:
            datagram, sender = self._socket.recvfrom(4096)
            if not datagram:
                return
            request = packet.CoAPacket(
                secret=self.secret.encode(), dict=DICTIONARY, packet=datagram
            )
            if request.VerifyCoARequest() and request.verify_message_authenticator():
                assert request.code == packet.DisconnectRequest
                self.requests.append(request)
                self._answer(request, sender)

    def _answer(self, request, sender):
        if self.loses:
            self.loses -= 1
            return
        reply, connection = request.CreateReply(), self._named_by(request)
        if self.refuses:
            self.refuses -= 1
            reply.code, reply["Error-Cause"] = packet.DisconnectNAK, ADMINISTRATIVELY_PROHIBITED
        elif connection is None:
            reply.code, reply["Error-Cause"] = packet.DisconnectNAK, SESSION_CONTEXT_NOT_FOUND
        else:
            del self.connections[connection.id]
        with suppress(OSError):
            self._socket.sendto(reply.ReplyPacket(), sender)
        if reply.code == packet.DisconnectACK and self.server:
            self.report(connection, "Stop", **{"Acct-Terminate-Cause": "Admin-Reset"})

    def _named_by(self, request):
        """A session is found only if all three of its names are given, exactly."""
        connection = self.connections.get(request.get("Acct-Session-Id", [""])[0])
        names = ("User-Name", "Framed-IP-Address")
        if connection and all(request.get(n) == [connection.attributes[n]] for n in names):
            return connection
        return None


def chap(request, _username, password, challenge=None):
    """With no challenge of its own, the request's authenticator is the challenge."""
    response = hashlib.md5(b"\7" + password.encode() + (challenge or request.authenticator))
    own = {"CHAP-Challenge": challenge} if challenge else {}
    return {"CHAP-Password": b"\7" + response.digest(), **own}


def mschapv2(_request, username, password):
    """Answer a challenge as RFC 2759 says."""
    ours, theirs = os.urandom(16), os.urandom(16)
    challenge = hashlib.sha1(ours + theirs + username.encode()).digest()[:8]
    # OpenSSL 3 hides MD4, so FreeRADIUS's own tool makes the NT hash.
    hashes = subprocess.run(["smbencrypt", password], capture_output=True, text=True, check=True)
    keys = bytes.fromhex(hashes.stdout.split()[-1]).ljust(21, b"\0")
    answer = b"".join(des(keys[at : at + 7], challenge) for at in (0, 7, 14))
    return {"MS-CHAP-Challenge": theirs, "MS-CHAP2-Response": b"\1\0" + ours + bytes(8) + answer}


def des(key, block):
    bits = int.from_bytes(key)
    spread = bytes((bits >> shift & 0x7F) << 1 for shift in range(49, -1, -7))
    return Cipher(TripleDES(spread * 3), modes.ECB()).encryptor().update(block)


PROOFS = {
    "pap": lambda request, _username, password: {"User-Password": request.PwCrypt(password)},
    "chap": lambda *arguments: chap(*arguments, challenge=os.urandom(16)),
    "chap without a challenge": chap,
    "mschapv2": mschapv2,
    "none": lambda *_arguments: {},
}
