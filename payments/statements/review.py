"""What an owner does with a row that needed review: assign it, link it or dismiss it."""

from collections.abc import Collection
from dataclasses import replace

from django.utils.translation import gettext as _

from core.db import write_transaction
from core.errors import Conflict, Invalid, NotAllowedNow
from core.once import Intent, Outcome, at_most_once
from payments.models import Payment, Source, Status
from payments.recording import record_payment
from payments.reports import PaymentReport
from payments.services import assign_payment
from payments.statements import queries
from payments.statements.coverage import DEFAULT_METHOD
from payments.statements.models import ReviewStatus, RowDecision, StatementRow
from payments.statements.stored_matches import generated_reference
from tenants.actors import Actor
from tenants.roles import Action
from wallets.models import GOODWILL, Line

MAX_DISMISSED_TOGETHER = 500


def assign_row(
    actor: Actor,
    *,
    request_id: str,
    row_id: int,
    subscriber_id: int | None = None,
    manager_id: int | None = None,
    amount: int | None = None,
    note: str = "",
) -> Outcome[RowDecision]:
    """Record a row as a payment to a subscriber or a reseller."""
    actor.require(Action.MANAGE)
    if (subscriber_id is None) == (manager_id is None):
        raise Invalid.field("user_id", _("Give either user_id or manager_id."))
    meaning = {"row": row_id, "user": subscriber_id, "manager": manager_id, "amount": amount}
    intent = actor.make_intent("assign_row", request_id, note, **meaning)

    def effect() -> RowDecision:
        row = _lock_open_row(actor, row_id)
        report = replace(_payment_report(row, amount), subscriber_id=subscriber_id)
        if manager_id:
            payment = _record_new_payment(actor, _without_payee(report), note, hold=True)
        else:
            payment = _record_new_payment(actor, report, note)
        if payment.status == Status.UNASSIGNED:
            ids = {"subscriber_id": subscriber_id, "manager_id": manager_id}
            assign_payment(
                actor, request_id=_assignment_key(row), payment_id=payment.id, note=note, **ids
            )
        elif (payment.subscriber_id, payment.manager_id) != (subscriber_id, manager_id):
            raise _already_booked()
        return _record_decision(intent, row, ReviewStatus.ASSIGNED, payment)

    return at_most_once(RowDecision, intent, effect)


def link_row(
    actor: Actor, *, request_id: str, row_id: int, line_id: int, note: str = ""
) -> Outcome[RowDecision]:
    """Record that a line which was booked by hand is this row's payment. No wallet changes."""
    actor.require(Action.MANAGE)
    intent = actor.make_intent("link_row", request_id, note, row=row_id, line=line_id)

    def effect() -> RowDecision:
        row, line = _lock_open_row(actor, row_id), Line.find(actor, line_id)
        payment = Payment.of(actor.tenant).filter(line=line).first()
        # The payment was recorded from another source, under another of its references.
        if payment and line.id == row.line_id:
            _check_same_payment(row, payment)
        else:
            report = _without_payee(_payment_report(row, row.certain_amount or line.amount))
            payment = _record_new_payment(actor, report, note, hold=True)
            if payment.status == Status.UNASSIGNED:
                key = _assignment_key(row)
                assign_payment(
                    actor, request_id=key, payment_id=payment.id, line_id=line_id, note=note
                )
            elif payment.line_id != line_id:
                raise _already_booked()
        return _record_decision(intent, row, ReviewStatus.LINKED, payment)

    return at_most_once(RowDecision, intent, effect)


def dismiss_row(
    actor: Actor, *, request_id: str, row_id: int, note: str = ""
) -> Outcome[RowDecision]:
    """Say that a row needs no booking: a loan, say, or a refund that has been dealt with."""
    actor.require(Action.MANAGE)
    intent = actor.make_intent("dismiss_row", request_id, note, row=row_id)

    def effect() -> RowDecision:
        row = StatementRow.find(actor, row_id, lock=True)
        if row.status != ReviewStatus.WAITING:
            raise _already_decided()
        return _record_decision(intent, row, ReviewStatus.DISMISSED, None)

    return at_most_once(RowDecision, intent, effect)


