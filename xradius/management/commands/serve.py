import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from core.errors import Invalid
from core.observe import counting_intents
from tenants.management import base
from tenants.models import Tenant
from wallets.onboarding import NewTenant, create_tenant
from xradius.server import check_port_is_free, serve
from xradius.settings.environment import DATA_DIR
from xradius.startup import migrated, upgrade_in_a_child

FIRST_TENANT = "main"
MAX_DEFAULT_PROCESSES = 4
SET_BY_SYSTEMD = {"JOURNAL_STREAM", "INVOCATION_ID"}
SECRETS_FILE = DATA_DIR / "first-sign-in.txt"

WELCOME = """
Made the tenant "{tenant}" ({currency}, {timezone}). Its owner's secrets are shown only now:

  username: {username}
  password: {password}
  token: {token}

Sign in at {public_url}/admin/, or make a subscriber and send one deposit twice.
A first deposit fixes the currency as {currency}. To start afresh after a trial, stop the server and
delete {database}.

curl {url}/api/v1/users {headers} -d '{{"username": "amina"}}'
curl {url}/api/v1/users/1/deposit {headers} -d '{{"request_id": "first", "amount": "250.00"}}'
curl {url}/api/v1/users/1/deposit {headers} -d '{{"request_id": "first", "amount": "250.00"}}'
"""


class Command(base.Command):
    help = "Migrate, then run the web server and the background worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--workers",
            type=int,
            default=min(os.cpu_count() or 1, MAX_DEFAULT_PROCESSES),
            help="how many web processes",
        )
        parser.add_argument("--currency", help="of the tenant made on a first run")
        parser.add_argument("--timezone", help="of the tenant made on a first run")

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        if workers < 1:
            raise Invalid("--workers must be at least 1.")
        check_port_is_free(host, port)
        reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://[{reachable}]:{port}" if ":" in host else f"http://{reachable}:{port}"
        upgrade_in_a_child()
        with migrated():
            if not Tenant.objects.exists():
                currency, timezone = options["currency"], options["timezone"]
                first = create_tenant(
                    slug=FIRST_TENANT,
                    currency=currency or "USD",
                    timezone=timezone or "UTC",
                    needs_setup=not (currency or timezone),
                )
                self.welcome(first, url)
        self.stdout.write(f"Serving {url}, with its data in {DATA_DIR}. Ctrl-C stops it.")
        self.stdout.flush()
        with counting_intents():
            serve(host, port, workers)

    def welcome(self, new: NewTenant, url: str) -> None:
        text = WELCOME.format(
            tenant=new.tenant.slug,
            currency=new.tenant.currency_code,
            timezone=new.tenant.timezone,
            username=new.owner.username,
            password=new.password,
            token=new.token,
            database=DATA_DIR if connection.vendor == "sqlite" else "its database",
            url=url,
            public_url=settings.PUBLIC_URL or url,
            headers=f"-H 'Authorization: Bearer {new.token}' -H 'Content-Type: application/json'",
        )
        if self.stdout.isatty() or not SET_BY_SYSTEMD & os.environ.keys():
            self.stdout.write(f"{text}\n")
            return
        # Here the output goes to the journal, which is kept, shipped elsewhere and read by others.
        SECRETS_FILE.write_text(text)
        self.stdout.write(
            f'Made the tenant "{new.tenant.slug}". How its owner signs in is in {SECRETS_FILE}. '
            "Read that file, then delete it."
        )
