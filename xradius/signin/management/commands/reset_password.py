import secrets
from argparse import ArgumentParser
from typing import Any

from core.errors import NotAllowedNow, NotFound
from core.text import fold
from tenants.management.base import ReportCommand
from tenants.models import Manager
from tenants.services import ADMIN_UI_ROLES
from xradius.signin import totp
from xradius.signin.services import set_password, unlock


class Command(ReportCommand):
    help = "Give a manager a new password, print it once, and lift their lock-out."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("username")
        parser.add_argument("--tenant", required=True, help="the tenant's slug")
        parser.add_argument(
            "--remove-totp", action="store_true", help="also turn off their two-step sign-in"
        )

    def handle(self, *, username: str, tenant: str, remove_totp: bool, **options: Any) -> None:
        actor = self.system_actor(tenant)
        manager = Manager.of(actor.tenant).filter(username_key=fold(username)).first()
        if manager is None:
            raise NotFound(f"The tenant {actor.tenant.slug} has no manager called {username}.")
        if manager.role not in ADMIN_UI_ROLES:
            raise NotAllowedNow(f"The {manager.role} role does not sign in: it uses a token.")
        if not manager.enabled:
            raise NotAllowedNow(f"{username} is disabled. An owner must enable them first.")
        password = secrets.token_hex(12)
        set_password(actor, manager, password)
        unlock(actor, manager)
        if remove_totp:
            totp.unenrol(actor, manager)
        result = {
            "tenant": actor.tenant.slug,
            "username": manager.username,
            "password": password,
            "totp": totp.is_enrolled(manager),
        }
        title = "The password is shown only now"
        self.report(options, result, lambda: self.table(title, ["", "Manager"], result.items()))