def dismiss_rows(actor: Actor, row_ids: Collection[int], *, note: str = "") -> int:
    """Dismiss those of these rows that wait, all or none, and count them.

    It needs no key, since a row never waits again once it has been dismissed.
    """
    actor.require(Action.MANAGE)
    if len(row_ids) > MAX_DISMISSED_TOGETHER:
        message = _("Select at most %d rows at a time.") % MAX_DISMISSED_TOGETHER
        raise Invalid.field("row_ids", message)
    with write_transaction():
        chosen = StatementRow.visible_to(actor).filter(id__in=row_ids)
        rows = list(chosen.select_for_update(no_key=True).order_by("id"))
        if len(rows) < len(set(row_ids)):
            raise StatementRow.not_found()
        waiting = [row for row in rows if row.status == ReviewStatus.WAITING]
        for row in waiting:
            dismiss_row(actor, request_id=f"sys-dismiss-{row.key}", row_id=row.id, note=note)
    return len(waiting)


def _lock_open_row(actor: Actor, row_id: int) -> StatementRow:
    row = StatementRow.find(actor, row_id, lock=True)
    if row.is_reversal:
        message = _(
            "This row takes money back. Record the return, then dismiss it. No money moved."
        )
        raise NotAllowedNow(message, "not_a_payment")
    if not row.is_open:
        raise _already_decided()
    return row


def _payment_report(row: StatementRow, amount: int | None) -> PaymentReport:
    if amount is None and row.certain_amount is None:
        raise Invalid.field("amount", _("The row's amount is in doubt. Give what really came in."))
    if amount and row.certain_amount not in (None, amount):
        raise Invalid.field("amount", _("The statement has another amount. No money moved."))
    return PaymentReport(
        method=_method(row),
        reference=_reference(row),
        amount=amount or row.certain_amount or 0,
        account=row.account,
        phone=row.phone,
        payer_name=row.payer_name,
        paid_at=row.paid_at,
        paid_until=row.paid_until,
        source=Source.STATEMENT,
    )


def _reference(row: StatementRow) -> str:
    """The row's own, unless it cannot be booked or belongs to a payment that was voided."""
    if not row.match_key:
        return generated_reference(row.key)
    known = queries.payments_by_key(row.tenant, [row.match_key])[row.match_key]
    is_voided = any(one.status == Status.VOID and one.amount == row.amount for one in known)
    if is_voided and not queries.standing_lines_by_key(row.tenant, [row.match_key]):
        return generated_reference(row.key)
    return row.reference


def _method(row: StatementRow) -> str:
    """The row's method. If its statement named none, the one that its reference is booked under.

    Otherwise the same receipt could pass for another provider's, and be booked twice.
    """
    if row.method != DEFAULT_METHOD or not row.match_key:
        return row.method
    known: list[Payment | Line] = [
        *queries.payments_by_key(row.tenant, [row.match_key])[row.match_key],
        *queries.standing_lines_by_key(row.tenant, [row.match_key]).values(),
    ]
    return next((one.method for one in known if one.method not in ("", GOODWILL)), row.method)


def _without_payee(report: PaymentReport) -> PaymentReport:
    """The report without its account and phone, since a person has chosen the wallet."""
    return replace(report, account="", phone="")


def _record_new_payment(
    actor: Actor, report: PaymentReport, note: str, *, hold: bool = False
) -> Payment:
    outcome = record_payment(actor, report, hold=hold, note=note or _("From a statement"))
    if outcome.replay and outcome.record.status != Status.UNASSIGNED:
        raise _already_booked()
    return outcome.record


def _check_same_payment(row: StatementRow, payment: Payment) -> None:
    if row.certain_amount not in (None, payment.amount):
        raise NotAllowedNow(_("That line is for another amount. No money moved."), "line_mismatch")
    if RowDecision.unscoped.filter(tenant_id=row.tenant_id, payment=payment.locked()).exists():
        raise Conflict(_("That line is another row. No money moved."), "already_assigned")


def _assignment_key(row: StatementRow) -> str:
    return f"sys-row-{row.key}"


def _record_decision(
    intent: Intent, row: StatementRow, status: ReviewStatus, payment: Payment | None
) -> RowDecision:
    row.status, row.payment = status, payment
    row.save(update_fields=["status", "payment"])
    return RowDecision.unscoped.create(**intent.columns(), row=row, status=status, payment=payment)


def _already_decided() -> Conflict:
    return Conflict(_("This row no longer waits for review. No money moved."), "already_decided")


def _already_booked() -> Conflict:
    message = _("This payment is already booked, so the row can be dismissed. No money moved.")
    return Conflict(message, "duplicate_reference")
