"""Moves payments that a statement brought under the wrong method to the right one.

No line is changed. For each payment, one new line takes its money out of the old method's account
and another puts it in the new one's. They meet in suspense, and no wallet is touched.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from django.db.models import QuerySet, Sum
from django.utils.translation import gettext as _

from core.errors import Conflict, Invalid, NotAllowedNow
from core.once import Intent, Outcome, at_most_once
from core.rows import insert_new, new_row
from core.text import match_key
from payments.events import announce_method_change
from payments.models import (
    METHOD_KEY_PREFIX,
    EntryKind,
    MethodChange,
    Payment,
    PaymentEntry,
    Source,
)
from tenants.actors import Actor
from tenants.roles import Action
from wallets.ledger import draft_line, post_lines
from wallets.models import CASH, Account, Kind, Line, PaymentMethod
from wallets.references import lock_references

MAX_PAYMENTS = 1000  # in one change, since no reference can be booked while it runs


def changeable_payments(actor: Actor) -> QuerySet[Payment]:
    """A provider names its own method, and cash has been counted in a drawer."""
    return Payment.visible_to(actor).filter(source=Source.STATEMENT).exclude(method_key=CASH)


def change_method(
    actor: Actor, *, request_id: str, payment_ids: Collection[int], method: str, note: str = ""
) -> Outcome[MethodChange]:
    """Move all of these payments to a listed method, or none. Any that has it is passed over."""
    actor.require(Action.CORRECT)
    ids = sorted(set(payment_ids))
    if not 0 < len(ids) <= MAX_PAYMENTS:
        message = _("Give from 1 to %(most)d payments.") % {"most": MAX_PAYMENTS}
        raise Invalid.field("payment_ids", message)
    meaning = {"payments": ids, "method": match_key(method)}
    intent = actor.make_intent("method_change", request_id, note, **meaning)

    def effect() -> MethodChange:
        payments = _lock_payments(actor, ids)
        target = _listed_method(actor, method)
        payments = [payment for payment in payments if payment.method_key != target.key]
        if not payments:
            message = _("These payments have that method already. Nothing was changed.")
            raise NotAllowedNow(message, "nothing_to_move")
        _check_stay_distinct(actor, payments, target)
        change = MethodChange.unscoped.create(
            **intent.columns(), method=target.name, count=len(payments)
        )
        _post_lines_and_entries(actor, change, payments)
        moved = [payment.id for payment in payments]
        Payment.unscoped.filter(id__in=moved).update(method=target.name, method_key=target.key)
        announce_method_change(actor.tenant, change, moved)
        return change

    return at_most_once(MethodChange, intent, effect)


def _lock_payments(actor: Actor, ids: list[int]) -> list[Payment]:
    rows = Payment.visible_to(actor).filter(id__in=ids)
    lock_references(actor.tenant.id, rows.values_list("match_key", flat=True))
    payments = list(rows.order_by("id").select_for_update(no_key=True))
    if len(payments) < len(ids):
        raise Payment.not_found()
    if changeable_payments(actor).filter(id__in=ids).count() < len(ids):
        message = _(
            "Only a payment that a statement brought, and not as cash, can change its method. "
            "Nothing was changed."
        )
        raise NotAllowedNow(message, "not_from_a_statement")
    return payments


def _listed_method(actor: Actor, name: str) -> PaymentMethod:
    listed = PaymentMethod.of(actor.tenant).exclude(key=CASH)
    if method := listed.filter(key=match_key(name)).first():
        return method
    raise Invalid.field("method", _("Choose a listed method other than cash."))


def _check_stay_distinct(actor: Actor, payments: list[Payment], target: PaymentMethod) -> None:
    """A reference, an amount and a method are one payment."""
    keys = {payment.match_key for payment in payments}
    there = Payment.of(actor.tenant).filter(method_key=target.key, match_key__in=keys)
    counts = Counter((payment.match_key, payment.amount) for payment in (*there, *payments))
    for payment in payments:
        if counts[payment.match_key, payment.amount] > 1:
            message = _(
                "%(method)s would have the payment %(reference)s twice. Leave that one out, and "
                "see whether it was booked twice. Nothing was changed."
            )
            words = {"method": target.name, "reference": payment.reference}
            raise Conflict(message % words, "duplicate_reference", payment_id=payment.id)


def _post_lines_and_entries(actor: Actor, change: MethodChange, payments: list[Payment]) -> None:
    held, firsts = _money_under_its_method(payments), _first_lines(payments)
    intents = {
        payment.id: actor.make_intent(
            "method_change", f"{METHOD_KEY_PREFIX}{change.id}-{payment.id}", change.note
        )
        for payment in payments
    }

    def draft(leg: str, payment: Payment, money_in: int, **columns: Any) -> Line:
        intent, first = intents[payment.id].leg(leg), firsts[payment.id]
        return _draft_mending_line(intent, payment, first, money_in, columns)

    with_money = [payment for payment in payments if held[payment.id]]
    old = {p.id: draft("old", p, -held[p.id], method=p.method) for p in with_money}
    post_lines(list(old.values()))
    new = {
        p.id: draft("new", p, held[p.id], method=change.method, corrects_id=old[p.id].id)
        for p in with_money
    }
    post_lines(list(new.values()))
    entries = []
    for payment in payments:
        # An entry's line is the one that leaves suspense. With no money to move, it is the first.
        money = held[payment.id]
        line = (old if money > 0 else new if money < 0 else firsts)[payment.id]
        terms = {"kind": EntryKind.METHOD_CHANGED, "amount": abs(money), "line_id": line.id}
        columns = intents[payment.id].columns()
        entries.append(new_row(PaymentEntry, **columns, payment_id=payment.id, **terms))
    insert_new(entries)


def _draft_mending_line(
    intent: Intent, payment: Payment, first: Line, money_in: int, columns: dict[str, Any]
) -> Line:
    route = (Account.CASH, Account.SUSPENSE)
    source, destination = route if money_in > 0 else reversed(route)
    return draft_line(
        intent,
        Kind.METHOD_CHANGE,
        source,
        destination,
        abs(money_in),
        reference=payment.reference,
        paid_at=payment.paid_at,
        drawer_id=first.drawer_id or first.actor_id,
        mistake=True,
        follows_id=first.id,
        **columns,
    )


def _money_under_its_method(payments: Sequence[Payment]) -> dict[int, int]:
    """What came in, less what went out. A matched payment came in under its typed line's method."""
    uncounted = dict(
        PaymentEntry.unscoped.filter(
            payment__in=payments, kind__in=[EntryKind.VOIDED, EntryKind.LINKED]
        )
        .values_list("payment_id")
        .annotate(Sum("amount"))
    )
    return {
        p.id: (p.amount - int(uncounted.get(p.id, 0)) if p.received_line_id else 0) - p.returned
        for p in payments
    }


def _first_lines(payments: Sequence[Payment]) -> dict[int, Line]:
    """For each payment, the line by which its money came in."""
    releases = PaymentEntry.unscoped.filter(payment__in=payments, kind=EntryKind.RELEASED)
    typed = dict(releases.order_by("-id").values_list("payment_id", "line_id"))
    ids = {p.id: p.received_line_id or typed.get(p.id) or p.line_id or 0 for p in payments}
    lines = Line.unscoped.in_bulk(ids.values())
    return {payment_id: lines[line_id] for payment_id, line_id in ids.items()}
