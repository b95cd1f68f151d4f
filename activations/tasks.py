"""The worker's part: renewals, changes of plan that were booked, and outages.

A renewal is not leased. It is one transaction under the wallets' locks, which any worker may try.
"""

import logging
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sized
from contextlib import suppress
from datetime import datetime, timedelta

from django.db.models import QuerySet

from activations.models import Outage, Subscription
from activations.outages import extend_next
from activations.queries import LEAD, due_renewals
from activations.renewals import renew, take_over
from core import clock
from core.deadlines import lock_wait
from core.failures import is_lock_failure, would_fail_any_work
from core.jobs import ClaimLost, any_due, claim
from core.tasks import periodic_task
from tenants.models import AuditEntry, Tenant
from wallets.models import Account, Line

logger = logging.getLogger(__name__)

CANDIDATES = 1000
AT_ONCE = 100
LOCK_WAIT_MS = 500  # a wallet that is locked for longer is left for the next round
RECENT = timedelta(seconds=15)
OUTAGE_LEASE = timedelta(seconds=15)
# The subjects of the audit entries that can make a renewal due: a price, the switch, a resume.
SETTINGS = ("plan", "subscriber", "tenant")


@periodic_task(idle_seconds=60)
def renew_subscriptions() -> bool:
    """Look at every subscription. That is slow where many have lapsed."""
    return _renew_some(due_renewals())


@periodic_task(idle_seconds=1)
def renew_promptly() -> bool:
    """Look where something has just happened: an expiry is near, or money came in.

    Just after a change of settings, or a great many credits, look at every subscription.
    """
    since = clock.now() - RECENT
    funded = _funded_since(since)
    if len(funded) == CANDIDATES or _settings_changed_since(since):
        return renew_subscriptions()
    due = due_renewals()
    renewed_ending = _renew_some(due.filter(expires_at__range=(since, clock.now() + LEAD)))
    return _renew_some(due.filter(subscriber_id__in=funded)) or renewed_ending


def _funded_since(since: datetime) -> list[int]:
    lines = Line.unscoped.filter(
        tenant__in=Tenant.objects.all(), created_at__gte=since, destination_account=Account.USER
    )
    return list(lines.values_list("destination__subscriber_id", flat=True)[:CANDIDATES])


def _settings_changed_since(since: datetime) -> bool:
    latest = AuditEntry.unscoped.order_by("-id").values_list("subject_type", "created_at")[:20]
    return any(subject in SETTINGS and at >= since for subject, at in latest)


def _renew_some(due: QuerySet[Subscription]) -> bool:
    batches = _some_of(due.order_by("expires_at"))
    return sum(_in_halves(renew, *batch) for batch in batches) > 0


def _in_halves(
    work: Callable[[Tenant, list[int]], Sized], tenant: Tenant, subscriber_ids: list[int]
) -> int:
    """For how many it was done. A batch that fails is halved, so nobody holds up another."""
    try:
        with lock_wait(ms=LOCK_WAIT_MS):
            return len(work(tenant, subscriber_ids))
    except Exception as error:
        if would_fail_any_work(error):
            raise
        if len(subscriber_ids) > 1:
            halves = subscriber_ids[::2], subscriber_ids[1::2]
            return sum(_in_halves(work, tenant, half) for half in halves)
        if not is_lock_failure(error):
            logger.exception("Subscriber %d could not be renewed", *subscriber_ids)
        return 0


def _some_of(subscriptions: QuerySet[Subscription]) -> Iterator[tuple[Tenant, list[int]]]:
    """A few subscribers, by tenant.

    They are picked at random, so that several workers seldom pick the same.
    """
    found = list(subscriptions.values_list("tenant_id", "subscriber_id")[:CANDIDATES])
    by_tenant = defaultdict(list)
    for tenant_id, subscriber_id in random.sample(found, min(len(found), AT_ONCE)):
        by_tenant[tenant_id].append(subscriber_id)
    for tenant in Tenant.objects.filter(id__in=by_tenant):
        yield tenant, by_tenant[tenant.id]


@periodic_task(idle_seconds=1)
def change_plans() -> bool:
    due = Subscription.unscoped.filter(takeover_at__lte=clock.now(), tenant__paused=False)
    return sum(_in_halves(take_over, *batch) for batch in _some_of(due)) > 0


@periodic_task(idle_seconds=1, may_have_work=any_due(Outage))
def extend_for_outages() -> bool:
    outage = claim(Outage.unscoped.select_related("tenant"), OUTAGE_LEASE)
    if outage:
        with suppress(ClaimLost):
            extend_next(outage)
    return outage is not None
