"""Reads of payments, for the services, the API and the pages alike."""

from django.db.models import Count, F, Q, QuerySet, Sum

from core.text import match_key
from payments.models import Payment, Status
from tenants.actors import Actor
from tenants.phones import country_of
from tenants.search_terms import search_terms, terms_filter
from wallets.models import PAID_KINDS, Line


def unassigned(actor: Actor) -> QuerySet[Payment]:
    """The payments in suspense, if the actor may see those."""
    return Payment.visible_to(actor).filter(status=Status.UNASSIGNED)


def payment_search_filter(words: str, country: str) -> Q:
    """Those with this reference, or whose reference, account, payer or phone has each word."""
    if not words.strip():
        return Q()
    has_words = terms_filter(search_terms(words, country))
    key = match_key(words)
    return has_words | Q(search_text__contains=key) if key else has_words


def filter_payments(
    actor: Actor,
    *,
    status: str = "",
    method: str = "",
    subscriber_id: int | None = None,
    search: str = "",
) -> QuerySet[Payment]:
    payments = Payment.visible_to(actor).filter(
        payment_search_filter(search, country_of(actor.tenant))
    )
    if status:
        payments = payments.filter(status=status)
    if method:
        payments = payments.filter(method_key=match_key(method))
    return payments.filter(subscriber_id=subscriber_id) if subscriber_id else payments


def suspense_totals(actor: Actor) -> tuple[int, int]:
    """How many payments are unassigned, and what remains of them."""
    remaining = Sum(F("amount") - F("returned"), default=0)
    totals = unassigned(actor).aggregate(count=Count("id"), remaining=remaining)
    return totals["count"], int(totals["remaining"])


def conflicting_lines(payment: Payment) -> list[Line]:
    """The standing lines with a payment's reference and method, which say that it is booked.

    A line that holds a payment of another reference was only mistyped, and says nothing.
    """
    lines = Line.unscoped.filter(
        ~Line.undone(),
        Q(payment=None) | Q(payment__match_key=payment.match_key),
        tenant_id=payment.tenant_id,
        match_key=payment.match_key,
        kind__in=PAID_KINDS,
    )
    return [line for line in lines if match_key(line.method) == payment.method_key]
