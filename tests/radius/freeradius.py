"""A real FreeRADIUS, configured for a test's tenant."""

import re
from base64 import b64decode
from contextlib import contextmanager
from io import StringIO

from django.core.management import call_command

from faults.freeradius import FreeRadius, free_port_pair

# clients.conf gives this secret to 127.0.0.1. Routers that X-Radius knows are at 127.0.0.2 and up.
SECRET = "loopback-secret"
CLIENTS = f"client listed {{\nipaddr = 127.0.0.1\nsecret = {SECRET}\n}}\n"


def reveals(spooled, text):
    """Whether the spool's records hold this text, plainly or in base64, in any letter case."""
    encoded = re.findall(r'Tmp-String-[6-9] = "(.*)"', spooled)
    decoded = "".join(b64decode(value).decode("latin-1") for value in encoded)
    return text.upper() in (spooled + decoded).upper()


def configure(tenant, url, folder, clients=CLIENTS, listen="127.0.0.1"):
    """Install exactly what `radius_config` prints. FreeRADIUS is not started."""
    server, printed = FreeRadius(free_port_pair(), folder), StringIO()
    options = {"url": url, "listen": listen, "port": server.port, "spool": str(server.spool)}
    call_command("radius_config", tenant=tenant.slug, stdout=printed, **options)
    server.install(printed.getvalue(), clients)
    return server


def serving(tenant, url, folder, clients=CLIENTS):
    return running(configure(tenant, url, folder, clients))


@contextmanager
def running(server):
    """The end of its log is shown if the test fails."""
    try:
        with server.running():
            yield server
    finally:
        print("\n".join(line for line in server.log.splitlines() if "Opening" not in line)[-4000:])
