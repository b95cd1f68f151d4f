"""A real FreeRADIUS on loopback."""

import re
import socket
import subprocess
from base64 import b64decode
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from django.core.management import call_command

from faults.programs import find_program, free_port
from tests.support.node import eventually

# clients.conf gives this secret to 127.0.0.1. Routers that X-Radius knows are at 127.0.0.2 and up.
SECRET = "loopback-secret"
CLIENTS = f"client listed {{\nipaddr = 127.0.0.1\nsecret = {SECRET}\n}}\n"


@dataclass
class FreeRadius:
    port: int
    folder: Path
    process: subprocess.Popen | None = None

    @property
    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    @property
    def spooled(self):
        while True:
            with suppress(FileNotFoundError):  # its reader has just renamed a file
                files = list((self.folder / "spool").glob("detail*"))
                return "".join(file.read_text(errors="replace") for file in files)


def reveals(spooled, text):
    """Whether the spool's records hold this text, plainly or in base64, in any letter case."""
    encoded = re.findall(r'Tmp-String-[6-9] = "(.*)"', spooled)
    decoded = "".join(b64decode(value).decode("latin-1") for value in encoded)
    return text.upper() in (spooled + decoded).upper()


def free_port_pair():
    """Return a UDP port that is free, as is the next one. The kernel gives neither to a sender."""
    while True:
        port = free_port()
        with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=one.type) as two:
            try:
                one.bind(("127.0.0.1", port))
                two.bind(("127.0.0.1", port + 1))
            except OSError:
                continue
            return port


def configure(tenant, url, folder, clients=CLIENTS, listen="127.0.0.1"):
    """Install exactly what `radius_config` prints. FreeRADIUS is not started."""
    port, printed = free_port_pair(), StringIO()
    options = {"url": url, "listen": listen, "port": port, "spool": str(folder / "spool")}
    call_command("radius_config", tenant=tenant.slug, stdout=printed, **options)
    folder.mkdir(exist_ok=True)
    (folder / "xradius.conf").write_text(printed.getvalue())
    (folder / "clients.conf").write_text(clients)
    return FreeRadius(port, folder)


def serving(tenant, url, folder, clients=CLIENTS):
    return running(configure(tenant, url, folder, clients))


@contextmanager
def running(server):
    """It is killed at the end, and may be run again."""
    folder = server.folder
    with (folder / "log").open("w") as output:
        server.process = process = subprocess.Popen(
            [find_program("freeradius"), "-f", "-d", folder, "-n", "xradius"],
            stdout=output,
            stderr=output,
            env={"TZ": "Asia/Kathmandu"},  # Neither our zone nor the tenant's, and no proxy.
        )
    try:
        eventually(lambda: process.poll() is not None or "Ready to process" in server.log)
        assert process.poll() is None, server.log
        yield server
    finally:
        process.kill()
        process.wait()
        print("\n".join(line for line in server.log.splitlines() if "Opening" not in line)[-4000:])
