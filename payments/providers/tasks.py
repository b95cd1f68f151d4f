"""The worker's part: send checkouts, pull payments, book waiting callbacks, and tidy up."""

import logging
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta

from django.db import connection
from django.db.models import QuerySet

from core import clock
from core.db import write_transaction
from core.failures import log_failure
from core.halving import run_halving_on_failure
from core.jobs import ClaimLost, any_due, claim, claim_many
from core.tasks import periodic_task
from payments.providers import callbacks, held, pulling, sending, unpaid_orders
from payments.providers.booking import book_each
from payments.providers.models import Callback, CallbackStatus, Checkout, Provider
from tenants.models import Tenant

logger = logging.getLogger(__name__)

SENDERS = 12
SENDERS_FOR_ONE_PROVIDER = 4  # so that one which hangs leaves room for the others
BOOKED_CALLBACKS_KEPT_FOR = timedelta(days=30)
BOOKING_LEASE = timedelta(seconds=20)
CALLBACKS_AT_ONCE = 100
ROWS_AT_ONCE = 500

_senders = ThreadPoolExecutor(SENDERS, "checkouts")
_in_flight: dict[Future[None], int] = {}  # each checkout being sent, and its provider's id


@periodic_task(idle_seconds=0.2, may_have_work=any_due(Checkout))
def send_checkouts() -> bool:
    for finished in [future for future in _in_flight if future.done()]:
        del _in_flight[finished]
    if len(_in_flight) >= SENDERS:
        return False
    counts = Counter(_in_flight.values())
    busy = [provider for provider, count in counts.items() if count >= SENDERS_FOR_ONE_PROVIDER]
    checkout = claim(Checkout.unscoped.exclude(provider_id__in=busy), sending.LEASE)
    if checkout:
        _in_flight[_senders.submit(_send_or_expire, checkout)] = checkout.provider_id
    return checkout is not None


def _send_or_expire(checkout: Checkout) -> None:
    try:
        sending.send_or_expire(checkout)
    except ClaimLost:
        pass
    except Exception as error:  # it is tried again after its lease
        log_failure(logger, f"Checkout {checkout.id}", error)
    finally:
        connection.close()


@periodic_task(idle_seconds=1, may_have_work=any_due(Provider))
def pull_payments() -> bool:
    if provider := claim(Provider.unscoped.all(), pulling.PULL_EVERY):
        pulling.pull(provider)
    return provider is not None


@periodic_task(idle_seconds=1, may_have_work=any_due(Callback))
def book_callbacks() -> bool:
    claimed = claim_many(Callback.unscoped.all(), BOOKING_LEASE, CALLBACKS_AT_ONCE)
    providers = Provider.unscoped.select_related("tenant")
    for provider in providers.filter(id__in={callback.provider_id for callback in claimed}):
        theirs = [callback for callback in claimed if callback.provider_id == provider.id]
        for callback in theirs:
            callback.provider = provider
        run_halving_on_failure(
            lambda some: len(book_each(some)), theirs, "Callback %s could not be booked"
        )
    return bool(claimed)


@periodic_task(idle_seconds=5)
def store_held_callbacks() -> bool:
    found_any = False
    for request in held.release(CALLBACKS_AT_ONCE):
        callbacks.store_held_request(request)
        found_any = True
    return found_any


@periodic_task(idle_seconds=3600)
def prune_callbacks() -> bool:
    """A booked callback has become a payment. One that was not booked is kept for good."""
    before = clock.now() - BOOKED_CALLBACKS_KEPT_FOR
    old = Callback.unscoped.filter(
        status=CallbackStatus.DONE, created_at__lt=before, tenant__paused=False
    )
    if ids := list(old.values_list("id", flat=True)[:ROWS_AT_ONCE]):
        with write_transaction():
            Callback.unscoped.filter(id__in=ids).delete()
    return bool(ids)


@periodic_task(idle_seconds=600)
def prune_unpaid_orders() -> bool:
    """It is called until none is left, so it keeps up with any number of visitors."""
    return bool(sum(map(unpaid_orders.delete_abandoned_orders, _tenants_with_providers())))


@periodic_task(idle_seconds=60)
def prune_unpaid_walk_ins() -> bool:
    """A few at a time, since each deletion makes the database search the sessions and payments."""
    for tenant in _tenants_with_providers():
        unpaid_orders.delete_abandoned_orders_with_walk_ins(tenant)
    return False


def _tenants_with_providers() -> QuerySet[Tenant]:
    return Tenant.objects.filter(paused=False, id__in=Provider.unscoped.values("tenant_id"))
