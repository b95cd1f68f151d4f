"""Finds what a form should ask about before it books a reference: the same money under another."""

from collections.abc import Iterator
from dataclasses import replace

from django.db.models import Q

from core.text import match_key
from payments.matching import NEARBY
from payments.models import Payment, Status
from tenants.actors import Actor
from tenants.roles import Action
from wallets.lookalikes import CLAIMS_MONEY, NOBODY, RETYPED_WITHIN, Claim, LinesByReference
from wallets.models import SHAPE, Account, Kind, Line, shape_of

MAX_CANDIDATES = 500  # the newest, of lines and of payments


def find_lookalikes(actor: Actor, claim: Claim) -> list[Claim]:
    """The bookings that `claim` may repeat, newest first. It only reads.

    There are none to ask about if booking it would be refused anyway.
    """
    tenant = actor.tenant
    booked = LinesByReference(tenant, [claim.key])
    if is_typed := not claim.is_reported:
        if not claim.key or booked[claim.key]:
            return []
        # If a payment has this very reference, booking it takes that payment.
        is_known = Payment.of(tenant).filter(match_key=claim.key, amount=claim.amount).exists()
        claim = replace(claim, is_reported=is_known)
    others = [*_payments(actor, claim), *_lines(actor, claim, booked.lookalikes(claim.key))]
    if is_typed and any(claim.is_misreading_of(other, tenant.zone) for other in others):
        return []
    alike = [other for other in others if _is_worth_asking(claim, other)]
    return sorted(alike, key=lambda other: other.booked_at, reverse=True)


def _is_worth_asking(claim: Claim, other: Claim) -> bool:
    if claim.may_repeat(other):
        return True
    if other.payment_id and other.holder == NOBODY:  # in suspense, so it may be anybody's
        return claim.may_repeat(replace(other, holder=claim.holder))
    if claim.holder != other.holder or claim.holder == NOBODY:
        return False
    # Between a report and what a person typed, the reference may be wholly wrong, or left out.
    if claim.is_reported:
        return not other.is_reported and abs(claim.paid_at - other.paid_at) <= RETYPED_WITHIN
    is_same_method = match_key(claim.method) == match_key(other.method)
    return other.is_reported and is_same_method and abs(claim.paid_at - other.paid_at) <= NEARBY


def _payments(actor: Actor, claim: Claim) -> Iterator[Claim]:
    if claim.is_reported:
        return
    theirs = Q(subscriber_id=claim.holder) | Q(manager__wallet=-claim.holder)
    recent = Q(paid_at__gte=claim.paid_at - RETYPED_WITHIN)
    payments = Payment.visible_to(actor).filter(amount=claim.amount).exclude(status=Status.VOID)
    payments = payments.alias(shape=SHAPE).select_related("line").order_by("-id")
    found = {
        *payments.filter(theirs | Q(status=Status.UNASSIGNED), recent)[:MAX_CANDIDATES],
        *payments.filter(shape=shape_of(claim.key)),
    }
    for payment in found:
        yield payment.as_claim(payment.line.destination_id if payment.line else None)


def _lines(actor: Actor, claim: Claim, of_its_shape: list[Line]) -> Iterator[Claim]:
    """The standing lines for its holder or of its shape, but for those that a report brought."""
    if claim.holder == NOBODY:
        theirs = Q(kind=Kind.CARD_SALE)
    else:
        theirs = Q(subscriber_id=claim.holder) | Q(destination_id=-claim.holder)
    lines = Line.of(actor.tenant).filter(CLAIMS_MONEY, ~Line.undone(), amount=claim.amount)
    lines = lines.exclude(source_account__in=[Account.USER, Account.CARDS_OUTSTANDING])
    recent = lines.filter(theirs, created_at__gte=claim.paid_at - RETYPED_WITHIN).order_by("-id")
    ids = [*recent.values_list("id", flat=True)[:MAX_CANDIDATES], *(x.id for x in of_its_shape)]
    shown = Q(id__in=list(Line.visible_to(actor).filter(id__in=ids).values_list("id", flat=True)))
    if actor.may(Action.SELL_CARD_STOCK):  # though a cashier cannot open a colleague's sale
        shown |= Q(kind=Kind.CARD_SALE)
    for line in lines.filter(shown, id__in=ids).select_related("payment"):
        payment = getattr(line, "payment", None)
        if payment is None or payment.match_key != line.match_key:
            yield Claim.of_line(line, is_reported=payment is not None)
