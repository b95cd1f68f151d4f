"""Books what a stored callback says. Every step is keyed, so booking it again is harmless."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from core import clock
from core.db import run_in_transaction, write_transaction
from core.errors import Conflict, DomainError, NotAllowedNow, TryLater
from core.rows import update_rows
from core.sql import compiled
from core.text import match_key
from payments.models import Payment, PaymentEntry, Reason, Source, Status
from payments.providers import recurring, settling, status
from payments.providers.backends import backend_of
from payments.providers.backends.base import (
    CallbackReport,
    Linked,
    NotPaid,
    NotUnderstood,
    Paid,
    Returned,
    TooEarly,
)
from payments.providers.models import (
    Callback,
    CallbackStatus,
    CancelledReturn,
    Checkout,
    ProblemCode,
)
from payments.recording import PaymentCall, PaymentRound
from payments.reports import PaymentReport
from payments.returns import return_payment, undo_return
from payments.services import assign_payment
from payments.suggestions import likely_lines
from tenants.actors import Actor
from tenants.models import Tenant
from wallets.ledger import lock_wallets
from wallets.models import Line

RETRY_EVERY = timedelta(minutes=10)
LONGEST_WAIT = timedelta(days=3)  # as long as Stripe goes on sending a late event


def book(callback: Callback) -> Exception | None:
    """Book a callback, and those that waited for it. Returns what stopped it, if anything did."""
    [booked] = book_each([callback])
    return booked.problem


class Booked(NamedTuple):
    callback: Callback
    problem: Exception | None = None  # what stopped it


def book_each(callbacks: Sequence[Callback]) -> list[Booked]:
    """`book` for several of one provider's callbacks. Payments among them share commits."""
    results = _book_in_order(callbacks)
    # What one needs may have been booked just now, by a request that did not yet see it wait.
    results = [
        _book_in_order([booked.callback])[0] if isinstance(booked.problem, TooEarly) else booked
        for booked in results
    ]
    references = {callback.reference for callback, problem in results if problem is None} - {""}
    if waiting := _waiting_for(callbacks[0].tenant_id, callbacks[0].provider_id, references):
        for other in waiting:
            other.provider = callbacks[0].provider
        _book_in_order(waiting)
    return results


@compiled
def _waiting_for(
    tenant_id: int, provider_id: int, references: Collection[str]
) -> QuerySet[Callback]:
    theirs = Callback.unscoped.filter(tenant_id=tenant_id, provider_id=provider_id)
    return theirs.filter(status=CallbackStatus.WAITING, reference__in=references).order_by("id")


def _book_in_order(callbacks: Sequence[Callback]) -> list[Booked]:
    """Record consecutive payments as one batch, before the next callback that is no payment."""
    results: list[Booked] = []
    payments: list[_PaidCallback] = []
    for callback in callbacks:
        problem = None
        try:
            report = _read_report(callback)
            if isinstance(report, Paid):
                payments.append(_paid_callback(callback, report, payments))
                continue
        except (TooEarly, NotUnderstood, DomainError) as error:
            report, problem = None, error
        results += _record_payments(payments)
        results.append(Booked(callback, problem or _book_other_report(callback, report)))
        payments = []
    results += _record_payments(payments)
    _store_statuses(results)
    return results


def _read_report(callback: Callback) -> CallbackReport | None:
    if not callback.provider.enabled:
        raise NotUnderstood(_("It came while the provider was switched off."))
    report = backend_of(callback.provider).read(callback)  # such as `Mpesa.read`
    if isinstance(report, Paid | Returned):
        callback.reference = report.reference
    if isinstance(report, Paid) and report.invoice_id:
        return recurring.with_account(callback, report)
    return report


