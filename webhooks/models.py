import uuid
from datetime import datetime, timedelta
from typing import Self

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from core import clock
from core.jobs import Job
from core.sealing import SealedField
from tenants.actors import Actor
from tenants.models import Manager, TenantOwned
from tenants.roles import Role
from webhooks.addresses import MAX_URL_LENGTH, parse_url

OLD_SECRET_SIGNS_FOR = timedelta(days=1)


class Destination(TenantOwned):
    """Where an outbox's rows are sent: a webhook endpoint or a message channel."""

    failing_since = models.DateTimeField(null=True, blank=True)  # null once an attempt succeeds

    class Meta:
        abstract = True


class Endpoint(Destination):
    manager = models.ForeignKey(Manager, models.PROTECT, related_name="+")
    # Made by an owner. A former owner must neither get its events nor read past ones.
    whole_tenant = models.BooleanField(default=False)
    url = models.CharField(_("URL"), max_length=MAX_URL_LENGTH)
    events = models.JSONField(_("events"), default=list, blank=True)  # empty means all
    secret = SealedField(purpose="webhook secret")
    # A line for each replaced secret: the secret, a space, and when it was replaced.
    old_secrets = SealedField(purpose="webhook secret", blank=True, default="")
    enabled = models.BooleanField(_("enabled"), default=True)
    disabled_by_owner = models.BooleanField(default=False)  # so only an owner may enable it
    # When a 410 disabled it. Nobody here chose that, so its events are held meanwhile.
    gone_at = models.DateTimeField(null=True, blank=True)
    # A removed endpoint's row stays, since an operation may be queueing a delivery for it.
    removed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        db_table = "webhook_endpoints"
        verbose_name = _("webhook endpoint")
        indexes = [models.Index(fields=["tenant", "id"], name="endpoint_order")]

    def __str__(self) -> str:
        """Only the host, since the rest of a URL is often a secret of the receiver's."""
        return parse_url(self.url).host

    def signing_secrets(self) -> list[str]:
        """A replaced secret signs too for a day, so that the receiver has time to change over."""
        return [self.secret, *self._recently_replaced()]

    def change_secret(self, secret: str) -> None:
        replaced = {self.secret: clock.now().isoformat(), **self._recently_replaced()}
        self.old_secrets = "\n".join(f"{old} {time}" for old, time in replaced.items())
        self.secret = secret

    def _recently_replaced(self) -> dict[str, str]:
        since = clock.now() - OLD_SECRET_SIGNS_FOR
        pairs = (line.split() for line in self.old_secrets.splitlines())
        return {old: time for old, time in pairs if datetime.fromisoformat(time) > since}

    @classmethod
    def visible_to(cls, actor: Actor) -> models.QuerySet[Self]:
        return super().visible_to(actor).filter(removed=False)

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return Q(manager_id=actor.manager_id, whole_tenant=False)

    @staticmethod
    def receiving_filter() -> Q:
        """The endpoints that are sent to: enabled, with an enabled manager whose role allows it."""
        role_allows = Q(manager__role=Role.OWNER) | Q(
            manager__role=Role.RESELLER, whole_tenant=False
        )
        return Q(enabled=True, manager__enabled=True) & role_allows


class DeliveryStatus(models.TextChoices):
    PENDING = "pending", _("Pending")
    DELIVERED = "delivered", _("Delivered")
    FAILED = "failed", _("Failed")


class Delivery(TenantOwned, Job):
    """One event for one endpoint: a row of the outbox. Each claim is one attempt."""

    uuid = models.UUIDField(default=uuid.uuid4)
    endpoint = models.ForeignKey(Endpoint, models.PROTECT, "deliveries", db_index=False)
    type = models.CharField(_("event"), max_length=32)
    status = models.CharField(
        _("status"), max_length=16, choices=DeliveryStatus, default=DeliveryStatus.PENDING
    )
    failures = models.PositiveSmallIntegerField(default=0)  # since it was last queued
    last_error = models.TextField(_("last error"), blank=True)
    created_at = models.DateTimeField(default=clock.now)
    queued_at = models.DateTimeField(default=clock.now)  # a resend moves it
    ended_at = models.DateTimeField(null=True, blank=True)
    body = models.TextField()  # the exact text that is signed and sent

    class Meta:
        db_table = "webhook_deliveries"
        verbose_name = _("delivery")
        verbose_name_plural = _("deliveries")
        indexes = [
            models.Index(fields=["tenant", "id"], name="delivery_order"),
            models.Index(fields=["endpoint", "due_at"], name="delivery_due"),
            models.Index(fields=["status", "ended_at"], name="delivery_ended"),
        ]

    def __str__(self) -> str:
        return str(self.uuid)

    @classmethod
    def visible_to(cls, actor: Actor) -> models.QuerySet[Self]:
        return super().visible_to(actor).filter(endpoint__removed=False)

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return Q(endpoint__in=Endpoint.visible_to(actor))
