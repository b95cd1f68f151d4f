"""Payments agree with the journal, so each is counted once and none is lost."""

from collections import Counter

from django.db.models import (
    BigIntegerField,
    Case,
    Exists,
    F,
    OuterRef,
    Q,
    Subquery,
    Sum,
    Value,
    When,
)
from django.db.models.functions import Coalesce

from activations.models import Refund
from core.checks import Discrepancies, Discrepancy, check, mismatches, missing, report_each
from payments.models import (
    METHOD_KEY_PREFIX,
    MOVE_KEY_PREFIX,
    EntryKind,
    MethodChange,
    Payment,
    PaymentEntry,
    PaymentMove,
    Status,
)
from tenants.models import Tenant
from wallets.checks import DEPOSIT_OF_A_PAYMENT, RELEASES_A_PAYMENT, UNDOING_KINDS
from wallets.models import Account, Kind, Line

_KIND_OF_LINE = {
    EntryKind.LINKED: Kind.PAYMENT_LINKED,
    EntryKind.VOIDED: Kind.PAYMENT_VOID,
    EntryKind.RETURNED: Kind.RETURN,
    EntryKind.RETURN_UNDONE: Kind.RETURN_UNDONE,
}


@check
def suspense(tenant: Tenant) -> Discrepancies:
    """The suspense account holds just what remains of the unassigned payments."""
    into, out_of = Q(destination_account=Account.SUSPENSE), Q(source_account=Account.SUSPENSE)
    moved = Line.of(tenant).aggregate(
        into=Sum("amount", filter=into, default=0), out_of=Sum("amount", filter=out_of, default=0)
    )
    waiting = Payment.of(tenant).filter(status=Status.UNASSIGNED)
    expected = int(waiting.aggregate(sum=Sum(F("amount") - F("returned"), default=0))["sum"])
    if (balance := int(moved["into"] - moved["out_of"])) != expected:
        yield Discrepancy(Line._meta.db_table, None, "suspense balance", expected, balance)


@check
def payments(tenant: Tenant) -> Discrepancies:
    """Each payment came in from cash once, is held by a standing line, and knows its returns."""
    rows = Payment.of(tenant)
    yield from mismatches(
        rows.exclude(received_line=None),
        received_line__amount=F("amount"),
        received_line__source_account=Account.CASH,
    )
    moves = PaymentEntry.unscoped.filter(payment=OuterRef("id"))
    never_moved = rows.filter(
        ~Exists(moves.exclude(kind=EntryKind.METHOD_CHANGED)), received_line=None
    )
    yield from mismatches(never_moved, line__amount=F("amount"), line__source_account=Account.CASH)
    yield from mismatches(
        rows,
        line__reversals=None,
        subscriber=F("line__subscriber"),
        manager=F("line__destination__manager"),
    )
    change = Case(When(kind=EntryKind.RETURNED, then=F("amount")), default=-F("amount"))
    returns = PaymentEntry.unscoped.filter(
        payment=OuterRef("id"), kind__in=[EntryKind.RETURNED, EntryKind.RETURN_UNDONE]
    )
    net = returns.values("payment").annotate(net=Sum(change)).values("net")
    yield from mismatches(
        rows.annotate(returned_amount=F("returned")),
        returned_amount=Coalesce(Subquery(net), Value(0), output_field=BigIntegerField()),
    )
    is_gone = Q(returned=F("amount"))
    yield from report_each(
        rows.filter(is_gone ^ Q(status=Status.RETURNED)),
        "status",
        "one that agrees with its returns",
        "another",
    )


@check
def payment_lines(tenant: Tenant) -> Discrepancies:
    """Every entry has its line, and every line that moves a payment has its record."""
    lines, entries = Line.of(tenant), PaymentEntry.of(tenant)
    posted_nothing = Q(kind=EntryKind.RELEASED) | Q(kind=EntryKind.METHOD_CHANGED, amount=0)
    yield from mismatches(entries.exclude(posted_nothing), line__amount=F("amount"))
    for kind, kind_of_line in _KIND_OF_LINE.items():
        yield from mismatches(entries.filter(kind=kind), line__kind=kind_of_line)
    moves_one = Q(source_account=Account.SUSPENSE) | Q(kind__in=_KIND_OF_LINE.values())
    yield from missing(
        lines.filter(moves_one), "payment entry", entries.filter(line=OuterRef("id"))
    )
    brings_one = Q(kind=Kind.PAYMENT) | (DEPOSIT_OF_A_PAYMENT & Q(source_account=Account.CASH))
    payment = Payment.unscoped.filter(received_line=OuterRef("id"))
    yield from missing(lines.filter(brings_one), "payment", payment)
    release = entries.filter(kind=EntryKind.RELEASED, line=OuterRef("reverses"))
    releasing = lines.filter(RELEASES_A_PAYMENT, kind__in=UNDOING_KINDS)
    yield from missing(releasing, "payment that it released", release)


@check
def payment_moves(tenant: Tenant) -> Discrepancies:
    """Each move gave a line's money to another subscriber, and refunded what it says."""
    moves = PaymentMove.of(tenant)
    yield from mismatches(moves, line__corrects=F("wrong_line"), line__kind=Kind.DEPOSIT)
    yield from mismatches(
        moves.exclude(activation=None), activation__subscriber=F("line__subscriber")
    )
    yield from missing(moves, "reversal", Line.unscoped.filter(reverses=OuterRef("wrong_line")))
    refunds = Refund.of(tenant).filter(request_id__startswith=MOVE_KEY_PREFIX)
    refunded: Counter[int] = Counter()
    for key, amount in refunds.values_list("request_id", "amount").iterator():
        refunded[_subject_id(key, MOVE_KEY_PREFIX)] += amount
    for move_id, line_id, amount in moves.values_list("id", "wrong_line_id", "refunded").iterator():
        if amount != refunded[line_id]:
            table = PaymentMove._meta.db_table
            yield Discrepancy(table, move_id, "refunded", refunded[line_id], amount)


@check
def method_changes(tenant: Tenant) -> Discrepancies:
    """What a change took from one method it gave to another, for as many payments as it says."""
    lines = Line.of(tenant).filter(kind=Kind.METHOD_CHANGE)
    yield from mismatches(
        lines.exclude(corrects=None),
        amount=F("corrects__amount"),
        source_account=F("corrects__destination_account"),
    )
    second = Line.unscoped.filter(corrects=OuterRef("id"))
    yield from missing(lines.filter(corrects=None), "line under the new method", second)
    entries = PaymentEntry.of(tenant).filter(kind=EntryKind.METHOD_CHANGED)
    keys = entries.values_list("request_id", flat=True).iterator()
    counts = Counter(_subject_id(key, METHOD_KEY_PREFIX) for key in keys)
    for change_id, count in MethodChange.of(tenant).values_list("id", "count"):
        if count != counts[change_id]:
            yield Discrepancy(
                MethodChange._meta.db_table, change_id, "count", counts[change_id], count
            )


def _subject_id(key: str, prefix: str) -> int:
    text = key.removeprefix(prefix).partition("-")[0]
    return int(text) if text.isdecimal() else 0
