"""What the books, and people's earlier decisions, add to the verdict on a statement's row."""

from collections import defaultdict
from datetime import timedelta
from decimal import Decimal

from core.text import match_key
from payments.matching import NEARBY, OLD_STATEMENT_KEYS, Verdict
from payments.models import Payment, Source, Status
from payments.statements import queries
from payments.statements.models import ReviewStatus, StatementRow
from payments.statements.reading.movements import Movement, Statement
from payments.statements.reasons import ReviewReason
from payments.statements.results import ComparedPayment
from payments.statements.reversals import mark_as_reversal
from tenants.models import Tenant
from wallets.models import Account

GENERATED_PREFIX = "ST-"
SAME_PAYMENT_WITHIN = timedelta(days=4)  # two exports may date one payment a weekend apart
# These reasons carry over to later statements, which may lack the other row that caused them.
LASTING_REASONS = (ReviewReason.TAKEN_BACK, ReviewReason.REPEATED)


def references_in(statement: Statement) -> set[str]:
    return {payment.key for payment in statement.payments} - {""}


def generated_reference(key: str) -> str:
    """The reference of a kept row that has no usable one."""
    return f"{GENERATED_PREFIX}{key[:16].upper()}"


class StoredMatches:
    """The stored payments, lines and review rows that concern one statement."""

    def __init__(
        self, tenant: Tenant, statement: Statement, findings: list[ComparedPayment]
    ) -> None:
        self.tenant = tenant
        self.names_payers = bool(statement.headers.keys() & {"account", "phone"})
        keys = {key for row in statement.payments for key in row.keys}
        self.payments = queries.payments_by_key(tenant, keys)
        self.second_lines = queries.standing_lines_by_key(tenant, keys - references_in(statement))
        self.by_key = {
            r.key: r for r in queries.kept_rows(tenant, "key", [f.key for f in findings])
        }
        rows = queries.kept_rows(tenant, "digest", statement.digests)
        self.by_digest = {r.digest: r for r in rows if r.status != ReviewStatus.CLEARED}
        self.lasting_reasons = {
            row.match_key: ReviewReason(row.reason)
            for row in queries.kept_rows(tenant, "match_key", keys)
            if row.reason in LASTING_REASONS
        }
        voided = [f.movement.key for f in findings if f.movement and self._is_voided(f.movement)]
        self.lines_of_voided = queries.standing_lines_by_key(tenant, voided)
        self.unreferenced = self._assigned_without_references(statement, findings)
        self.from_gateways: dict[tuple[int | None, int], list[Payment]] = {}
        if statement.period and any("_" in row.reference for row in statement.payments):
            start, end = statement.period.start - NEARBY, statement.period.end + 2 * NEARBY
            for known in queries.payments_between(tenant, start, end).filter(
                reference__contains="_"
            ):
                if known.match_key not in keys:
                    self.from_gateways.setdefault((known.subscriber_id, known.amount), []).append(
                        known
                    )

    def _is_voided(self, row: Movement) -> bool:
        return any(known.status == Status.VOID for known in self.payments.get(row.key, []))

    def _assigned_without_references(
        self, statement: Statement, findings: list[ComparedPayment]
    ) -> dict[tuple[int | None, int], list[Payment]]:
        """Other files' rows that were booked under a reference of ours, by holder and amount."""
        found = defaultdict(list)
        if statement.period:
            start, end = statement.period.start - NEARBY, statement.period.end + 2 * NEARBY
            own = {generated_reference(finding.key) for finding in findings}
            for known in queries.payments_between(self.tenant, start, end).filter(
                source=Source.STATEMENT, reference__startswith=GENERATED_PREFIX, line__isnull=False
            ):
                if known.reference not in own:
                    found[known.subscriber_id, known.amount].append(known)
        return found

    def add_doubts(self, finding: ComparedPayment, verdict: Verdict) -> None:
        """Set the reasons for review that need both the file and the books."""
        row = finding.movement
        assert row
        lasting_reason = next(
            (self.lasting_reasons[key] for key in row.keys if key in self.lasting_reasons), None
        )
        if finding.reason == ReviewReason.TAKEN_BACK and (
            verdict.payment or verdict.status == Status.MATCHED
        ):
            mark_as_reversal(self.tenant, finding, verdict.payment, row.refunded)
        elif finding.reason == ReviewReason.VOIDED:
            self._match_voided_to_typed_line(finding)
        elif (
            lasting_reason
            and finding.ledger_amount is None
            and finding.reason != ReviewReason.TAKEN_BACK
        ):
            finding.reason, finding.detail = lasting_reason, ""
        elif row.doubt:
            return
        elif self._is_reference_reused(finding, verdict):
            finding.reason, finding.payment_id, finding.ledger_amount = (
                ReviewReason.REFERENCE_REUSED,
                None,
                None,
            )
        elif finding.ledger_amount is None:
            if line_ids := self._lines_under_other_references(row, verdict):
                finding.reason, finding.journal_id = ReviewReason.LOOKS_BOOKED, line_ids[0]
            elif finding.reason == ReviewReason.NO_SUBSCRIBER and not (
                self.names_payers or row.phone
            ):
                # The file has no column for payers, so its rows can only be compared, and not
                # credited.
                finding.reason = None
        if finding.reason:
            finding.report = None

    def _match_voided_to_typed_line(self, finding: ComparedPayment) -> None:
        line = self.lines_of_voided.get(match_key(finding.reference))
        if line and line.source_account == Account.CASH:
            finding.reason, finding.journal_id, finding.user_id = None, line.id, line.subscriber_id
            finding.ledger_amount = self.tenant.currency.to_decimal(line.amount)

    def _is_reference_reused(self, finding: ComparedPayment, verdict: Verdict) -> bool:
        """Whether the reference was used on another day, which shows that the payer wrote it."""
        paid_at, line = finding.period.start, verdict.line
        is_old = line and line.request_id.startswith(OLD_STATEMENT_KEYS)
        if line and is_old and paid_at > line.created_at + SAME_PAYMENT_WITHIN:
            return True  # it was paid after the statement that booked this line
        earlier = self.payments.get(verdict.report.match_key, [])
        gaps = [abs(p.paid_at - paid_at) for p in earlier if p.source == Source.STATEMENT]
        return bool(gaps) and min(gaps) > SAME_PAYMENT_WITHIN

    def _lines_under_other_references(self, row: Movement, verdict: Verdict) -> list[int | None]:
        """The lines of what may be this payment, booked under another of its provider's ids."""
        line_ids: list[int | None] = []
        if " " not in row.second_reference:
            for key in row.keys - {row.key}:
                line_ids += [payment.line_id for payment in self.payments.get(key, [])]
                line_ids += [self.second_lines[key].id] if key in self.second_lines else []
        # Stripe has an id for the charge, the payment intent and the balance transaction.
        kind, (start, end) = row.reference.partition("_")[0], verdict.report.period
        for known in self.from_gateways.get((verdict.subscriber_id, verdict.report.amount), []):
            is_near = start - NEARBY <= known.paid_at <= end + NEARBY
            if is_near and known.reference.partition("_")[0] != kind:
                line_ids.append(known.line_id)
        for known in self.unreferenced.get((verdict.subscriber_id, verdict.report.amount), []):
            if verdict.payee and start - NEARBY <= known.paid_at <= end + NEARBY:
                line_ids.append(known.line_id)
        return line_ids

    def apply_earlier_decision(self, finding: ComparedPayment) -> None:
        """Apply what a person decided about this row when an earlier statement had it."""
        row = finding.movement
        assert row
        candidates = [self.by_key.get(finding.key), self.by_digest.get(row.digest)]
        kept = [found for found in candidates if found and found.status != ReviewStatus.CLEARED]
        if finding.is_reversal or not kept:
            return
        booked = next((found for found in kept if found.payment), None)
        is_void = booked and booked.payment and booked.payment.status == Status.VOID
        if booked and not (is_void and finding.list_name == "matched"):
            self._copy_booking(finding, booked, row.refunded)
        elif finding.list_name == "matched":
            return
        elif any(found.status == ReviewStatus.DISMISSED for found in kept):
            finding.is_dismissed, finding.report = True, None
        elif finding.reason and kept[0].key == finding.key:
            finding.row_id = kept[0].id

    def _copy_booking(
        self, finding: ComparedPayment, kept: StatementRow, refunded: Decimal
    ) -> None:
        payment = kept.payment
        assert payment
        finding.row_id, finding.payment_id, finding.journal_id = (
            kept.id,
            payment.id,
            payment.line_id,
        )
        finding.user_id, finding.manager_id = payment.subscriber_id, payment.manager_id
        finding.ledger_amount = self.tenant.currency.to_decimal(payment.amount)
        finding.reason, finding.detail, finding.report = None, "", None
        if refunded and kept.reason != ReviewReason.TAKEN_BACK:
            mark_as_reversal(self.tenant, finding, payment, refunded)
        elif payment.status == Status.UNASSIGNED:
            finding.reason = ReviewReason(payment.reason)
        elif payment.status == Status.VOID:
            finding.reason = ReviewReason.VOIDED
