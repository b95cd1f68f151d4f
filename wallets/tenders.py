"""How money was handed over, as its caller describes it: the method, the receipt and the time."""

from collections.abc import Hashable
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from core import clock
from core.errors import Invalid
from core.text import UNPRINTABLE, fold, match_key
from tenants.actors import Actor
from tenants.roles import Action
from wallets.models import CASH, GOODWILL, MAX_METHOD_LENGTH, MAX_REFERENCE_LENGTH, Line, shape_of

CLOCK_SKEW = timedelta(minutes=5)  # by which a caller's clock may run ahead of ours


class Tender(NamedTuple):
    method: str = CASH
    reference: str = ""
    corrects: int | None = None  # the reversed line that this books again
    paid_at: date | datetime | None = None  # a bare date is the tenant's day
    original_payer_id: int | None = None  # the reseller who paid that line, if one did

    @classmethod
    def given(
        cls,
        actor: Actor,
        method: str = CASH,
        reference: str = "",
        corrects: int | None = None,
        paid_at: date | datetime | None = None,
    ) -> "Tender":
        """A tender as the caller described it, trimmed and checked for shape."""
        method, reference, payer_id = method.strip() or CASH, reference.strip(), None
        if corrects:
            actor.require(Action.CORRECT)
            # Lines never change, so this may be read before any lock is taken.
            lines = Line.of(actor.tenant).select_related("source")
            if original := lines.filter(id=corrects).first():
                reference = reference or original.reference
                if fold(method) == CASH and original.reference:
                    method = original.method
                payer_id = original.source.manager_id if original.source else None
        if isinstance(paid_at, datetime):
            paid_at = paid_at.astimezone(UTC)
        tender = cls(method, reference, corrects, paid_at, payer_id)
        if fold(method) == GOODWILL:
            actor.require(Action.FUND)
        check_lengths(method, reference)
        if not reference and tender.method_key not in (CASH, GOODWILL, ""):
            message = _("A payment by %(method)s needs the provider's receipt number.")
            raise Invalid.field("reference", message % {"method": method}, "reference_required")
        return tender

    @property
    def method_key(self) -> str:
        return CASH if self.method == CASH else match_key(self.method)

    @property
    def match_key(self) -> str:
        return self.reference and match_key(self.reference)

    @property
    def subjects(self) -> list[Hashable]:
        """What is booked only once: its receipt, by its shape, and the line that it corrects."""
        named = {"reference": shape_of(self.match_key), "corrects": self.corrects}
        return [pair for pair in named.items() if pair[1]]

    @property
    def is_goodwill(self) -> bool:
        return self.method_key == GOODWILL

    def meaning(self) -> dict[str, Any]:
        """Its part of a fingerprint. Fingerprints are stored, so this must only ever fold case."""
        method = fold(self.method)
        return {
            "method": None if method == CASH else method,
            "reference": fold(self.reference),
            "corrects": self.corrects,
            "paid_at": self.paid_at and self.paid_at.isoformat(),
        }

    def check(self, actor: Actor) -> datetime | None:
        """Refuse what cannot be booked, and return when it was paid.

        Call this inside the operation: a key that was bound under older rules must still replay.
        """
        check_letters(self.method, self.reference)
        if self.is_goodwill:  # in any spelling
            actor.require(Action.FUND)
        paid_at = self.paid_at
        if paid_at is None:
            return None
        if not isinstance(paid_at, datetime):
            paid_at = clock.start_of(paid_at, actor.tenant.zone)
        if paid_at > clock.now() + CLOCK_SKEW:
            raise Invalid.field("paid_at", _("A payment cannot have been made in the future."))
        return paid_at


def check_lengths(method: str, reference: str) -> None:
    if len(method) > MAX_METHOD_LENGTH or UNPRINTABLE.search(method):
        raise Invalid.field("method", _("Give a short label, such as cash or mpesa."))
    if len(reference) > MAX_REFERENCE_LENGTH or UNPRINTABLE.search(reference):
        message = _("A reference is one line of at most %(most)d characters.")
        raise Invalid.field("reference", message % {"most": MAX_REFERENCE_LENGTH})


def check_letters(method: str, reference: str) -> None:
    if method != CASH and not match_key(method):
        raise Invalid.field("method", _("A method needs a letter or a digit."))
    if reference and not match_key(reference):
        raise Invalid.field("reference", _("A reference needs a letter or a digit."))
