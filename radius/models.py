from datetime import datetime, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from cards.models import Card
from core import clock
from core.sealing import SealedField
from core.text import one_line
from radius.obstacles import Obstacle
from radius.packets import MAX_TEXT
from tenants.actors import Actor
from tenants.models import TenantOwned
from wallets.models import Subscriber, subscriber_history_filter

INTERIM_INTERVAL = timedelta(minutes=5)
SILENT_AFTER = 2 * INTERIM_INTERVAL + timedelta(minutes=1)  # two reports missed
DEFAULT_DISCONNECT_PORT = 3799  # RFC 5176, 2.3
NOTE_EVERY = timedelta(seconds=30)  # so that a busy router's row is not written for each packet

# FreeRADIUS alters a backslash or a single quote in a secret that it learns while it runs.
shared_secret = RegexValidator(
    r"\A[ -&(-\[\]-~]{1,128}\Z",
    _("Use at most 128 ASCII characters, with no backslash and no single quote."),
)


def is_due_for_noting(noted_at: datetime | None) -> bool:
    return noted_at is None or abs(clock.now() - noted_at) >= NOTE_EVERY


class RouterKind(models.TextChoices):
    MIKROTIK = "mikrotik", "MikroTik"
    COOVACHILLI = "coovachilli", "CoovaChilli"
    OTHER = "other", _("Other")


class DisconnectProblem(models.TextChoices):
    NO_ANSWER = "no_answer", _("No answer")
    REFUSED = "refused", _("Refused")


class Router(TenantOwned):
    """A RADIUS client, known by the address that its packets come from."""

    name = models.CharField(_("name"), max_length=100, validators=[one_line])
    address = models.CharField(_("address"), max_length=45)
    secret = SealedField(purpose="router secret", validators=[shared_secret])
    kind = models.CharField(_("kind"), max_length=16, choices=RouterKind, default=RouterKind.OTHER)
    disconnect_port = models.IntegerField(
        _("disconnect port"),
        null=True,  # it takes no Disconnect-Requests
        blank=True,
        default=DEFAULT_DISCONNECT_PORT,
        validators=[MinValueValidator(1), MaxValueValidator(65535)],
    )
    # Switched on by the first login that carries one.
    require_message_authenticator = models.BooleanField(_("require signed logins"), default=False)
    enabled = models.BooleanField(_("enabled"), default=True)
    last_heard_at = models.DateTimeField(null=True, blank=True)
    # When a packet from its address last made FreeRADIUS look up its secret, readable or not.
    last_looked_up_at = models.DateTimeField(null=True, blank=True)
    # What came of the latest Disconnect-Request, unless it succeeded.
    disconnect_problem = models.CharField(max_length=16, choices=DisconnectProblem, blank=True)
    created_at = models.DateTimeField(default=clock.now)

    class Meta:
        db_table = "routers"
        verbose_name = _("router")
        constraints = [models.UniqueConstraint(fields=["tenant", "address"], name="router_address")]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return Q()


class UnknownAddress(TenantOwned):
    """One of the latest addresses that sent FreeRADIUS a packet, and is no router's."""

    address = models.CharField(max_length=45)
    last_seen_at = models.DateTimeField()

    left_out_of_backups = "It only helps to set up a router, and fills again by itself."

    class Meta:
        db_table = "radius_unknown_addresses"
        constraints = [
            models.UniqueConstraint(fields=["tenant", "address"], name="unknown_address")
        ]


class OutdatedConfiguration(TenantOwned):
    """That a FreeRADIUS has called with a configuration that must be printed again."""

    last_heard_at = models.DateTimeField()

    left_out_of_backups = "It is about this installation's FreeRADIUS, and fills again by itself."

    class Meta:
        db_table = "radius_outdated_configurations"
        constraints = [models.UniqueConstraint(fields=["tenant"], name="outdated_configuration")]


class DisconnectReason(models.TextChoices):
    BY_HAND = "by_hand", _("Asked for by a manager")
    NOT_ALLOWED = "not_allowed", _("No longer allowed to connect")
    TERMS_CHANGED = "terms_changed", _("The plan, password or address changed")
    TOO_MANY_DEVICES = "too_many_devices", _("More devices than the plan allows")


