from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from core import clock
from core.text import one_line
from payments.models import Payment
from payments.statements.reasons import ReviewReason
from tenants.models import Record, TenantOwned
from wallets.models import MAX_METHOD_LENGTH, MAX_REFERENCE_LENGTH, Line, Subscriber

MAX_LAYOUT_NAME_LENGTH = 100

# With these, the statement's figure may not be what came in, so a person has to give the amount.
AMOUNT_IN_DOUBT = {
    ReviewReason.COLUMN_UNREAD,
    ReviewReason.UNIT_UNKNOWN,
    ReviewReason.TAKEN_BACK,
    ReviewReason.OTHER_CURRENCY,
    ReviewReason.TOO_LARGE,
}


class SavedLayout(TenantOwned):
    """A person's choices for reading every statement that has these headers."""

    name = models.CharField(_("name"), max_length=MAX_LAYOUT_NAME_LENGTH, validators=[one_line])
    headers = models.JSONField()
    headers_key = models.CharField(max_length=64)
    choices = models.JSONField()  # a `layouts.LayoutChoices`
    saved_at = models.DateTimeField(default=clock.now)

    class Meta:
        db_table = "statement_layouts"
        verbose_name = _("statement layout")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "headers_key"], name="statement_layout_key")
        ]

    def __str__(self) -> str:
        return self.name


class ReviewStatus(models.TextChoices):
    WAITING = "waiting", _("Waiting")
    ASSIGNED = "assigned", _("Assigned")
    LINKED = "linked", _("Linked")
    DISMISSED = "dismissed", _("Dismissed")
    CLEARED = "cleared", _("Cleared by a later statement")


# The statuses that no person has chosen.
UNDECIDED = (ReviewStatus.WAITING, ReviewStatus.CLEARED)


class StatementRow(TenantOwned):
    """A row that needed review. It is not in the books unless it has a `payment`."""

    # A later statement finds this row by `key`, a hash of its values. If the layout has changed, it
    # finds it by `digest`, a hash of its raw cells.
    key = models.CharField(max_length=64)
    digest = models.CharField(max_length=64, blank=True)
    # A reversal is about money that has left, so it can only be dismissed.
    is_reversal = models.BooleanField(default=False)

    method = models.CharField(max_length=MAX_METHOD_LENGTH)
    reference = models.CharField(max_length=MAX_REFERENCE_LENGTH, blank=True)
    match_key = models.TextField(blank=True)  # empty if the reference cannot be booked
    amount = models.BigIntegerField(null=True)  # null in another currency, or if it is too large
    amount_as_read = models.CharField(max_length=40)
    currency = models.CharField(max_length=40)
    paid_at = models.DateTimeField()
    paid_until = models.DateTimeField()  # later than `paid_at` if the row gives only a day
    account = models.TextField(blank=True)
    phone = models.TextField(blank=True)
    payer_name = models.TextField(blank=True)
    description = models.TextField(blank=True)

    reason = models.CharField(max_length=24, choices=ReviewReason)
    message = models.TextField(blank=True)  # more detail than the reason's label, if any
    subscriber = models.ForeignKey(Subscriber, models.PROTECT, "+", null=True, db_index=False)
    # A journal line that may be this same payment.
    line = models.ForeignKey(Line, models.PROTECT, "+", null=True, db_index=False)
    status = models.CharField(max_length=16, choices=ReviewStatus, default=ReviewStatus.WAITING)
    payment = models.ForeignKey(Payment, models.PROTECT, "+", null=True, db_index=False)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        db_table = "statement_rows"
        verbose_name = _("statement row")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "key"], name="statement_row_key"),
        ]
        indexes = [
            models.Index(fields=["tenant", "digest"], name="statement_row_by_digest"),
            models.Index(fields=["tenant", "match_key"], name="statement_row_by_reference"),
            models.Index(fields=["tenant", "status", "id"], name="statement_row_by_status"),
        ]

    def __str__(self) -> str:
        return self.reference or f"{self.amount_as_read} {self.currency}"

    @property
    def why(self) -> str:
        return self.message or str(ReviewReason(self.reason).label)

    @property
    def is_open(self) -> bool:
        """Whether it may still be booked. A dismissal may have been a mistake."""
        bookable = (ReviewStatus.WAITING, ReviewStatus.DISMISSED)
        return self.status in bookable and not self.is_reversal

    @property
    def certain_amount(self) -> int | None:
        return None if self.reason in AMOUNT_IN_DOUBT else self.amount


class RowDecision(Record):
    """What a person did with a row, and the key that did it."""

    row = models.ForeignKey(StatementRow, models.PROTECT, "decisions")
    status = models.CharField(max_length=16, choices=ReviewStatus)
    payment = models.ForeignKey(Payment, models.PROTECT, "+", null=True, db_index=False)

    append_only = True

    class Meta:
        db_table = "statement_decisions"
        verbose_name = _("decision on a statement row")
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "request_id"], name="statement_decision_request_id"
            ),
            models.UniqueConstraint(
                fields=["row"], condition=Q(payment__isnull=False), name="statement_row_booked_once"
            ),
        ]
