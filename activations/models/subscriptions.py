from copy import copy
from datetime import datetime
from typing import Any, Self

from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from activations.models.gifts import Extension
from activations.models.loans import Loan
from activations.models.plans import Plan
from activations.models.sales import Activation
from tenants.actors import Actor
from tenants.models import TenantOwned
from tenants.roles import Action
from wallets.models import Subscriber, subscriber_history_filter

# What a subscription and an extension each hold of what the subscriber has. An activation has the
# first row, and leaves the second empty.
TERMS = (
    *("plan_id", "started_at", "expires_at", "quota_bytes", "online_seconds"),
    *("paused_until", "loan_id", "lent_until"),
)


class Status(models.TextChoices):
    NO_PLAN = "no_plan", _("No plan")
    ACTIVE = "active", _("Active")
    EXPIRED = "expired", _("Expired")
    DATA_SPENT = "data_spent", _("Out of quota")
    TIME_SPENT = "time_spent", _("Out of online time")
    PAUSED = "paused", _("Paused")


class RenewalHold(models.TextChoices):
    """Why a payment leaves automatic renewal off."""

    SWITCHED_OFF = "switched_off"  # by a person or a refund, until a person switches it on
    REFUNDED = "refunded"  # it was off already at a refund, and this lasts until the next purchase


