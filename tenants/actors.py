"""Who is asking. Every service takes an actor."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from core.errors import Forbidden, Unavailable
from core.once import Intent, fingerprint
from tenants.models import Channel, Manager, Tenant, TenantOwned
from tenants.roles import ALLOWED_WHILE_PAUSED, GRANTS, Action, CallerKind, Role


@dataclass(frozen=True, slots=True)
class Actor:
    """One caller of one tenant. It may do what `tenants.roles.GRANTS` lists, and nothing else."""

    tenant: Tenant
    kind: str  # a CallerKind
    channel: Channel
    manager: Manager | None = None
    subscriber_id: int | None = None

    @classmethod
    def of(cls, manager: Manager, channel: Channel = Channel.API) -> "Actor":
        return cls(manager.tenant, CallerKind.MANAGER, channel, manager)

    @classmethod
    def of_subscriber(cls, subscriber: TenantOwned) -> "Actor":
        kind = CallerKind.SUBSCRIBER
        return cls(subscriber.tenant, kind, Channel.PORTAL, subscriber_id=subscriber.pk)

    @classmethod
    def of_provider(cls, tenant: Tenant) -> "Actor":
        return cls(tenant, CallerKind.PROVIDER, Channel.PROVIDER)

    @classmethod
    def system(cls, tenant: Tenant) -> "Actor":
        return cls(tenant, CallerKind.SYSTEM, Channel.SYSTEM)

    @property
    def manager_id(self) -> int | None:
        return self.manager.id if self.manager else None

    @property
    def role(self) -> str:
        """A manager's role or, for any other caller, their kind."""
        return self.manager.role if self.manager else self.kind

    @property
    def is_reseller(self) -> bool:
        return self.role == Role.RESELLER

    @property
    def sees_everything(self) -> bool:
        return self.may(Action.AUDIT)

    def may(self, action: Action) -> bool:
        return action in GRANTS.get(self.role, ())

    def sees_subscriber(self, subscriber_id: int, reseller_id: int | None) -> bool:
        """The rule of `Subscriber.visible_to`, for a subscriber who is already loaded."""
        if self.is_reseller:
            return reseller_id == self.manager_id
        return self.may(Action.SEE_ALL_SUBSCRIBERS) or subscriber_id == self.subscriber_id

    def require(self, action: Action) -> None:
        if not self.may(action):
            raise Forbidden(_("The %s role may not do this.") % self.role)
        if self.tenant.paused and action not in ALLOWED_WHILE_PAUSED:
            raise Unavailable(
                _("This tenant was restored from a backup, and is paused until it is resumed."),
                "tenant_paused",
                seconds=60,
            )

    def make_intent(self, operation: str, key: str, note: str = "", /, **meaning: Any) -> Intent:
        """Name an intent. `meaning` is the subject and parameters, as plain JSON values."""
        digest = fingerprint(self.manager_id, operation, meaning)
        return Intent(self.tenant.id, self.manager_id, operation, key, digest, note)
