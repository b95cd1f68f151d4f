"""The one answer to how a router is doing. Its page, the list, Home and the API all show it."""

from datetime import datetime, timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _

from core import clock
from radius.models import Router
from radius.queries import ROUTER_SILENT_AFTER, silent_routers
from tenants.models import Tenant

# A router's packets count as dropped once they have arrived this long after the last readable one.
UNREADABLE_AFTER = timedelta(minutes=2)


class RouterStatus(models.TextChoices):
    WORKING = "working", _("Working")
    IDLE = "idle", _("Nobody online")
    UNCONFIRMED = "unconfirmed", _("Not confirmed")
    NEVER_HEARD = "never_heard", _("Never heard")
    UNREADABLE = "unreadable", _("Packets dropped")
    SILENT = "silent", _("Silent")
    DISCONNECTS_FAIL = "disconnects_fail", _("Disconnects fail")
    DISABLED = "disabled", _("Disabled")


class RouterStatuses:
    """The status of any of a tenant's routers, for one query in all."""

    def __init__(self, tenant: Tenant) -> None:
        self._now = clock.now()
        self._silent_ids = set(silent_routers(tenant).values_list("id", flat=True))

    def of(self, router: Router) -> RouterStatus:
        read_at, looked_up_at = last_packet_at(router), router.last_looked_up_at
        if not router.enabled:
            return RouterStatus.DISABLED
        if looked_up_at and (read_at is None or looked_up_at > read_at + UNREADABLE_AFTER):
            return RouterStatus.UNREADABLE
        if read_at is None:
            return RouterStatus.NEVER_HEARD
        if router.id in self._silent_ids:
            return RouterStatus.SILENT
        if router.disconnect_port and (router.disconnect_problem or router.is_address_shared):
            return RouterStatus.DISCONNECTS_FAIL
        if not (router.last_login_at and router.last_accounting_at):
            return RouterStatus.UNCONFIRMED
        since = self._now - ROUTER_SILENT_AFTER
        if read_at <= since:
            return RouterStatus.IDLE
        is_unanswered = router.disconnect_port and not router.is_reachable(self._now)
        if router.last_accounting_at <= since or is_unanswered:
            return RouterStatus.UNCONFIRMED
        return RouterStatus.WORKING


def last_packet_at(router: Router) -> datetime | None:
    """When FreeRADIUS last passed on a packet of the router's."""
    return max(filter(None, [router.last_heard_at, router.last_login_at]), default=None)
