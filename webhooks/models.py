import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from core import clock
from core.jobs import Job
from core.sealing import SealedField
from tenants.actors import Actor
from tenants.models import Manager, TenantOwned


class EventType(models.TextChoices):
    DEPOSIT_CREATED = "deposit.created"
    JOURNAL_REVERSED = "journal.reversed"
    CARD_REDEEMED = "card.redeemed"
    CARD_BATCH_READY = "card_batch.ready"
    ACTIVATION_CREATED = "activation.created"
    ACTIVATION_REFUNDED = "activation.refunded"
    SUBMISSION_SUBMITTED = "submission.submitted"
    SUBMISSION_FAILED = "submission.failed"
    SUBMISSION_CANCELLED = "submission.cancelled"
    CREDITS_PURCHASED = "credits.purchased"


class Endpoint(TenantOwned):
    manager = models.ForeignKey(Manager, models.PROTECT, related_name="+")
    url = models.CharField(max_length=2000)
    events = models.JSONField(default=list, blank=True)  # empty means all
    secret = SealedField(purpose="webhook secret")
    enabled = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        db_table = "webhook_endpoints"
        verbose_name = _("webhook endpoint")
        indexes = [models.Index(fields=["tenant", "id"], name="endpoint_order")]

    @classmethod
    def share_of(cls, actor: Actor) -> models.Q:
        return models.Q(manager_id=actor.manager_id)


class Delivery(TenantOwned, Job):
    """One event for one endpoint: a row of the outbox."""

    uuid = models.UUIDField(default=uuid.uuid4)
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, related_name="deliveries")
    type = models.CharField(max_length=32, choices=EventType)
    body = models.TextField()  # the exact text that is signed and sent
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        db_table = "webhook_deliveries"
        verbose_name = _("delivery")
