"""Notes when FreeRADIUS calls with a configuration that must be printed again."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from core import clock
from core.db import write_unless_busy
from radius.models import OutdatedConfiguration, is_due_for_noting
from radius.packets import Origin, RefreshRequest
from tenants.models import Tenant

SHOWN_FOR = timedelta(days=1)  # so that a server that was switched off is forgotten
LATE_CALLS = timedelta(seconds=10)  # a stopped server's last calls may be answered this much later


def note_if_outdated(tenant: Tenant, calls: Iterable[Origin | RefreshRequest]) -> None:
    """A current configuration's calls cost no query."""
    if not any(call.has_outdated_configuration for call in calls):
        return
    if is_due_for_noting(outdated_configuration_heard_at(tenant)):
        write_unless_busy(lambda: _note_heard_now(tenant))


def _note_heard_now(tenant: Tenant) -> None:
    noted, now = OutdatedConfiguration.of(tenant), clock.now()
    if not noted.update(last_heard_at=now):
        first = OutdatedConfiguration(tenant=tenant, last_heard_at=now)
        noted.bulk_create([first], ignore_conflicts=True)


def forget_if_replaced(tenant: Tenant, request: RefreshRequest) -> None:
    """Forget an outdated configuration that has not called since this current one started.

    One that has called since is a second server's.
    """
    if request.has_outdated_configuration:
        return
    started_at = clock.now() - request.running_for
    replaced = OutdatedConfiguration.of(tenant).filter(last_heard_at__lt=started_at + LATE_CALLS)
    if replaced.exists():
        write_unless_busy(replaced.delete)


def outdated_configuration_heard_at(tenant: Tenant) -> datetime | None:
    lately = OutdatedConfiguration.of(tenant).filter(last_heard_at__gt=clock.now() - SHOWN_FOR)
    return lately.values_list("last_heard_at", flat=True).first()
