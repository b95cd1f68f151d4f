from argparse import ArgumentParser
from typing import Any

from radius.configuration import freeradius_configuration, is_allowed_host
from tenants.management import base


class Command(base.Command):
    help = "Print a whole FreeRADIUS configuration for a tenant, with a new token in it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", required=True, help="the tenant's slug")
        parser.add_argument(
            "--url", default="http://127.0.0.1:8000", help="where FreeRADIUS reaches X-Radius"
        )
        parser.add_argument("--listen", default="0.0.0.0", help="where routers reach FreeRADIUS")
        parser.add_argument("--port", type=int, default=1812, help="accounting takes the next")
        parser.add_argument("--spool", help="a folder for accounting while X-Radius is down")
        parser.add_argument(
            "--allow-http", action="store_true", help="for another host, inside a private tunnel"
        )

    def handle(self, *, tenant: str, spool: str | None, **options: Any) -> None:
        actor = self.system_actor(tenant)
        configuration = freeradius_configuration(
            actor,
            spool=spool or f"/var/log/freeradius/xradius-{actor.tenant.slug}",
            **{name: options[name] for name in ("url", "listen", "port", "allow_http")},
        )
        self.stdout.write(configuration)
        if not is_allowed_host(options["url"]):
            self.stderr.write(
                f"The host of {options['url']} is not in ALLOWED_HOSTS here. "
                "Every login fails unless the node that answers there allows it."
            )