def _book_other_report(
    callback: Callback, report: Returned | NotPaid | Linked | None
) -> Exception | None:
    """Book a report that is not a payment. Returns what stopped it, if anything did."""
    provider = callback.provider
    try:
        if isinstance(report, Returned):
            _book_return(
                Actor.of_provider(provider.tenant), f"sys-{provider.kind}-{report.id}", report
            )
        elif isinstance(report, Linked):
            recurring.store_link(callback, report)
        elif report and (checkout := _checkout_named(callback, report.checkout_id)):
            settling.fail(checkout, report.reason, report.code)
            if report.code == ProblemCode.PROVIDER_REFUSED:
                status.record_problem(provider, status.CHECKOUTS, report.reason)
    except (TooEarly, NotUnderstood, DomainError) as problem:
        return problem
    return None


def _store_statuses(results: Sequence[Booked]) -> None:
    """Store how each callback ended. One that is done stays done."""
    for _callback, problem in results:
        if isinstance(problem, TryLater):
            raise problem  # they all stay due, and the worker books them
    now, done = clock.now(), {callback.id: callback for callback, problem in results if not problem}
    for callback in done.values():
        callback.status, callback.problem, callback.due_at = CallbackStatus.DONE, "", None
    with write_transaction():
        update_rows(list(done.values()), "status", "reference", "problem", "due_at")
        for callback, problem in results:
            if problem:
                waits = isinstance(problem, TooEarly) and callback.created_at >= now - LONGEST_WAIT
                Callback.unscoped.filter(id=callback.id).exclude(status=CallbackStatus.DONE).update(
                    status=CallbackStatus.WAITING if waits else CallbackStatus.REVIEW,
                    reference=callback.reference,
                    problem=str(problem),
                    due_at=now + RETRY_EVERY if waits else None,
                )


class _PaidCallback(NamedTuple):
    callback: Callback
    call: PaymentCall
    checkout: Checkout | None


def _paid_callback(
    callback: Callback, paid: Paid, earlier: Sequence[_PaidCallback]
) -> _PaidCallback:
    """`earlier` are the payments that will be recorded with it, and have their checkouts."""
    tenant = callback.provider.tenant
    amount, account = _in_minor_units(tenant, paid), paid.account
    checkout = None
    if paid.checkout_id:
        checkout = _checkout_named(callback, paid.checkout_id)
        taken = [payment.checkout.id for payment in earlier if payment.checkout]
        checkout = checkout or _unanswered_prompt(callback, paid.phone, amount, taken)
        # An empty account would hand the money to whoever has the payer's phone number.
        account = checkout.code if checkout else paid.checkout_id
    report = PaymentReport(
        method=callback.provider.method,
        reference=paid.reference,
        amount=amount,
        account=account,
        phone=paid.phone,
        payer_name=paid.payer_name,
        paid_at=min(paid.paid_at or callback.created_at, callback.created_at),
        source=Source.PROVIDER,
    )
    return _PaidCallback(callback, PaymentCall.of(Actor.of_provider(tenant), report), checkout)


def _record_payments(payments: Sequence[_PaidCallback]) -> list[Booked]:
    results, outcomes = [], PaymentRound.run_each([payment.call for payment in payments])
    for (callback, _call, checkout), outcome in zip(payments, outcomes, strict=True):
        try:
            if isinstance(outcome, DomainError):
                raise outcome
            if checkout and outcome.replay and checkout.payment_id is None:
                run_in_transaction(partial(_settle_late, checkout, outcome.record))
            results.append(Booked(callback))
        except DomainError as problem:
            results.append(Booked(callback, problem))
    return results


