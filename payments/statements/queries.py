"""What the books, and earlier statements, say of a statement's rows."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet

from core.chunks import chunks
from payments.matching import OLD_STATEMENT_KEYS, typed_lines
from payments.models import Payment, Status
from payments.statements.layouts import LayoutChoices
from payments.statements.models import ReviewStatus, SavedLayout, StatementRow
from payments.statements.reading.opening import SavedChoices
from payments.statements.reasons import ReviewReason
from payments.suggestions import Suggestion, likely_subscribers
from tenants.actors import Actor
from tenants.models import Tenant
from wallets.lookalikes import LinesByReference
from wallets.models import CASH, PAID_KINDS, Account, Line, PaymentMethod

LINKS_WITHIN = timedelta(days=14)
LINKS_OFFERED = 20
# A row with one of these reasons stops waiting once its payment has been booked from elsewhere.
PAYEE_UNKNOWN_REASONS = [
    ReviewReason.NO_SUBSCRIBER,
    ReviewReason.AMBIGUOUS,
    ReviewReason.SUBSCRIBER_DISABLED,
    ReviewReason.BEFORE_IMPORT,
    ReviewReason.LOOKS_BOOKED,
]


def saved_choices(tenant: Tenant) -> list[SavedChoices]:
    layouts = SavedLayout.of(tenant).order_by("id")
    return [
        SavedChoices(one.name, one.headers_key, LayoutChoices.from_json(one.choices))
        for one in layouts
    ]


def waiting_rows(actor: Actor) -> QuerySet[StatementRow]:
    """The rows that a person still has to assign, link or dismiss."""
    same = {"match_key": OuterRef("match_key"), "amount": OuterRef("amount")}
    booked = Exists(Payment.of(actor.tenant).filter(**same).exclude(status=Status.VOID)) | Exists(
        Line.of(actor.tenant).filter(~Line.undone(), source_account=Account.CASH, **same)
    )
    rows = StatementRow.visible_to(actor).filter(status=ReviewStatus.WAITING)
    return rows.exclude(Q(reason__in=PAYEE_UNKNOWN_REASONS) & booked)


def rows_with_status(actor: Actor, status: str | None) -> QuerySet[StatementRow]:
    if status == ReviewStatus.WAITING:
        return waiting_rows(actor)
    rows = StatementRow.visible_to(actor)
    return rows.filter(status=status) if status else rows


def lines_to_link(tenant: Tenant, row: StatementRow) -> list[Line]:
    """The lines booked by hand that may be this row: those of its amount, near its date."""
    lines = typed_lines(tenant).filter(
        _paid_between(row.paid_at - LINKS_WITHIN, row.paid_until + LINKS_WITHIN),
        source_account=Account.CASH,
        amount=row.amount or 0,
    )
    found = set(lines.select_related("subscriber").order_by("-id")[:1000])
    if row.line and row.reason == ReviewReason.LOOKS_BOOKED:
        found.add(row.line)

    def distance(line: Line) -> tuple[bool, bool, timedelta]:
        is_theirs = bool(row.subscriber_id) and line.subscriber_id == row.subscriber_id
        return line.id != row.line_id, not is_theirs, abs(when_paid(line) - row.paid_at)

    return sorted(found, key=distance)[:LINKS_OFFERED]


def likely_payees(actor: Actor, row: StatementRow) -> list[Suggestion]:
    """The few subscribers that a row is most likely for, by the clues that a payment gives."""
    unsaved = Payment(
        tenant_id=row.tenant_id,
        account=row.account or row.description,
        phone=row.phone,
        payer_name=row.payer_name,
        paid_at=row.paid_at,
    )
    return likely_subscribers(actor, unsaved)


def when_paid(line: Line) -> datetime:
    return line.paid_at or line.created_at


def kept_rows(tenant: Tenant, column: str, values: Collection[str]) -> Iterator[StatementRow]:
    """The kept rows whose `column` is one of `values`, oldest first."""
    rows = StatementRow.of(tenant).select_related("payment")
    for some in chunks(values) if rows.exists() else ():
        yield from sorted(rows.filter(**{f"{column}__in": some}), key=lambda row: row.id)


def payments_by_key(tenant: Tenant, keys: Collection[str]) -> dict[str, list[Payment]]:
    found = defaultdict(list)
    for some in chunks(keys):
        for payment in Payment.of(tenant).filter(match_key__in=some):
            found[payment.match_key].append(payment)
    return found


def standing_lines_by_key(tenant: Tenant, keys: Collection[str]) -> dict[str, Line]:
    found: dict[str, Line] = {}
    for some in chunks(keys):
        booked = LinesByReference(tenant, some)
        found |= {key: line for key in some for line in booked[key] if not line.is_undone}
    return found


def lines_with_references(tenant: Tenant, start: datetime, end: datetime) -> QuerySet[Line]:
    """The standing lines that say money came in this period, each under a reference."""
    return (
        Line.of(tenant)
        .filter(_paid_between(start, end), ~Line.undone())
        .filter(kind__in=PAID_KINDS, match_key__isnull=False)
        .exclude(source_account=Account.GOODWILL)
        # Those are dated when their statement was applied, and not when they were paid.
        .exclude(request_id__startswith=OLD_STATEMENT_KEYS)
        .order_by("id")
    )


def payments_between(tenant: Tenant, start: datetime, end: datetime) -> QuerySet[Payment]:
    payments = Payment.of(tenant).filter(paid_at__gte=start, paid_at__lt=end)
    return payments.exclude(status=Status.VOID).order_by("id")


def _paid_between(start: datetime, end: datetime) -> Q:
    return Q(paid_at__gte=start, paid_at__lt=end) | Q(
        paid_at__isnull=True, created_at__gte=start, created_at__lt=end
    )


def statement_methods(tenant: Tenant) -> list[str]:
    """The methods that a statement may cover: all that are in use, but cash."""
    methods = PaymentMethod.of(tenant).filter(retired=False).exclude(key=CASH)
    return list(methods.order_by("key").values_list("name", flat=True))
