"""Who is asking. Every service takes an actor."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from core.once import Intent, fingerprint
from core.refusals import Forbidden, Unavailable
from tenants.models import Channel, Manager, Tenant
from tenants.roles import ALLOWED, READING, Action, Role


@dataclass(frozen=True, slots=True)
class Actor:
    """A manager, or the system (a renewal, a command), which has an owner's rights."""

    tenant: Tenant
    manager: Manager | None
    channel: Channel

    @classmethod
    def system(cls, tenant: Tenant) -> "Actor":
        return cls(tenant, None, Channel.SYSTEM)

    @classmethod
    def of(cls, manager: Manager, channel: Channel = Channel.API) -> "Actor":
        return cls(manager.tenant, manager, channel)

    @property
    def manager_id(self) -> int | None:
        return self.manager.id if self.manager else None

    @property
    def role(self) -> str:
        return self.manager.role if self.manager else Role.OWNER

    @property
    def is_reseller(self) -> bool:
        return self.role == Role.RESELLER

    @property
    def sees_everything(self) -> bool:
        return self.may(Action.AUDIT)

    def may(self, action: Action) -> bool:
        return action in ALLOWED[self.role]

    def require(self, action: Action) -> None:
        if not self.may(action):
            raise Forbidden(_("The %s role may not do this.") % self.role)
        if self.tenant.paused and action not in READING:
            raise Unavailable(
                _("This tenant was restored from a backup, and is paused until it is resumed."),
                "tenant_paused",
                seconds=60,
            )

    def intends(self, operation: str, key: str, note: str = "", /, **meaning: Any) -> Intent:
        """Name an intent. `meaning` is the subject and parameters, as plain JSON values."""
        digest = fingerprint(self.manager_id, operation, meaning)
        return Intent(self.tenant.id, self.manager_id, operation, key, digest, note)