class Subscription(TenantOwned):
    """What a subscriber has now, and what they have used. It is written under their wallet's lock.

    Its terms are those of the latest standing activation or of the latest extension on top of it.
    """

    subscriber = models.OneToOneField(Subscriber, models.PROTECT)
    activation = models.ForeignKey(Activation, models.PROTECT, "+", null=True, db_index=False)
    extension = models.ForeignKey(Extension, models.PROTECT, "+", null=True, db_index=False)
    plan = models.ForeignKey(Plan, models.PROTECT, "+", null=True, db_index=False)
    started_at = models.DateTimeField(null=True)  # when use was last counted from zero
    expires_at = models.DateTimeField(null=True)
    quota_bytes = models.BigIntegerField(null=True)
    used_bytes = models.BigIntegerField(default=0)
    online_seconds = models.BigIntegerField(null=True)
    used_seconds = models.BigIntegerField(default=0, db_default=0)
    auto_renew = models.BooleanField(_("renew automatically"), default=False)
    renewal_plan = models.ForeignKey(
        Plan, models.PROTECT, "+", null=True, db_index=False, verbose_name=_("renewal plan")
    )
    # How often the renewal plan's price had risen when it became theirs.
    rises_before = models.IntegerField(default=0, db_default=0)
    # With the switch off, a payment has paid for one period, which is bought by the expiry.
    renews_once = models.BooleanField(default=False, db_default=False)
    # The renewal plan's price to them when a payment covered it. The next period costs no more.
    paid_price = models.BigIntegerField(null=True)
    renewal_hold = models.CharField(
        max_length=16, choices=RenewalHold, blank=True, default="", db_default=""
    )
    # Set in the last minutes of a plan when renewal has bought another. `activation` and
    # `expires_at` are then the new plan's already, and the other terms follow at this instant.
    takeover_at = models.DateTimeField(null=True)
    # It is paused before this instant, so a pause ends with no write. `expires_at` already includes
    # the whole pause, and an early end takes the rest off again.
    paused_until = models.DateTimeField(null=True)
    # The loan whose terms these are, and when its days end. Time after that was given.
    loan = models.ForeignKey(Loan, models.PROTECT, "+", null=True, db_index=False)
    lent_until = models.DateTimeField(null=True)
    has_unpaid_loan = models.BooleanField(default=False, db_default=False)  # spares sales a query

    class Meta:
        db_table = "subscriptions"
        verbose_name = _("subscription")
        indexes = [
            models.Index(fields=["tenant", "expires_at"], name="subscription_by_expiry"),
            models.Index(
                fields=["expires_at"],
                condition=Q(auto_renew=True) | Q(renews_once=True),
                name="subscription_renewing",
            ),
            models.Index(fields=["renewal_plan"], name="subscription_by_renewal_plan"),
            models.Index(
                fields=["takeover_at"],
                condition=Q(takeover_at__isnull=False),
                name="subscription_changing",
            ),
            models.Index(
                fields=["paused_until"],
                condition=Q(paused_until__isnull=False),
                name="subscription_paused",
            ),
        ]

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return Q() if actor.may(Action.SEE_ALL_SUBSCRIBERS) else subscriber_history_filter(actor)

    @classmethod
    def own_rows(cls, subscriber_id: int) -> Q:
        return Q(subscriber_id=subscriber_id)

    @property
    def bytes_left(self) -> int | None:
        return _left(self.quota_bytes, self.used_bytes)

    @property
    def seconds_left(self) -> int | None:
        return _left(self.online_seconds, self.used_seconds)

    def status(self, at: datetime) -> Status:
        if self.expires_at is None:
            return Status.NO_PLAN
        if self.expires_at <= at:
            return Status.EXPIRED
        if self.is_paused(at):
            return Status.PAUSED
        if self.bytes_left == 0:
            return Status.DATA_SPENT
        return Status.TIME_SPENT if self.seconds_left == 0 else Status.ACTIVE

    @staticmethod
    def with_status(status: Status, at: datetime, prefix: str = "") -> Q:
        """`status`, for a query. From `Subscriber`, the prefix is "subscription__"."""

        def where(**lookups: Any) -> Q:
            return Q(**{prefix + lookup: value for lookup, value in lookups.items()})

        quota, online = F(f"{prefix}quota_bytes"), F(f"{prefix}online_seconds")
        has_time = where(expires_at__gt=at) & (
            where(paused_until=None) | where(paused_until__lte=at)
        )
        has_data = has_time & (where(quota_bytes=None) | where(used_bytes__lt=quota))
        return {
            Status.NO_PLAN: where(expires_at=None),
            Status.EXPIRED: where(expires_at__lte=at),
            Status.PAUSED: where(paused_until__gt=at),
            Status.DATA_SPENT: has_time & where(used_bytes__gte=quota),
            Status.TIME_SPENT: has_data & where(used_seconds__gte=online),
            Status.ACTIVE: has_data & (where(online_seconds=None) | where(used_seconds__lt=online)),
        }[status]

    def is_running(self, at: datetime) -> bool:
        return self.status(at) == Status.ACTIVE

    @classmethod
    def running_at(cls, at: datetime, prefix: str = "") -> Q:
        return cls.with_status(Status.ACTIVE, at, prefix)

    def has_time_left(self, at: datetime) -> bool:
        return self.expires_at is not None and at < self.expires_at

    @property
    def is_spent(self) -> bool:
        """Whether its data or its online time is used up."""
        return 0 in (self.bytes_left, self.seconds_left)

    def is_paused(self, at: datetime) -> bool:
        return self.paused_until is not None and at < self.paused_until

    def expiry_if_unpaused(self, at: datetime) -> datetime | None:
        """The expiry once any pause has been ended at this instant."""
        if self.expires_at and self.paused_until and at < self.paused_until:
            return self.expires_at - (self.paused_until - at)
        return self.expires_at

    def is_on_lent_days(self, at: datetime) -> bool:
        return self.lent_until is not None and at < self.lent_until

    def follow(self, activation: Activation | None, extension: Extension | None = None) -> None:
        """Take on the terms that `activation` left, or an extension on top of it, or none."""
        self.activation, self.extension, self.takeover_at = activation, extension, None
        for term in TERMS:
            setattr(self, term, getattr(extension or activation, term, None))

    def choose_renewal_plan(self, plan: Plan | None) -> None:
        """A plan that is new to them comes at its present price."""
        if (plan.id if plan else None) != self.renewal_plan_id:
            self.rises_before, self.paid_price = len(plan.price_rises) if plan else 0, None
        self.renewal_plan = plan
        self.renews_once &= plan is not None

    def may_renew(self, plan: Plan) -> bool:
        """A retired plan is renewed once more if a payment had covered that."""
        return not plan.retired or (plan.id == self.renewal_plan_id and bool(self.paid_price))

    def cancel_waiting_purchase(self) -> None:
        self.renews_once, self.paid_price = False, None

    def start_counting_afresh(self) -> None:
        self.used_bytes = self.used_seconds = 0

    def forgive_overuse(self) -> None:
        """A router cuts a session a little late. That excess must not eat what is added next."""
        if self.quota_bytes is not None:
            self.used_bytes = min(self.used_bytes, self.quota_bytes)
        if self.online_seconds is not None:
            self.used_seconds = min(self.used_seconds, self.online_seconds)

    def after_takeover(self) -> Self:
        """Itself or, if a plan waits to take over, an unsaved copy in which it has.

        Every sale, gift and refund starts from this, so none of them has two plans to think of.
        """
        if self.takeover_at is None:
            return self
        changed = copy(self)
        changed.follow(self.activation)
        changed.start_counting_afresh()
        return changed


def _left(allowance: int | None, used: int) -> int | None:
    return None if allowance is None else max(allowance - used, 0)
