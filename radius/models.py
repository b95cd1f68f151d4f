from datetime import datetime, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from cards.models import Card
from core import clock
from core.sealing import SealedField
from core.text import one_line
from radius.packets import MAX_TEXT
from tenants.actors import Actor
from tenants.models import TenantOwned
from wallets.models import Subscriber, subscriber_history_filter

INTERIM_INTERVAL = timedelta(minutes=5)
SILENT_AFTER = 2 * INTERIM_INTERVAL + timedelta(minutes=1)  # two reports missed
DEFAULT_DISCONNECT_PORT = 3799  # RFC 5176, 2.3
REACHABLE_FOR = timedelta(minutes=10)  # after a router's latest answer to a request of ours
TIMESTAMP_UPDATE_INTERVAL = timedelta(
    seconds=30
)  # so that a busy router's row is not written for each packet

# FreeRADIUS alters a backslash or a single quote in a secret that it learns while it runs.
shared_secret = RegexValidator(
    r"\A[ -&(-\[\]-~]{1,128}\Z",
    _("Use at most 128 ASCII characters, with no backslash and no single quote."),
)


def is_timestamp_stale(written_at: datetime | None) -> bool:
    """Whether a "last heard" time is old enough to be written again."""
    return written_at is None or abs(clock.now() - written_at) >= TIMESTAMP_UPDATE_INTERVAL


class RouterKind(models.TextChoices):
    MIKROTIK = "mikrotik", "MikroTik"
    COOVACHILLI = "coovachilli", "CoovaChilli"
    OPNSENSE = "opnsense", "OPNsense"
    ACCEL_PPP = "accel-ppp", "accel-ppp"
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
    # Switched on by the router's first login that has a Message-Authenticator.
    require_message_authenticator = models.BooleanField(_("require signed logins"), default=False)
    enabled = models.BooleanField(_("enabled"), default=True)
    # Its latest packet that only a holder of its secret could have made.
    last_heard_at = models.DateTimeField(null=True, blank=True)
    # Its latest login. One that is unsigned and uses CHAP reads the same under any secret.
    last_login_at = models.DateTimeField(null=True, blank=True)
    last_accounting_at = models.DateTimeField(null=True, blank=True)
    # When FreeRADIUS last looked up its secret, which it does even for a packet that it then drops.
    last_looked_up_at = models.DateTimeField(null=True, blank=True)
    # Why the latest Disconnect-Request failed. Empty if it succeeded.
    disconnect_problem = models.CharField(max_length=16, choices=DisconnectProblem, blank=True)
    last_answered_at = models.DateTimeField(null=True, blank=True)  # a request of ours
    probe_due_at = models.DateTimeField(null=True, blank=True)  # null is at once
    # Several routers report from this address, and our requests reach only one of them.
    is_address_shared = models.BooleanField(default=False, db_default=False)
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

    @property
    def obeys_pools(self) -> bool:
        """A router that ignored Framed-Pool would give the expired pool full service."""
        return self.kind in (RouterKind.MIKROTIK, RouterKind.ACCEL_PPP)

    def is_reachable(self, instant: datetime) -> bool:
        """Whether it has lately answered a request of ours."""
        answered_at = self.last_answered_at if self.disconnect_port else None
        return answered_at is not None and abs(instant - answered_at) < REACHABLE_FOR

    def can_end_sessions(self, instant: datetime) -> bool:
        """Whether we can count on it to end a session when it is asked to."""
        refuses = self.disconnect_problem == DisconnectProblem.REFUSED
        return self.is_reachable(instant) and not (refuses or self.is_address_shared)

    def row_unless_moved(self) -> models.QuerySet["Router"]:
        """Its row, unless its address or port has been edited since it was read."""
        return Router.unscoped.filter(
            id=self.id, address=self.address, disconnect_port=self.disconnect_port
        )


