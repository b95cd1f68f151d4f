"""The two ways that a provider's word reaches us: it calls back, or we pull its list.

Either way it is stored before it is read, so whatever goes wrong next loses nothing.
"""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import timedelta
from functools import partial
from hashlib import sha256
from ipaddress import ip_address, ip_network
from time import monotonic
from typing import Any, TypeVar

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core import clock
from core.db import write_transaction
from core.deadlines import database_deadline
from core.errors import Forbidden, Invalid
from core.failures import log_failure
from core.jobs import holding_claim
from core.rows import insert_new, new_row, update_rows
from core.shared_commits import is_sharing, run_unshared, share
from core.sql import compiled
from payments.providers.backends import backend_of
from payments.providers.backends.base import ForAnotherAccount, NotGenuine, ProviderError
from payments.providers.booking import book_each
from payments.providers.models import Callback, CallbackStatus, Provider

logger = logging.getLogger(__name__)

C = TypeVar("C")
R = TypeVar("R")

STORING_SECONDS = 600
BOOKING_SECONDS = 3
FIRST_RETRY = timedelta(seconds=10)  # if the request that stored a callback does not book it
PULL_EVERY = timedelta(minutes=5)
PULL_OVERLAP = timedelta(hours=3)  # a payment may be listed some time after it was made
PULL_REACH = timedelta(hours=48)


def provider_with_secret(secret: str) -> Provider | None:
    """The provider whose callback URL holds `secret`."""
    return _share_patiently(_providers_with_secrets, secret)


def _providers_with_secrets(secrets: Sequence[str]) -> list[Provider | None]:
    seal = Provider._meta.get_field("callback_secret").get_prep_value
    found = {row.callback_secret: row for row in _by_secret({seal(each) for each in set(secrets)})}
    return [found.get(secret) for secret in secrets]


@compiled
def _by_secret(sealed: Collection[Any]) -> QuerySet[Provider]:
    return Provider.unscoped.filter(callback_secret__in=sealed).select_related("tenant")


def receive(
    provider: Provider, body: str, headers: Mapping[str, str], address: str, checkout_code: str = ""
) -> None:
    """Store and book a callback. Once this returns, the provider may be told that we have it.

    If the database keeps its booking waiting, it is left for the worker to book.
    """
    try:
        _check_address(provider, address)
        backend_of(provider).verify(body, headers)
    except NotGenuine as error:
        run_unshared(partial(_note_refusal, provider, str(error)))
        raise Invalid(str(error), "not_genuine") from None
    new = _new(provider, body, checkout_code=checkout_code)
    callback = _share_patiently(_store_each, new, group=provider.id)
    if callback.status in (CallbackStatus.DONE, CallbackStatus.DISMISSED):
        return
    try:
        with database_deadline(seconds=BOOKING_SECONDS):
            problem = share(book_each, callback, group=provider.id).problem
    except (OperationalError, InterfaceError) as error:
        log_failure(logger, f"The booking of callback {callback.id}", error)
        return
    if isinstance(problem, ForAnotherAccount):
        raise Forbidden(str(problem), "wrong_account")


def _share_patiently(run_batch: Callable[[Sequence[C]], list[R]], call: C, group: int = 0) -> R:
    """`share`, tried again while the database is away, even after the caller has had its 503.

    M-Pesa would never send the callback again. Only a sharing thread can afford the wait.
    """
    give_up_at = monotonic() + STORING_SECONDS
    while True:
        try:
            with database_deadline(seconds=settings.DATABASE_WAIT_SECONDS):
                return share(run_batch, call, group=group, subject="storing")
        except (OperationalError, InterfaceError):
            if not is_sharing() or monotonic() > give_up_at:
                raise


def _store_each(callbacks: Sequence[Callback]) -> list[Callback]:
    """Store one provider's callbacks. One that it has sent before comes back as it stands."""
    provider = callbacks[0].provider
    provider.last_heard_at, provider.callback_problem = clock.now(), ""
    with write_transaction():
        # This locks the provider's row, so two requests cannot both find a callback new.
        update_rows([provider], "last_heard_at", "callback_problem")
        digests = {callback.digest for callback in callbacks}
        stored = {row.digest: row for row in _with_digests(provider.id, digests)}
        new = {each.digest: each for each in callbacks if each.digest not in stored}
        insert_new(list(new.values()))
    for callback in stored.values():
        callback.provider = provider
    stored |= new
    return [stored[callback.digest] for callback in callbacks]


@compiled
def _with_digests(provider_id: int, digests: Collection[str]) -> QuerySet[Callback]:
    return Callback.unscoped.filter(provider_id=provider_id, digest__in=digests)


def _note_refusal(provider: Provider, problem: str) -> None:
    with write_transaction():
        _row(provider).update(callback_problem=problem)


def pull(provider: Provider) -> None:
    """Fetch a claimed provider's latest payments, and queue those that no earlier pull saw."""
    now = clock.now()
    since = max(min(provider.pulled_until or now, now) - PULL_OVERLAP, now - PULL_REACH)
    try:
        for rows in backend_of(provider).pull(since, now):
            found = [_new(provider, row, pulled=True) for row in rows]
            with write_transaction():
                Callback.unscoped.bulk_create(found, batch_size=500, ignore_conflicts=True)
        result = {"pulled_until": now, "pull_problem": ""}
    except ProviderError as error:
        result = {"pull_problem": str(error)}
    with holding_claim(provider, due_at=now + PULL_EVERY):
        _row(provider).update(**result)


def _new(
    provider: Provider, body: str, *, checkout_code: str = "", pulled: bool = False
) -> Callback:
    return new_row(
        Callback,
        tenant_id=provider.tenant_id,
        provider=provider,
        body=body,
        digest=sha256(f"{checkout_code} {body}".encode()).hexdigest(),
        checkout_code=checkout_code,
        pulled=pulled,
        due_at=clock.now() if pulled else clock.now() + FIRST_RETRY,
    )


def _check_address(provider: Provider, address: str) -> None:
    networks = [ip_network(allowed, strict=False) for allowed in provider.allowed_addresses]
    try:
        is_allowed = not networks or any(ip_address(address) in network for network in networks)
    except ValueError:
        is_allowed = False
    if not is_allowed:
        message = _("A callback was refused: %(address)s is not among the allowed addresses.")
        raise NotGenuine(message % {"address": address})


def _row(provider: Provider) -> QuerySet[Provider]:
    return Provider.unscoped.filter(id=provider.id)
