"""Records payments. Each is recorded once and never turned away, by whichever road it comes."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any
from uuid import uuid4

from django.utils.translation import gettext as _

from core.db import run_in_transaction
from core.errors import Conflict, DomainError
from core.once import (
    Intent,
    Outcome,
    at_most_once,
    commit_together,
    key_conflict,
    outcomes_or_alone,
    records_of,
)
from core.rows import insert_new, new_row
from core.shared_commits import Alone
from payments import signals
from payments.crediting import add_future_payees, confirm_if_deposited, credit_wallet, put_online
from payments.events import announce_recorded
from payments.matching import Matcher, Verdict
from payments.models import Payment, Reason, Status
from payments.payees import Payee, find_payees
from payments.reports import Report
from tenants.actors import Actor
from tenants.roles import Action
from wallets.booking import reference_columns
from wallets.events import announce_moves
from wallets.ledger import LockedWallet, LockedWallets, draft_line, lock_wallets, post_lines
from wallets.methods import list_methods, method_names
from wallets.models import Account, Kind, Line, Subscriber
from wallets.references import lock_references


class _AlreadyRecorded(Conflict):
    """Leaves the transaction as any refusal does, so that a bound key is still looked at first."""

    def __init__(self, payment: Payment) -> None:
        super().__init__(_("This payment is already recorded."))
        self.payment = payment


def record_payment(
    actor: Actor,
    report: Report,
    *,
    request_id: str | None = None,
    hold: bool = False,
    note: str = "",
) -> Outcome[Payment]:
    """Record a payment, and credit it, match it or put it in suspense.

    It is known by its reference and amount, so it replays under any key, and needs none.
    With `hold` it is not credited, since the caller is about to assign it.
    """
    return make_payment(actor, payment_intent(actor, report, request_id, note), report, hold=hold)


def payment_intent(
    actor: Actor, report: Report, request_id: str | None = None, note: str = ""
) -> Intent:
    actor.require(Action.RECORD_PAYMENTS)
    report.check()
    key = request_id or f"sys-payment-{uuid4().hex}"
    return actor.make_intent("payment", key, note, **report.meaning())


def make_payment(
    actor: Actor, intent: Intent, report: Report, *, hold: bool = False
) -> Outcome[Payment]:
    def effect() -> Payment:
        locked, [verdict] = _lock_and_judge(actor, [report])
        if verdict.payment:
            raise _AlreadyRecorded(verdict.payment)
        if report.subscriber_id and not verdict.payee:
            raise Subscriber.not_found()
        if hold and verdict.status == Status.CREDITED:
            verdict.status, verdict.reason = Status.UNASSIGNED, Reason.AMBIGUOUS
        return _book(locked, [(intent, verdict)])[0]

    def conflict(first: Payment) -> DomainError:
        """The same payment again under its own key may come with other details."""
        is_own = first.actor_id == actor.manager_id and first.account == report.account
        known_by = (report.method_key, report.match_key, report.amount)
        if is_own and (first.method_key, first.match_key, first.amount) == known_by:
            return _AlreadyRecorded(first)
        return key_conflict()

    try:
        return at_most_once(Payment, intent, effect, conflict)
    except _AlreadyRecorded as known:
        return Outcome(known.payment, replay=True)


def record_payments(
    actor: Actor, reports: Sequence[Report], *, listed: Collection[str] = (), note: str = ""
) -> list[Verdict]:
    """Record a batch of a statement's payments in one transaction, but none that needs review.

    A bank account also takes loans and transfers, so a doubtful row does not go to suspense.
    """
    actor.require(Action.RECORD_PAYMENTS)
    for report in reports:
        report.check()

    def effect() -> list[Verdict]:
        locked, verdicts = _lock_and_judge(actor, reports, listed)
        certain = [v for v in verdicts if not v.replay and v.status != Status.UNASSIGNED]
        _book(locked, [(payment_intent(actor, v.report, None, note), v) for v in certain])
        return verdicts

    return run_in_transaction(effect)


def record_together(
    calls: Sequence[tuple[Actor, Intent, Report]],
) -> list[Outcome[Payment] | Alone]:
    """One caller's payments in one transaction, for `core.shared_commits`.

    It takes those that have a new key, and are the first for their subscriber and plainly theirs.
    """
    actor, intents = calls[0][0], [intent for _actor, intent, _report in calls]

    def effects() -> list[Outcome[Payment] | Alone]:
        locked, verdicts = _lock_and_judge(actor, [report for _actor, _intent, report in calls])
        keys, unpaid = set(records_of(Payment, intents)), set(locked.subscribers)
        cases = {}
        for place, (intent, verdict) in enumerate(zip(intents, verdicts, strict=True)):
            is_new = intent.key not in keys and not verdict.replay
            if is_new and verdict.status == Status.CREDITED and verdict.subscriber_id in unpaid:
                cases[place] = intent, verdict
                keys.add(intent.key)
                unpaid.remove(verdict.subscriber_id)
        return outcomes_or_alone(len(calls), cases, _book(locked, list(cases.values())))

    return commit_together(Payment, intents, effects)


def _lock_and_judge(
    actor: Actor, reports: Sequence[Report], listed: Collection[str] = ()
) -> tuple[LockedWallets, list[Verdict]]:
    found = find_payees(actor.tenant, reports)
    named = [payees[0] for payees in found if len(payees) == 1]
    locked = lock_wallets(
        actor,
        subscribers={payee.subscriber_id for payee in named if payee.subscriber_id},
        payers={payee.manager_id for payee in named if payee.manager_id},
    )
    lock_references(actor.tenant.id, [report.match_key for report in reports])
    for payees in found:
        if len(payees) == 1 and not payees[0].future:  # as they stand now that they are locked
            wallet = _wallet_of(locked, payees[0])
            payees[0] = replace(payees[0], balance=wallet.balance, enabled=wallet.enabled)
    return locked, Matcher(actor.tenant, reports, found, listed).verdicts()


def _wallet_of(locked: LockedWallets, payee: Payee) -> LockedWallet:
    if payee.subscriber_id:
        return locked.subscribers[payee.subscriber_id]
    return locked.managers[payee.manager_id or 0]


def _book(locked: LockedWallets, cases: Sequence[tuple[Intent, Verdict]]) -> list[Payment]:
    """Post the lines that these verdicts call for, store the payments, and tell everyone."""
    if not cases:
        return []
    actor, tenant = locked.actor, locked.actor.tenant
    names = _listed_method_names(actor, [verdict.report for _intent, verdict in cases])
    add_future_payees(locked, [verdict for _call, verdict in cases])
    received = _post_lines(locked, cases, names)
    payments = []
    for (intent, verdict), line in zip(cases, received, strict=True):
        payment = verdict.payment = new_row(
            Payment,
            **intent.columns(),
            **verdict.report.columns(),
            method=names[verdict.report.method_key],
            named_wallet_id=verdict.payee.wallet_id if verdict.payee else None,
            received_line=line,
        )
        if verdict.status == Status.CREDITED:
            verdict.line = line
        holder = None if verdict.status == Status.UNASSIGNED else verdict.line
        payment.hold_in(holder, verdict.reason or "")
        if verdict.status == Status.MATCHED and verdict.payee:  # only a payee's wallet is locked
            confirm_if_deposited(actor, payment, verdict.payee.purchase_id)
        payments.append(payment)
    insert_new(payments)
    deposits = [
        (line, _wallet_of(locked, verdict.payee))
        for (_intent, verdict), line in zip(cases, received, strict=True)
        if verdict.payee and line and line.kind == Kind.DEPOSIT
    ]
    ids = {payment.line_id: payment.id for payment in payments if payment.line_id}
    announce_moves(tenant, *deposits, payment_ids=ids)
    announce_recorded(tenant, payments)
    signals.payments_recorded.send(Payment, actor=actor, payments=payments)
    put_online(actor, [payment for payment in payments if payment.status == Status.CREDITED])
    return payments


def _post_lines(
    locked: LockedWallets, cases: Sequence[tuple[Intent, Verdict]], names: dict[str, str]
) -> list[Line | None]:
    """For each payment, the line that brings it in from cash. A matched one has its own already."""
    received: list[Line | None] = []
    drafts: list[Line] = []
    for intent, verdict in cases:
        report, payee, line = verdict.report, verdict.payee, None
        leg, amount = intent.leg("wallet"), report.amount
        columns: dict[str, Any] = {"method": names[report.method_key], "paid_at": report.paid_at}
        if verdict.status == Status.UNASSIGNED:
            sides = Account.CASH, Account.SUSPENSE
            line = draft_line(
                leg, Kind.PAYMENT, *sides, amount, reference=report.reference, **columns
            )
            drafts.append(line)
        elif verdict.status == Status.CREDITED and payee:
            wallet = _wallet_of(locked, payee)
            columns |= reference_columns(report.reference, earlier_lines=())
            if payee.subscriber_id:
                line = draft_line(leg, Kind.DEPOSIT, Account.CASH, wallet, amount, **columns)
                drafts.append(line)
            else:
                line = credit_wallet(
                    locked.actor, intent, Account.CASH, wallet, amount, columns, payee.purchase_id
                )
        received.append(line)
    post_lines(drafts)
    return received


def _listed_method_names(actor: Actor, reports: Sequence[Report]) -> dict[str, str]:
    """Each method's name as it was first typed. A new one joins the tenant's list."""
    names = method_names(actor.tenant, {report.method_key for report in reports})
    new = {r.method_key: r.method for r in reversed(reports) if r.method_key not in names}
    list_methods(actor.tenant, new)
    return names | new