class Session(TenantOwned):
    """One stay online, with the highest counters that its router has reported."""

    subscriber = models.ForeignKey(Subscriber, models.PROTECT, "sessions", db_index=False)
    # Null for a router that only FreeRADIUS's clients.conf knows.
    router = models.ForeignKey(Router, models.PROTECT, "sessions", null=True, db_index=False)
    # The router's own spelling, one character for each byte. It may be a voucher's code.
    username = SealedField(purpose="session username", blank=True, default="")
    acct_session_id = models.CharField(max_length=MAX_TEXT, blank=True)  # routers reuse these
    admitted_at = models.DateTimeField(null=True)  # from our `Class`, if the router sent it back
    # What the router says of itself.
    router_name = models.CharField(max_length=MAX_TEXT, blank=True)
    router_address = models.CharField(max_length=MAX_TEXT, blank=True)
    device = models.CharField(max_length=MAX_TEXT, blank=True)
    address = models.CharField(max_length=MAX_TEXT, blank=True)
    started_at = models.DateTimeField()
    last_seen_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    end_cause = models.CharField(max_length=MAX_TEXT, blank=True)
    router_restarted_at = models.DateTimeField(null=True)
    seconds = models.BigIntegerField(default=0)
    upload_bytes = models.BigIntegerField(default=0)
    download_bytes = models.BigIntegerField(default=0)
    # For a session that runs on into a fresh period: when that period started, the total that was
    # known by then, and the lowest total reported from inside it, where its charges begin.
    period_started_at = models.DateTimeField(null=True)
    bytes_before_period = models.BigIntegerField(default=0)
    charged_from_bytes = models.BigIntegerField(null=True)
    # What its login was granted, as far as that is known. See `radius.stamps.Terms`.
    terms_digest = models.CharField(max_length=16, blank=True, default="", db_default="")
    service = models.CharField(max_length=8, blank=True, default="", db_default="")
    in_expired_pool = models.BooleanField(default=False, db_default=False)
    timeout_at = models.DateTimeField(null=True)
    # Why its router is being asked to end it, and when it is asked next.
    disconnect_reason = models.CharField(
        max_length=16, choices=DisconnectReason, blank=True, default="", db_default=""
    )
    disconnect_due_at = models.DateTimeField(null=True)
    disconnect_attempts = models.IntegerField(default=0, db_default=0)

    class Meta:
        db_table = "radius_sessions"
        verbose_name = _("session")
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "subscriber", "acct_session_id", "admitted_at"],
                name="session_of_login",
            )
        ]
        indexes = [
            models.Index(fields=["tenant", "subscriber", "ended_at"], name="session_by_user"),
            models.Index(fields=["tenant", "ended_at"], name="session_by_end"),
            models.Index(fields=["tenant", "id"], name="session_order"),
            models.Index(fields=["tenant", "device"], name="session_by_device"),
            models.Index(fields=["tenant", "address"], name="session_by_address"),
            models.Index(fields=["router", "ended_at"], name="session_by_router"),
            models.Index(
                fields=["disconnect_due_at"],
                condition=Q(disconnect_due_at__isnull=False),
                name="session_disconnect_due",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.subscriber} {self.device}".strip()

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return subscriber_history_filter(actor)

    @staticmethod
    def online_at(instant: datetime) -> Q:
        """Sessions that have not ended, and whose router has spoken of them lately."""
        return Q(ended_at=None, last_seen_at__gt=instant - SILENT_AFTER)

    @staticmethod
    def may_be_running_at(instant: datetime) -> Q:
        """Those online, and silent ones that their router has had no reason to end yet."""
        return Session.online_at(instant) | Q(ended_at=None, timeout_at__gt=instant)

    def is_online(self, instant: datetime) -> bool:
        return self.ended_at is None and self.last_seen_at > instant - SILENT_AFTER

    @property
    def total_bytes(self) -> int:
        return self.upload_bytes + self.download_bytes


class DailyUse(TenantOwned):
    """The bytes reported for a subscriber on one day of the tenant's calendar."""

    subscriber = models.ForeignKey(Subscriber, models.PROTECT, "daily_use", db_index=False)
    day = models.DateField()
    upload_bytes = models.BigIntegerField(default=0)
    download_bytes = models.BigIntegerField(default=0)

    class Meta:
        db_table = "radius_daily_use"
        constraints = [
            models.UniqueConstraint(fields=["tenant", "subscriber", "day"], name="use_by_day")
        ]

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return subscriber_history_filter(actor)


class RefusedLogin(TenantOwned):
    """A subscriber's latest refusal for one reason. A modem that retries all day adds no rows."""

    subscriber = models.ForeignKey(Subscriber, models.PROTECT, "refused_logins", db_index=False)
    reason = models.CharField(max_length=24, choices=Obstacle)
    router_name = models.CharField(max_length=MAX_TEXT, blank=True)
    device = models.CharField(max_length=MAX_TEXT, blank=True)
    count = models.BigIntegerField(default=1)
    refused_at = models.DateTimeField()

    class Meta:
        db_table = "radius_refused_logins"
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "subscriber", "reason"], name="refused_login_by_reason"
            )
        ]

    @classmethod
    def visibility_filter(cls, actor: Actor) -> Q:
        return subscriber_history_filter(actor)


class VoucherDevice(TenantOwned):
    """A device that has a voucher's code, so that others' guesses never lock it out."""

    card = models.ForeignKey(Card, models.PROTECT, "+", db_index=False)
    device = models.CharField(max_length=MAX_TEXT, blank=True)

    class Meta:
        db_table = "radius_voucher_devices"
        constraints = [models.UniqueConstraint(fields=["card", "device"], name="voucher_device")]
