"""Finds money that a provider or a statement reported, and that is not booked yet."""

import json
from collections.abc import Iterator

from django.db.models import Q

from core.text import match_key
from payments.providers.models import Callback
from payments.providers.queries import callbacks_to_review
from payments.statements.models import ReviewStatus, StatementRow
from tenants.actors import Actor
from tenants.phones import country_of
from tenants.roles import Action
from tenants.search_terms import fits_terms, search_terms

# A reference is looked for among all that wait, and any other word among the latest.
LATEST_CALLBACKS = 200
LATEST_ROWS = 1000
MIN_LENGTH = 3


def waiting_callbacks(actor: Actor, typed: str, most: int) -> list[Callback]:
    if not _may_look_for(actor, typed):
        return []
    terms = search_terms(typed, country_of(actor.tenant))
    waiting = callbacks_to_review(Actor.system(actor.tenant)).order_by("-id")
    # The body is read here since it is sealed, and one that was not understood has no reference.
    ids = [
        callback.id
        for callback in waiting.only("body")[:LATEST_CALLBACKS]
        if fits_terms(terms, _values_of(callback.body))
    ]
    found = waiting.filter(Q(id__in=ids[:most]) | Q(reference__iexact=typed.strip()))
    return list(found.select_related("provider").defer("body")[:most])


def waiting_statement_rows(actor: Actor, typed: str, most: int) -> list[StatementRow]:
    if not _may_look_for(actor, typed):
        return []
    terms = search_terms(typed, country_of(actor.tenant))
    waiting = StatementRow.of(actor.tenant).filter(status=ReviewStatus.WAITING).order_by("-id")
    texts = waiting.values_list("id", "reference", "account", "phone", "payer_name", "description")
    ids = [row[0] for row in texts[:LATEST_ROWS] if fits_terms(terms, " ".join(row[1:]))]
    return list(waiting.filter(Q(id__in=ids[:most]) | Q(match_key=match_key(typed)))[:most])


def _may_look_for(actor: Actor, typed: str) -> bool:
    """A cashier lists neither kind, but is the one whom a payer asks about their money."""
    is_allowed = actor.may(Action.ASSIGN_PAYMENTS) or actor.may(Action.AUDIT)
    return is_allowed and len(match_key(typed)) >= MIN_LENGTH


def _values_of(body: str) -> str:
    """What a body says, without the names of its fields."""
    try:
        return " ".join(_leaves(json.loads(body)))
    except (ValueError, RecursionError):
        return body


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _leaves(inner)
    elif value is not None:
        yield str(value)
