"""Reconciles a statement and records its payments, and saves and deletes layouts."""

from collections.abc import Container
from datetime import date

from django.utils.translation import gettext as _

from core import clock
from core.chunks import Progress, no_progress
from core.db import write_transaction
from core.errors import Invalid, NotAllowedNow
from core.validation import assign_and_validate
from files.reading.decoding import FileSource
from payments.matching import BATCH_SIZE
from payments.models import Status
from payments.recording import record_payments
from payments.statements.coverage import Coverage
from payments.statements.layouts import LayoutChoices
from payments.statements.matching import apply_verdict, compare
from payments.statements.models import SavedLayout
from payments.statements.queries import saved_choices
from payments.statements.reading.movements import Statement
from payments.statements.reading.statement import read_statement
from payments.statements.reasons import ReviewReason
from payments.statements.results import Comparison
from payments.statements.review_queue import keep_for_review
from payments.statements.stored_matches import references_in
from tenants import audit
from tenants.actors import Actor
from tenants.roles import Action

MAX_LAYOUTS = 100


def reconcile_statement(
    actor: Actor,
    source: FileSource,
    *,
    choices: LayoutChoices | None = None,
    method: str = "",
    first_day: date | None = None,
    last_day: date | None = None,
    apply: bool = False,
    needs_method: bool = False,
    only_lines: Container[int | None] | None = None,
    expected_layout: str | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    """Compare a statement with the books. With `apply`, also record what the books lack.

    The result then shows how things stand afterwards. Applying needs no key: a payment is known by
    its reference and amount, so it is recorded once however often a statement is applied.
    `only_lines` and `expected_layout`, a `LayoutChoices.digest`, keep it to what a preview showed.
    With `needs_method`, applying is refused unless the method is given or the layout says it.
    """
    actor.require(Action.MANAGE if apply else Action.AUDIT)
    coverage = Coverage(method.strip(), first_day, last_day)
    coverage.check()  # a preview refuses a bad method too
    progress(_("Reading the statement"), 0, None)
    statement = read_with_saved_layout(actor, source, choices or LayoutChoices())
    if expected_layout not in (None, statement.choices.digest):
        message = _("The layout has changed since you looked. No money moved. Look again.")
        raise NotAllowedNow(message, "offer_changed")
    progress(_("Matching payments"), 0, None)
    comparison = compare(actor.tenant, statement, coverage)
    if apply and needs_method and not comparison.method:
        raise Invalid.field("method", _("Say which method this money came by. No money moved."))
    if apply:
        _record_findings(actor, comparison, only_lines, progress)
        for finding in comparison.missing_in_ledger:
            if not finding.report:
                finding.reason = ReviewReason.NO_SUBSCRIBER
        keep_for_review(actor.tenant, comparison, comparison.booking_method)
    return comparison


def read_with_saved_layout(actor: Actor, source: FileSource, choices: LayoutChoices) -> Statement:
    """Read a statement by `choices`, with its saved layout for whatever they leave unset."""
    tenant = actor.tenant
    saved = saved_choices(tenant)
    return read_statement(
        source, currency=tenant.currency, zone=tenant.zone, choices=choices, saved=saved
    )


def _record_findings(
    actor: Actor,
    comparison: Comparison,
    only_lines: Container[int | None] | None,
    progress: Progress,
) -> None:
    """Credit the payments that the books lack, and record those that were booked by hand."""
    due = [
        (finding, finding.report)
        for finding in comparison.findings
        if finding.report and (only_lines is None or finding.line in only_lines)
    ]
    listed = references_in(comparison.statement)
    for start in range(0, len(due), BATCH_SIZE):
        progress(_("Depositing"), start, len(due))
        batch = due[start : start + BATCH_SIZE]
        reports = [report for _finding, report in batch]
        # They are judged again under their locks, since a callback may have come meanwhile.
        verdicts = record_payments(actor, reports, listed=listed, note=_("From a statement"))
        for (finding, _report), verdict in zip(batch, verdicts, strict=True):
            apply_verdict(actor.tenant, finding, verdict)
            finding.applied = verdict.status == Status.CREDITED and not verdict.replay


def save_layout(actor: Actor, statement: Statement, *, name: str) -> SavedLayout:
    """Read every later file that has this statement's headers as this one was read."""
    actor.require(Action.MANAGE)
    with write_transaction():
        layouts = SavedLayout.of(actor.tenant.locked())
        layout = layouts.filter(headers_key=statement.headers_key).first()
        if layout is None and layouts.count() >= MAX_LAYOUTS:
            message = _("At most %(most)d layouts are kept. Delete one first.")
            raise NotAllowedNow(message % {"most": MAX_LAYOUTS}, "too_many_layouts")
        layout = layout or SavedLayout(tenant=actor.tenant, headers_key=statement.headers_key)
        assign_and_validate(layout, {"name": name.strip()})
        layout.headers, layout.choices = statement.all_headers, statement.choices.as_json()
        layout.saved_at = clock.now()
        layout.save()
        audit.record(actor, "statement_layout.saved", layout)
    return layout


def delete_layout(actor: Actor, layout_id: int) -> None:
    actor.require(Action.MANAGE)
    with write_transaction():
        layout = SavedLayout.find(actor, layout_id, lock=True)
        audit.record(actor, "statement_layout.deleted", layout)
        layout.delete()
