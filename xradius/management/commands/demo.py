import secrets
from argparse import ArgumentParser
from base64 import b32encode
from pathlib import Path
from typing import Any

from django.db import connection
from django_otp.oath import totp

from core.db import write_transaction
from core.errors import NotAllowedNow
from demo import history
from demo.cast import SLUG
from demo.channels import receiving_sms
from demo.payer import running_stand_ins
from demo.trade import DAYS
from portal.hotspots import mikrotik_login_page
from tenants.actors import Actor
from tenants.management.base import ReportCommand
from tenants.models import Channel, Manager, Tenant
from tenants.roles import Role
from tenants.services import ADMIN_UI_ROLES, tenant_named
from tenants.tokens import issue_token
from xradius.server import check_port_is_free, serve
from xradius.settings.environment import DATA_DIR, env
from xradius.signin.totp import enrol
from xradius.startup import migrated

HOST = "127.0.0.1"
PASSWORD_FILE = DATA_DIR / "demo_password"  # which also marks the folder as a demo's


class Command(ReportCommand):
    help = "Serve a made-up ISP with 90 days of history, from a data folder of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--build-only", action="store_true", help="do not start the server")

    def handle(self, *, port: int, build_only: bool, **options: Any) -> None:
        if not build_only:
            check_port_is_free(HOST, port)
        password = _claim_folder()
        with migrated():
            if not Tenant.objects.exists():
                self.stderr.write(f"Making {DAYS} days of history...", style_func=str)
                with write_transaction():
                    history.build(password)
                    _turn_on_two_step("front-desk")
        sign_ins = _sign_ins(tenant_named(SLUG), password)
        rows = [list(sign_in.values()) for sign_in in sign_ins]
        title = f'Sign in at http://{HOST}:{port}/admin/, to the tenant "{SLUG}"'
        headers = ["Role", "Username", "Password", "API token"]
        result = {"tenant": SLUG, "sign_ins": sign_ins}
        self.report(options, result, lambda: self.table(title, headers, rows))
        if not build_only:
            self.serve_with_a_payer(port)

    def serve_with_a_payer(self, port: int) -> None:
        tenant, origin = tenant_named(SLUG), f"http://{HOST}:{port}"
        portal = f"{origin}/portal/{SLUG}/"
        login_page = mikrotik_login_page(f"{portal}hotspot/")
        with (
            running_stand_ins(tenant, origin, login_page) as payer_url,
            receiving_sms(tenant) as sms_url,
        ):
            self.stdout.write(f"The portal is at {portal}. Play a payer at {payer_url}/")
            self.stdout.write(f"The SMS that it sends are at {sms_url}/")
            self.stdout.write(f"Ctrl-C stops the demo. To start afresh, delete {DATA_DIR}.")
            self.stdout.flush()
            serve(HOST, port, processes=1)


def _claim_folder() -> str:
    """The demo's password. Refuses, before connecting, any database that might be a real one."""
    database = Path(connection.settings_dict["NAME"])
    if connection.vendor != "sqlite" or database.parent != DATA_DIR:
        raise NotAllowedNow("The demo does not use the database that DATABASE_URL names. Unset it.")
    if not PASSWORD_FILE.exists():
        if database.exists() or not env.str("XRADIUS_DATA_DIR", ""):
            raise NotAllowedNow(
                f"{DATA_DIR} is for real data, and was left as it is. Run `make demo`, or set "
                "XRADIUS_DATA_DIR to a new folder."
            )
        PASSWORD_FILE.write_text(secrets.token_hex(6))
    return PASSWORD_FILE.read_text().strip()


def _turn_on_two_step(username: str) -> None:
    """With a phone that nobody has, so that an owner can try letting this manager back in."""
    manager, seed = Manager.of(tenant_named(SLUG)).get(username=username), secrets.token_bytes(20)
    secret, code = b32encode(seed).decode(), f"{totp(seed):06d}"
    enrol(Actor.of(manager, Channel.UI), manager, secret=secret, code=code)


def _sign_ins(tenant: Tenant, password: str) -> list[dict[str, str]]:
    sign_ins = []
    for role in Role:
        if manager := Manager.of(tenant).filter(role=role, enabled=True).order_by("id").first():
            _token, secret = issue_token(Actor.system(tenant), manager_id=manager.id, name="demo")
            sign_ins.append(
                {
                    "role": role.value,
                    "username": manager.username,
                    "password": password if role in ADMIN_UI_ROLES else "",
                    "token": secret,
                }
            )
    return sign_ins
