"""Why a statement's row is not booked."""

from django.db import models
from django.utils.translation import gettext_lazy as _


class ReviewReason(models.TextChoices):
    """Why a row needs review."""

    COLUMN_UNREAD = "column_unread", _("A column that is not read may change what it means.")
    UNIT_UNKNOWN = "unit_unknown", _("Its amount may be in cents.")
    UNBALANCED = "unbalanced", _("The rows do not add up to the statement's own figures.")
    STATUS_UNKNOWN = "status_unknown", _("Its status or direction is not understood.")
    KIND_UNKNOWN = "kind_unknown", _("Its kind is not known to be a payment.")
    NO_REFERENCE = "no_reference", _("It has no reference that can be booked.")
    REPEATED = "repeated", _("The statement has this reference more than once.")
    REFERENCE_REUSED = "reference_reused", _("A statement had this reference on another day.")
    TAKEN_BACK = "taken_back", _("A statement reverses or refunds it.")
    OTHER_CURRENCY = "other_currency", _("It is in another currency.")
    NO_SUBSCRIBER = "no_subscriber", _("Its account names no subscriber.")
    AMBIGUOUS = "ambiguous", _("Its account fits more than one wallet.")
    SUBSCRIBER_DISABLED = "subscriber_disabled", _("Its subscriber is disabled.")
    BEFORE_IMPORT = "before_import", _("It may be in the subscriber's imported opening balance.")
    LOOKS_BOOKED = "looks_booked", _("It looks already booked, without this reference.")
    BOOKED_DIFFERENTLY = "booked_differently", _("Its reference is booked in another way.")
    OTHER_SUBSCRIBER = "other_subscriber", _("It was booked to someone else.")
    NOT_FROM_CASH = "not_from_cash", _("It was booked by a reseller, or as goodwill.")
    REVERSED = "reversed", _("It was booked, and then reversed.")
    VOIDED = "voided", _("It was voided in the books, but the statement has it.")
    TOO_LARGE = "too_large", _("It is more than a wallet can take.")


class LeftOut(models.TextChoices):
    """Why a row is no payment."""

    OUTGOING = "outgoing", _("money going out")
    FEES = "fees", _("fees")
    NOT_PAYMENTS = "not_payments", _("other kinds of transaction")
    NOT_COMPLETED = "not_completed", _("failed or pending")
    TOTALS = "totals", _("totals")
    NOTES = "notes", _("rows without money")
    DISMISSED = "dismissed", _("dismissed before")
