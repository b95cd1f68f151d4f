"""Stores providers' callbacks, and the payments that we pull from their lists.

Each is stored before it is read, so a failure in booking it loses nothing.
"""

import logging
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from hashlib import sha256
from ipaddress import ip_address, ip_network
from typing import Any

from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core import clock
from core.db import write_transaction
from core.deadlines import database_deadline
from core.errors import Forbidden, Invalid, NotFound
from core.failures import log_failure
from core.rows import insert_new, new_row, update_rows
from core.shared_commits import run_unshared, share
from core.sql import compiled
from payments.providers import held, status
from payments.providers.backends import backend_of
from payments.providers.backends.base import ForAnotherAccount, NotGenuine, WrongSettings
from payments.providers.booking import book_each
from payments.providers.held import CallbackRequest
from payments.providers.models import Callback, CallbackStatus, Provider

logger = logging.getLogger(__name__)

STORING_SECONDS = 4  # less than a node that is told to stop gives its requests
BOOKING_SECONDS = 3
FIRST_RETRY = timedelta(seconds=10)  # if the request that stored a callback does not book it


def take_request(request: CallbackRequest) -> Provider:
    """`receive`, for a request to a callback URL. If the database is away, it is held in a file."""
    try:
        with database_deadline(seconds=STORING_SECONDS):
            provider = provider_at(request.secret, request.tenant_slug)
            receive(provider, request.body, request.headers, request.address, request.checkout_code)
    except (OperationalError, InterfaceError):
        held.hold(request)
        raise
    return provider


def store_held_request(request: CallbackRequest) -> None:
    """Store it for the worker to book, if it is genuine.

    One whose signature has grown old is dropped, since a provider that signs also sends again.
    """
    with suppress(NotFound, NotGenuine):
        provider = provider_at(request.secret, request.tenant_slug)
        _check_genuine(provider, request.body, request.headers, request.address)
        callback = _new(provider, request.body, checkout_code=request.checkout_code)
        callback.due_at = clock.now()
        _store_each([callback])


def provider_at(secret: str, tenant_slug: str | None) -> Provider:
    """The provider whose callback URL holds `secret`, on any host but another tenant's."""
    provider = share(_providers_with_secrets, secret)
    if provider is None or tenant_slug not in (None, provider.tenant.slug):
        raise Provider.not_found()
    return provider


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
        _check_genuine(provider, body, headers, address)
    except NotGenuine as error:
        run_unshared(partial(status.record_problem, provider, status.CALLBACKS, str(error)))
        raise Invalid(str(error), "not_genuine") from None
    new = _new(provider, body, checkout_code=checkout_code)
    callback = share(_store_each, new, group=provider.id, subject="storing")
    if callback.status == CallbackStatus.DISMISSED:
        return
    problem = None
    try:
        with database_deadline(seconds=BOOKING_SECONDS):
            if callback.status != CallbackStatus.DONE:
                problem = share(book_each, callback, group=provider.id).problem
            _record_status(provider, callback, problem)
    except (OperationalError, InterfaceError) as error:
        log_failure(logger, f"The booking of callback {callback.id}", error)
    if isinstance(problem, ForAnotherAccount):
        raise Forbidden(str(problem), "wrong_account")


def _record_status(provider: Provider, callback: Callback, problem: Exception | None) -> None:
    """A prompt's result goes to the URL in that prompt, so it proves no registration."""
    if isinstance(problem, WrongSettings):
        run_unshared(partial(status.record_problem, provider, status.CALLBACKS, str(problem)))
    elif not (problem or callback.checkout_code or status.is_working(provider, status.CALLBACKS)):
        share(_record_working, provider, group=provider.id)


def _record_working(copies: Sequence[Provider]) -> list[bool]:
    status.record_working(copies[-1], status.CALLBACKS)
    return [True] * len(copies)


def _store_each(callbacks: Sequence[Callback]) -> list[Callback]:
    """Store one provider's callbacks. One that it has sent before comes back as it stands."""
    provider = callbacks[0].provider
    provider.last_heard_at = clock.now()
    with write_transaction():
        # This locks the provider's row, so two requests cannot both find a callback new.
        update_rows([provider], "last_heard_at")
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


def store_pulled(provider: Provider, bodies: Sequence[str]) -> None:
    """Queue for the worker what we fetched ourselves, unless it was fetched before."""
    found = [_new(provider, body, pulled=True) for body in bodies]
    with write_transaction():
        Callback.unscoped.bulk_create(found, batch_size=500, ignore_conflicts=True)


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


def _check_genuine(provider: Provider, body: str, headers: Mapping[str, str], address: str) -> None:
    networks = [ip_network(allowed, strict=False) for allowed in provider.allowed_addresses]
    try:
        is_allowed = not networks or any(ip_address(address) in network for network in networks)
    except ValueError:
        is_allowed = False
    if not is_allowed:
        message = _("A callback was refused: %(address)s is not among the allowed addresses.")
        raise NotGenuine(message % {"address": address})
    backend_of(provider).verify(body, headers)
