"""Finds subscribers by what people know of them: part of a name, or a phone in any spelling."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Q, QuerySet

from core.text import fold
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.phones import country_of, normalise_phone, phone_key
from tenants.search_terms import search_terms, terms_filter
from wallets import above
from wallets.models import Subscriber

KEYS_AT_ONCE = 500


def search_subscribers(
    actor: Actor, typed: str = "", *, walk_in: bool | None = False
) -> QuerySet[Subscriber]:
    """Those whom `actor` sees and `typed` fits. `walk_in=None` asks for both kinds."""
    rows = Subscriber.visible_to(actor)
    if walk_in is not None:
        rows = rows.filter(walk_in=walk_in)
    return rows.filter(subscriber_search_filter(actor, typed)) if typed.strip() else rows


def subscriber_search_filter(actor: Actor, typed: str) -> Q:
    """Those whose username, name, phone or email holds each word, or whose phone `typed` is."""
    terms = search_terms(typed, country_of(actor.tenant))
    found = Q(username_key=fold(typed)) | terms_filter(terms)
    if ids := [subscriber.id for subscriber in subscribers_with_phone(actor.tenant, typed)]:
        found |= Q(id__in=ids)
    if by_address := above.radius.search_by_address_or_device(actor, typed.strip()):
        found |= by_address
    return found


def subscribers_with_phone(tenant: Tenant, text: str) -> list[Subscriber]:
    """Those whose phone is this very number, however each is spelled. Walk-ins are left out."""
    return subscribers_with_phones(tenant, [text])[text]


def subscribers_with_phones(tenant: Tenant, texts: Collection[str]) -> dict[str, list[Subscriber]]:
    """`subscribers_with_phone` for each of `texts`, in one query for every 500."""
    keys = sorted({phone_key(text) for text in texts} - {""})
    country = country_of(tenant) if keys else ""
    by_number: dict[str, list[Subscriber]] = defaultdict(list)
    for start in range(0, len(keys), KEYS_AT_ONCE):
        # The key narrows them down to a few, and the whole numbers are compared here.
        rows = Subscriber.of(tenant).filter(phone_key__in=keys[start : start + KEYS_AT_ONCE])
        for subscriber in rows.filter(walk_in=False).defer("password"):
            by_number[normalise_phone(subscriber.phone, country)].append(subscriber)
    return {text: by_number.get(normalise_phone(text, country), []) for text in texts}
