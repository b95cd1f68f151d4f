from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from activations.models.plans import Plan
from activations.models.sales import Activation
from activations.periods import Span
from tenants.actors import Actor
from tenants.models import Record
from wallets.models import Subscriber, subscriber_history_filter


class Loan(Record):
    """Days lent after a plan has ended. What is used of them comes out of the next period.

    It is written under its subscriber's wallet's lock.
    """

    subscriber = models.ForeignKey(Subscriber, models.PROTECT, "loans")
    plan = models.ForeignKey(Plan, models.PROTECT, "+", db_index=False)
    days = models.PositiveSmallIntegerField()
    started_at = models.DateTimeField()
    expires_at = models.DateTimeField()
    quota_bytes = models.BigIntegerField(null=True)
    online_seconds = models.BigIntegerField(null=True)
    # What had been used when the lent days last gave way to other terms. Until then the
    # subscription has the figures.
    elapsed_seconds = models.BigIntegerField(default=0)
    used_bytes = models.BigIntegerField(default=0)
    used_seconds = models.BigIntegerField(default=0)
    repaid_by = models.ForeignKey(Activation, models.PROTECT, "repaid_loans", null=True)

    legs = ("grace:terms",)

    class Meta:
        db_table = "loans"
        verbose_name = _("loan of days")
        constraints = [
            models.UniqueConstraint(fields=["tenant", "request_id"], name="loan_request_id")
        ]
        indexes = [models.Index(fields=["tenant", "id"], name="loan_order")]

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return subscriber_history_filter(actor)

    @classmethod
    def own_rows(cls, subscriber_id: int) -> Q:
        return Q(subscriber_id=subscriber_id)

    @property
    def span(self) -> Span:
        return Span(self.started_at, self.expires_at)