def _settle_late(checkout: Checkout, payment: Payment) -> None:
    """For a payment that was recorded without its checkout's code, and is now known to be its."""
    if Checkout.unscoped.filter(payment=payment).exists():
        return
    if checkout.named_account and checkout.subscriber_id is None:
        settling.mark_paid(checkout, payment)
        return
    system, subscriber_id = Actor.system(checkout.tenant), settling.get_or_add_subscriber(checkout)
    wallet = lock_wallets(system, subscribers=[subscriber_id]).subscribers[subscriber_id]
    payment.refresh_from_db()
    if not settling.mark_paid(checkout, payment):
        return
    if payment.status == Status.CREDITED and payment.line:
        # If it has been spent since, as by a renewal, buying now would take other money.
        spending = Line.unscoped.filter(source_id=wallet.id, id__gt=payment.line.id)
        if payment.line.destination_id == wallet.id and not spending.exists():
            settling.buy_plan(system.tenant, checkout, payment)
    elif payment.shown_reason in (Reason.NO_SUBSCRIBER, Reason.AMBIGUOUS):
        if likely_lines(system, payment, [subscriber_id]):
            return  # a cashier may have typed it, so a person decides
        with suppress(Conflict, NotAllowedNow):  # it then stays in suspense
            assign_payment(
                system,
                request_id=f"sys-checkout-{checkout.code}-assign",
                payment_id=payment.id,
                subscriber_id=subscriber_id,
                expected_amount=payment.amount,
            )


def _checkout_named(callback: Callback, external_id: str) -> Checkout | None:
    checkouts = Checkout.unscoped.filter(tenant_id=callback.tenant_id, provider=callback.provider)
    if callback.checkout_code:
        return checkouts.filter(code=callback.checkout_code).first()
    return checkouts.filter(external_id=external_id).first()


def _unanswered_prompt(
    callback: Callback, phone: str, amount: int, taken: list[int]
) -> Checkout | None:
    """The one checkout that this result fits, among those whose prompt has no reply yet."""
    fitting = Checkout.unscoped.filter(
        provider=callback.provider,
        due_at__isnull=False,
        sent_at__isnull=False,
        external_id="",
        phone=phone,
        amount=amount,
    ).exclude(id__in=taken)[:2]
    return fitting[0] if len(fitting) == 1 else None


def _book_return(actor: Actor, key: str, returned: Returned) -> None:
    """Bring the books to where this refund or dispute stands, in whatever order its events come.

    Its cancellation is stored first and read last, so one of two racing events always sees both.
    """
    tenant = actor.tenant
    amount = _in_minor_units(tenant, returned)
    cancelled = CancelledReturn.of(tenant).filter(external_id=returned.id)
    if returned.undone:
        with write_transaction():
            cancelled.get_or_create(tenant=tenant, external_id=returned.id)
    # A dispute can be booked in several parts, each under a key of its own.
    entries: list[PaymentEntry] = []
    part_key = key
    while entry := PaymentEntry.of(tenant).filter(request_id=part_key).first():
        entries.append(entry)
        part_key = f"{key}-{len(entries)}"
    owed = amount - sum(entry.amount for entry in entries)
    if owed > 0 and not cancelled.exists():
        payment = _payment_with(tenant, returned.reference)
        # A bank may dispute what was refunded too. The rest waits, in case that refund fails.
        part = min(owed, payment.remaining) if returned.is_dispute else owed
        if 0 < part <= payment.remaining:
            outcome = return_payment(actor, request_id=part_key, payment_id=payment.id, amount=part)
            entries.append(outcome.record)
            owed -= part
    if cancelled.exists():
        for entry in entries:
            undo_return(actor, request_id=f"{entry.request_id}-undone", entry_id=entry.id)
    elif owed > 0:
        raise TooEarly(_("It returns more than remains of its payment."))


def _payment_with(tenant: Tenant, reference: str) -> Payment:
    payments = Payment.of(tenant).filter(match_key=match_key(reference)).exclude(status=Status.VOID)
    # A statement may have listed the same reference with its net amount.
    if payment := payments.order_by("-amount", "id").first():
        return payment
    raise TooEarly(_("Its payment has not been recorded."))


def _in_minor_units(tenant: Tenant, report: Paid | Returned) -> int:
    if report.currency not in ("", tenant.currency_code):
        message = _("It is for %(amount)s %(currency)s, and the books are kept in %(ours)s.")
        figures = {"amount": report.amount, "currency": report.currency}
        raise NotUnderstood(message % {**figures, "ours": tenant.currency_code})
    return tenant.currency.to_minor(report.amount)
