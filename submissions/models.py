from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from core.money import MAX_AMOUNT
from tenants.actors import Actor
from tenants.models import Record, TenantOwned
from tenants.roles import Action
from wallets.models import Line

MAX_TYPE_LENGTH = 64
AMOUNT = [MinValueValidator(1), MaxValueValidator(MAX_AMOUNT)]

type_name = RegexValidator(
    r"\A\w([\w .:-]*\w)?\Z", _("Use letters and digits, with spaces or _ . : - between them.")
)


class Rate(TenantOwned):
    """One row of the rate card. A submission copies its price, so a rate may change or go."""

    type = models.CharField(_("type"), max_length=MAX_TYPE_LENGTH, validators=[type_name])
    price = models.BigIntegerField(_("price"), validators=AMOUNT)

    class Meta:
        db_table = "rates"
        verbose_name = _("rate")
        constraints = [models.UniqueConstraint(fields=["tenant", "type"], name="rate_type")]

    def __str__(self) -> str:
        return self.type

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return Q()


class SubmissionStatus(models.TextChoices):
    QUEUED = "queued", _("Queued")
    SUBMITTED = "submitted", _("Done")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


REFUNDED = (SubmissionStatus.FAILED, SubmissionStatus.CANCELLED)


class Submission(Record):
    """A job that its `actor` ordered and paid for. `request_id` holds the idempotencyKey."""

    type = models.CharField(_("type"), max_length=MAX_TYPE_LENGTH)
    price = models.BigIntegerField(_("price"))
    status = models.CharField(
        _("status"), max_length=16, choices=SubmissionStatus, default=SubmissionStatus.QUEUED
    )
    ended_at = models.DateTimeField(null=True, blank=True)
    ended_by = models.ForeignKey(
        "tenants.Manager", models.PROTECT, "+", null=True, blank=True, db_index=False
    )
    # The line that paid. It is set in the same transaction, since that line's key holds this id.
    line = models.OneToOneField(Line, models.PROTECT, related_name="submission", null=True)
    size_chars = models.PositiveIntegerField()  # of the two below, to size a page without them
    # JSON as text, since a JSONField would round numbers, reorder keys and refuse "\u0000".
    payload = models.TextField()
    result = models.TextField(default="null")

    class Meta:
        db_table = "submissions"
        verbose_name = _("submission")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "request_id"], name="submission_request_id"),
            models.CheckConstraint(
                name="submission_is_queued_or_ended",
                condition=Q(status=SubmissionStatus.QUEUED, ended_at__isnull=True)
                | (~Q(status=SubmissionStatus.QUEUED) & Q(ended_at__isnull=False)),
            ),
        ]
        indexes = [
            models.Index(fields=["tenant", "id"], name="submission_order"),
            models.Index(fields=["tenant", "status", "id"], name="submission_by_status"),
            models.Index(fields=["tenant", "actor", "id"], name="submission_by_maker"),
        ]

    def __str__(self) -> str:
        return f"{self.type} #{self.id}"

    @property
    def charge_key(self) -> str:
        """The key of the journal line that paid. No caller may use its prefix."""
        return f"sys-submission-{self.id}"

    @property
    def refund_key(self) -> str:
        return f"{self.charge_key}-refund"

    @property
    def refunded(self) -> int:
        return self.price if self.status in REFUNDED else 0

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return Q() if actor.may(Action.WORK_SUBMISSIONS) else super().visibility_filter(actor)


class PurchaseStatus(models.TextChoices):
    PENDING = "pending", _("Pending")
    CONFIRMED = "confirmed", _("Confirmed")
    CANCELLED = "cancelled", _("Cancelled")


class Purchase(Record):
    """Its `actor`'s request to buy credits. No money moves until it is confirmed."""

    amount = models.BigIntegerField(_("amount"))
    status = models.CharField(
        _("status"), max_length=16, choices=PurchaseStatus, default=PurchaseStatus.PENDING
    )
    ended_at = models.DateTimeField(null=True, blank=True)
    # The line that credited it, once it is confirmed: its own, or a deposit of its payment.
    line = models.OneToOneField(Line, models.PROTECT, related_name="purchase", null=True)

    class Meta:
        db_table = "credit_purchases"
        verbose_name = _("credit purchase")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "request_id"], name="purchase_request_id"),
            models.CheckConstraint(
                name="purchase_amount_in_range", condition=Q(amount__range=(1, MAX_AMOUNT))
            ),
        ]
        indexes = [models.Index(fields=["tenant", "id"], name="purchase_order")]

    def __str__(self) -> str:
        return self.reference

    @property
    def reference(self) -> str:
        """What the buyer quotes with their payment."""
        return f"CR-{self.id:06d}"

    @property
    def credit_key(self) -> str:
        """The key of the journal line that credits it. No caller may use its prefix."""
        return f"sys-purchase-{self.id}"