class UnknownAddress(TenantOwned):
    """An address that recently sent FreeRADIUS a packet, and belongs to no router."""

    address = models.CharField(max_length=45)
    last_seen_at = models.DateTimeField()

    left_out_of_backups = "It only helps to set up a router, and fills again by itself."

    class Meta:
        db_table = "radius_unknown_addresses"
        constraints = [
            models.UniqueConstraint(fields=["tenant", "address"], name="unknown_address")
        ]


class OutdatedConfiguration(TenantOwned):
    """Records that FreeRADIUS has called with a configuration that must be printed again."""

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
    # The User-Name as the router sent it, decoded as Latin-1. It may be a voucher's code.
    username = SealedField(purpose="session username", blank=True, default="")
    acct_session_id = models.CharField(max_length=MAX_TEXT, blank=True)  # routers reuse these
    admitted_at = models.DateTimeField(null=True)  # from our `Class`, if the router sent it back
    # The NAS-Identifier and NAS-IP-Address that the router sent.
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
    # These are set for a session that continues into a new period: the period's start, the
    # session's total bytes at that time, and the lowest total reported within the period. Bytes are
    # charged from that last figure.
    period_started_at = models.DateTimeField(null=True)
    bytes_before_period = models.BigIntegerField(default=0)
    charged_from_bytes = models.BigIntegerField(null=True)
    # What its login was granted, as far as that is known. See `radius.stamps.SessionTerms`.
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
    # When the first request was due, and when the router last said that it has no such session.
    disconnect_asked_at = models.DateTimeField(null=True)
    not_found_at = models.DateTimeField(null=True)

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
        """Sessions that have not ended, and that their router has reported recently."""
        return Q(ended_at=None, last_seen_at__gt=instant - SILENT_AFTER)

    @staticmethod
    def may_be_running_at(instant: datetime) -> Q:
        """Online sessions, and unreported ones whose Session-Timeout has not passed."""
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


class RejectReason(models.TextChoices):
    """Why a login is rejected. The label is the message that the subscriber sees."""

    WRONG_PASSWORD = "wrong_password", _("The username or the password is wrong.")
    DISABLED = "disabled", _("This account is disabled. Contact your provider.")
    NO_PLAN = "no_plan", _("This account has no plan. Buy one to connect.")
    EXPIRED = "expired", _("Your plan has expired. Renew it to connect.")
    DATA_SPENT = "data_spent", _("Your data is used up. Renew your plan to connect.")
    TIME_SPENT = "time_spent", _("Your online time is used up. Renew your plan to connect.")
    PAUSED = "paused", _("Your plan is paused. Ask your provider to start it again.")
    WRONG_SERVICE = "wrong_service", _("Your plan is for another kind of connection.")
    WRONG_ROUTER = "wrong_router", _("Your plan cannot be used at this location.")
    DEVICES = "devices", _("This account is in use on as many devices as its plan allows.")
    VOUCHER_UNUSABLE = "voucher_unusable", _("This voucher is void, expired or already used.")
    TOO_MANY_GUESSES = "too_many_guesses", _("Too many wrong codes were tried. Wait a few minutes.")
    EAP = "eap", _("EAP is not supported. Log in with PAP, CHAP or MS-CHAP.")


class RefusedLogin(TenantOwned):
    """A subscriber's latest refusal for one reason. A modem that retries all day adds no rows."""

    subscriber = models.ForeignKey(Subscriber, models.PROTECT, "refused_logins", db_index=False)
    reason = models.CharField(max_length=24, choices=RejectReason)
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
    """A device that has logged in with a voucher. The limits on guessing do not apply to it."""

    card = models.ForeignKey(Card, models.PROTECT, "+", db_index=False)
    device = models.CharField(max_length=MAX_TEXT, blank=True)

    class Meta:
        db_table = "radius_voucher_devices"
        constraints = [models.UniqueConstraint(fields=["card", "device"], name="voucher_device")]
