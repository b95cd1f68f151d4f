"""Every record has exactly its legs, and every leg its record.

A record's line must bear the record's own key, and keys are unique, so no two records share one.
"""

from typing import Any

from django.db.models import Case, F, OuterRef, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Cast, Concat

from activations.models import Activation, PayWith, Refund
from books.reconciliation.findings import Faults, each, lacking, unlike, with_leg, without_leg
from cards.models import Batch, Mode, Redemption, Void
from submissions.models import REFUNDED, Purchase, PurchaseStatus, Submission
from tenants.models import Tenant
from wallets.models import Account, Kind, Line

KEY = F("request_id")
IS_CARD_LEG = Q(request_id__endswith=":activation:card")  # a redemption that paid for a plan
IS_REDEEM_LEG = Q(request_id__endswith=":redeem:activation")  # an activation that a card granted


def _paid_by_line(records: QuerySet[Any], kind: Kind, key: Any, **columns: Any) -> Faults:
    """Each of `records` has the line that its `amount` calls for, and each line its record."""
    yield from unlike(records.filter(amount=0), line=None)
    priced = records.exclude(amount=0)
    yield from each(priced.filter(line=None), "line", "one", "none")
    expected = {"request_id": key, "kind": kind, "amount": F("amount"), **columns}
    yield from unlike(
        priced.exclude(line=None), **{f"line__{name}": value for name, value in expected.items()}
    )


def _if_a_managers(wallet: str) -> Case:
    return Case(When(line__source_account=Account.MANAGER, then=wallet))


def batches(tenant: Tenant) -> Faults:
    """Every batch was paid for at face value, and every void went back to that payer."""
    yield from _paid_by_line(
        Batch.of(tenant).annotate(amount=F("value") * F("count")),
        Kind.BATCH,
        with_leg(KEY, "batch:wallet"),
        source=_if_a_managers("actor__wallet"),
    )
    yield from unlike(Void.of(tenant), amount=F("count") * F("batch__value"))
    yield from _paid_by_line(
        Void.of(tenant),
        Kind.VOID,
        with_leg(KEY, "void:wallet"),
        destination=F("batch__line__source"),
    )


def redemptions(tenant: Tenant) -> Faults:
    """Every redemption credited its card's value, or granted its card's plan."""
    rows = Redemption.of(tenant)
    yield from unlike(rows, amount=F("card__batch__value"), mode=F("card__batch__mode"))
    yield from _paid_by_line(
        rows.filter(mode=Mode.BALANCE),
        Kind.REDEEM,
        Case(
            When(IS_CARD_LEG, KEY), default=with_leg(KEY, "redeem:wallet"), output_field=TextField()
        ),
        destination=F("subscriber__wallet"),
        destination_balance=F("new_balance"),
    )
    yield from unlike(
        rows.filter(mode=Mode.PLAN),
        activation__request_id=Case(
            When(IS_CARD_LEG, without_leg(KEY, "activation:card")),
            default=with_leg(KEY, "redeem:activation"),
        ),
        activation__subscriber=F("subscriber"),
        activation__plan=F("card__batch__plan"),
        activation__amount=F("amount"),
        activation__line=F("line"),
    )
    bought = Activation.of(tenant).filter(
        request_id=without_leg(OuterRef("request_id"), "activation:card"),
        subscriber=OuterRef("subscriber"),
        pay_with=PayWith.CARD,
    )
    yield from lacking(rows.filter(IS_CARD_LEG), "activation", bought)


def activations(tenant: Tenant) -> Faults:
    """Every activation was paid for by whom it says."""
    rows = Activation.of(tenant)
    by_manager, by_plan_card = Q(pay_with=PayWith.MANAGER), Q(redemption__isnull=False)
    yield from _paid_by_line(
        rows,
        Kind.ACTIVATION,
        Case(
            When(IS_REDEEM_LEG, with_leg(without_leg(KEY, "redeem:activation"), "redeem:wallet")),
            default=with_leg(KEY, "activation:wallet"),
        ),
        subscriber=F("subscriber"),
        source=Case(
            When(by_manager, _if_a_managers("actor__wallet")),
            When(by_plan_card, None),
            default="subscriber__wallet",
        ),
    )
    card_leg = Redemption.of(tenant).filter(
        request_id=with_leg(OuterRef("request_id"), "activation:card")
    )
    yield from lacking(rows.filter(pay_with=PayWith.CARD, redemption=None), "redemption", card_leg)


def refunds(tenant: Tenant) -> Faults:
    """Every refund took back its activation's line."""
    rows = Refund.of(tenant)
    yield from unlike(rows, amount=F("activation__amount"))
    yield from _paid_by_line(
        rows, Kind.REFUND, with_leg(KEY, "refund:wallet"), reverses=F("activation__line")
    )


def strays(tenant: Tenant) -> Faults:
    """Every line that can only be a leg belongs to a record."""
    for kind, table in (
        (Kind.BATCH, Batch),
        (Kind.VOID, Void),
        (Kind.REDEEM, Redemption),
        (Kind.ACTIVATION, Activation),
        (Kind.REFUND, Refund),
    ):
        record = table.unscoped.filter(line=OuterRef("id"))
        yield from lacking(Line.of(tenant).filter(kind=kind), f"{table._meta.verbose_name}", record)


def submissions(tenant: Tenant) -> Faults:
    """Every job was charged once and refunded if it ended so; every purchase was credited once."""
    jobs = Submission.of(tenant).annotate(amount=F("price"))
    refunded = jobs.filter(status__in=REFUNDED)
    confirmed = Purchase.of(tenant).filter(status=PurchaseStatus.CONFIRMED)
    for records, kind, side, prefix, suffix in (
        (jobs, Kind.SUBMISSION, "source", "sys-submission-", ""),
        (refunded, Kind.SUBMISSION_REFUND, "destination", "sys-submission-", "-refund"),
        (confirmed, Kind.PURCHASE, "destination", "sys-purchase-", ""),
    ):
        key = Concat(
            Value(prefix), Cast("id", TextField()), Value(suffix), output_field=TextField()
        )
        keyed: QuerySet[Any] = records.annotate(key=key, wallet=F("actor__wallet"))
        lines = Line.of(tenant).filter(kind=kind)
        line = lines.filter(
            request_id=OuterRef("key"), amount=OuterRef("amount"), **{side: OuterRef("wallet")}
        )
        yield from lacking(keyed, f"{kind} line of its amount, on its maker's wallet", line)
        # A set difference, since no index leads from a key back to the row that it was made from.
        unclaimed = lines.values("request_id").difference(keyed.values("key"))
        what = f"{records.model._meta.verbose_name} that calls for it"
        yield from each(lines.filter(request_id__in=unclaimed), what, "one", "none")
