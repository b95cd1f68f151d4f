"""A submission is paid for when it is ordered, ends once, and is refunded unless it was done."""

from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from core import clock, exact_json
from core.db import run_in_transaction
from core.errors import InsufficientFunds, Invalid, NotAllowedNow
from core.once import Outcome, at_most_once
from invoices.issuing import invoice_submission
from submissions.events import submission_event
from submissions.models import Submission, SubmissionStatus
from submissions.orders import (
    already_ended,
    idempotency_key_conflict,
    lock_credits,
    require_may_cancel,
)
from submissions.payloads import to_canonical_json, to_stored_json
from submissions.rates import rate_of
from tenants.actors import Actor
from tenants.roles import Action
from wallets.ledger import LockedWallet, post_line
from wallets.models import Account, Kind
from webhooks.outbox import announce

RESULTS = (SubmissionStatus.SUBMITTED, SubmissionStatus.FAILED)


def submit(
    actor: Actor,
    *,
    request_id: str,
    type: str,
    payload: dict[str, Any],
    expected_price: int | None = None,
) -> Outcome[Submission]:
    """Queue a job, and pay its rate from the actor's own wallet."""
    actor.require(Action.ORDER_SUBMISSIONS)
    text = to_stored_json("payload", payload)
    intent = actor.make_intent(
        "submission", request_id, type=type, payload=to_canonical_json(payload)
    )

    def effect() -> Submission:
        wallet = lock_credits(actor, actor.manager)
        price = _checked_price(actor, type, expected_price)
        submission = Submission.unscoped.create(
            **intent.columns(), type=type, price=price, payload=text, size_chars=len(text)
        )
        charge = actor.make_intent("submission", submission.charge_key, str(submission))
        try:
            submission.line = post_line(charge, Kind.SUBMISSION, wallet, Account.SALES, price)
        except InsufficientFunds:
            raise _insufficient_credits(actor, wallet, price) from None
        submission.save(update_fields=["line"])
        announce(actor.tenant, submission_event(actor.tenant.currency, submission))
        return submission

    return at_most_once(Submission, intent, effect, partial(idempotency_key_conflict, actor))


def _insufficient_credits(actor: Actor, wallet: LockedWallet, price: int) -> InsufficientFunds:
    message = _(
        "This job costs %(price)s, which your credits do not cover: %(left)s is left. "
        "No money moved."
    )
    text = actor.tenant.currency.text
    figures = {"price": text(price), "left": text(max(wallet.balance - wallet.floor, 0))}
    return InsufficientFunds(message % figures, "insufficient_credits")


def _checked_price(actor: Actor, type: str, expected: int | None) -> int:
    rate = rate_of(actor, type)
    if rate is None:
        raise NotAllowedNow(_("The rate card has no such type. No money moved."), "unknown_type")
    if expected not in (None, rate.price):
        message = _("This job now costs %s. No money moved.")
        raise NotAllowedNow(message % actor.tenant.currency.text(rate.price), "offer_changed")
    return rate.price


def cancel(actor: Actor, *, submission_id: int) -> Outcome[Submission]:
    """Withdraw a queued job and refund it. Doing so again is a replay."""
    actor.require(Action.ORDER_SUBMISSIONS)
    submission = Submission.find(actor, submission_id)
    require_may_cancel(actor, submission)
    return run_in_transaction(
        lambda: _end_submission(actor, submission, SubmissionStatus.CANCELLED, None)
    )


def finish(
    actor: Actor, *, submission_id: int, status: str, result: dict[str, Any] | None = None
) -> Outcome[Submission]:
    """End a job as submitted, or as failed, which refunds it. The same ending is a replay."""
    actor.require(Action.WORK_SUBMISSIONS)
    if status not in RESULTS:
        raise Invalid.field("status", _("A result is submitted or failed."))
    submission = Submission.find(actor, submission_id)
    return run_in_transaction(lambda: _end_submission(actor, submission, status, result))


def _end_submission(
    actor: Actor, submission: Submission, status: str, result: dict[str, Any] | None
) -> Outcome[Submission]:
    text = to_stored_json("result", result)
    wallet = lock_credits(actor, submission.actor)
    submission.refresh_from_db()  # another request may have ended it while we waited
    if submission.status != SubmissionStatus.QUEUED:
        first_result = exact_json.loads(submission.result)
        if submission.status != status or to_canonical_json(first_result) != to_canonical_json(
            result
        ):
            raise already_ended(submission)
        return Outcome(submission, replay=True)
    submission.status, submission.result = status, text
    submission.ended_at, submission.ended_by = clock.now(), actor.manager
    submission.size_chars += len(text)
    submission.save(update_fields=["status", "result", "ended_at", "ended_by", "size_chars"])
    if submission.refunded:
        _refund(actor, submission, wallet)
    elif submission.line and submission.actor:
        invoice_submission(actor.tenant, submission.line, submission.actor, str(submission))
    announce(actor.tenant, submission_event(actor.tenant.currency, submission))
    return Outcome(submission, replay=False)


def _refund(actor: Actor, submission: Submission, wallet: LockedWallet) -> None:
    """The journal's constraints on the key and on `reverses` each rule out a second refund."""
    refund = actor.make_intent("submission_refund", submission.refund_key, str(submission))
    kind, price = Kind.SUBMISSION_REFUND, submission.price
    post_line(refund, kind, Account.SALES, wallet, price, reverses=submission.line)
