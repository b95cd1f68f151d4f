"""Decides whether two references may be one receipt, of which one was typed with a slip.

Every road asks here. A misreading is refused. For any other slip a form asks first, a provider's
report waits in suspense, and Duplicates lists the two.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from difflib import SequenceMatcher
from itertools import product, takewhile
from operator import eq

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from core.errors import Conflict
from core.sql import compiled
from tenants.actors import Actor
from tenants.models import Tenant
from wallets.models import PAID_KINDS, SHAPE, Account, Line, shape_of
from wallets.references import duplicate_reference, sees_line

NOBODY = 0  # the holder of a card sale, or of a payment in suspense
RETYPED_WITHIN = timedelta(days=7)
MIN_LENGTH = 5  # a shorter reference is one slip away from too many others
MIN_LENGTH_FOR_TWO_SLIPS = 10
# The lines that say that money came. `claims_money` is the same test for a line in hand.
CLAIMS_MONEY = Q(kind__in=PAID_KINDS) & ~Q(source_account=Account.GOODWILL)


@dataclass(frozen=True, slots=True)
class Claim:
    """A person's or a provider's word that money came under a reference."""

    key: str  # the reference's match key
    amount: int
    holder: int  # see `holder_of`
    paid_at: datetime
    booked_at: datetime
    is_reported: bool = False  # a provider or a statement vouches for it
    reference: str = ""
    method: str = ""
    line_id: int | None = None
    payment_id: int | None = None

    @classmethod
    def of_line(cls, line: Line, *, is_reported: bool = False) -> "Claim":
        return cls(
            key=line.match_key or "",
            amount=line.amount,
            holder=holder_of(line.subscriber_id, line.destination_id),
            paid_at=line.paid_at or line.created_at,
            booked_at=line.created_at,
            is_reported=is_reported,
            reference=line.reference,
            method=line.method,
            line_id=line.id,
        )

    def is_misreading_of(self, other: "Claim", zone: tzinfo) -> bool:
        """Whether the two are certainly one: for one wallet and day, and alike to the eye."""
        return (
            self._is_comparable(other)
            and shape_of(self.key) == shape_of(other.key)
            and (self.holder == other.holder or NOBODY in (self.holder, other.holder))
            and not self._days(zone).isdisjoint(other._days(zone))
        )

    def may_repeat(self, other: "Claim") -> bool:
        """Whether the two are alike enough for a person to look. That includes a misreading."""
        if not self._is_comparable(other):
            return False
        is_same_holder = self.holder == other.holder
        if shape_of(self.key) == shape_of(other.key):
            return is_same_holder or self.is_near(other)
        return is_same_holder and self.is_near(other) and differ_by_a_slip(self.key, other.key)

    def is_near(self, other: "Claim") -> bool:
        times = product((self.paid_at, self.booked_at), (other.paid_at, other.booked_at))
        return any(abs(mine - theirs) <= RETYPED_WITHIN for mine, theirs in times)

    def _is_comparable(self, other: "Claim") -> bool:
        """Nobody typed either of two reports. Equal references are refused by another rule."""
        are_both_reported = self.is_reported and other.is_reported
        return self.amount == other.amount and self.key != other.key and not are_both_reported

    def _days(self, zone: tzinfo) -> set[date]:
        return {instant.astimezone(zone).date() for instant in (self.paid_at, self.booked_at)}


def holder_of(subscriber_id: int | None, wallet_id: int | None) -> int:
    """Whom money is for: a subscriber's id, minus the id of a manager's wallet, or `NOBODY`."""
    return subscriber_id or -(wallet_id or NOBODY)


def claims_money(line: Line) -> bool:
    return line.kind in PAID_KINDS and line.source_account != Account.GOODWILL


def differ_by_a_slip(one_key: str, other_key: str) -> bool:
    """Whether one key holds the other, or they differ by a dropped, wrong or swapped character."""
    shorter, longer = sorted((shape_of(one_key), shape_of(other_key)), key=len)
    if len(shorter) < MIN_LENGTH:
        return False
    if shorter in longer:
        return True
    allowed = 2 if len(longer) >= MIN_LENGTH_FOR_TWO_SLIPS else 1
    if len(longer) - len(shorter) > allowed:
        return False
    # What they start and end with goes first, or a run of zeros could be matched out of place.
    for _end in range(2):
        common = sum(takewhile(bool, map(eq, shorter, longer)))
        shorter, longer = shorter[common:][::-1], longer[common:][::-1]
    blocks = SequenceMatcher(None, shorter, longer).get_matching_blocks()
    return len(longer) - sum(block.size for block in blocks) <= allowed


def refuse_misreading(actor: Actor, claim: Claim, others: Iterable[Claim]) -> None:
    """Under the references' locks, before `claim` is booked beside the `others` of its shape."""
    for other in others:
        if claim.is_misreading_of(other, actor.tenant.zone):
            raise _misreading_refusal(actor, claim, other)


def _misreading_refusal(actor: Actor, claim: Claim, other: Claim) -> Conflict:
    if not sees_line(actor, other.line_id):
        message = _(
            "A payment of this amount is booked for the same day, and its reference differs only "
            "by characters that look alike, such as 0 and O. No money moved."
        )
    elif claim.is_reported:
        message = _(
            "This payment was typed on the same day as %(booked)s, which differs only by "
            "characters that look alike. Link the payment to that line. No money moved."
        )
    else:
        message = _(
            "This payment is in the books as %(booked)s, for the same amount and day. It differs "
            "only by characters that look alike, so check the receipt. No money moved."
        )
    return duplicate_reference(actor, other.line_id, message % {"booked": other.reference})


class LinesByReference:
    """The lines that booked some references, or others of the same shapes. One query reads them.

    Each list is oldest first, and each line says whether it `is_undone`.
    """

    def __init__(self, tenant: Tenant, keys: Collection[str]) -> None:
        self.all = sorted(_lines_with_shapes(tenant, set(map(shape_of, keys))), key=lambda x: x.id)
        self._by_shape: dict[str, list[Line]] = defaultdict(list)
        for line in self.all:
            self._by_shape[shape_of(line.match_key or "")].append(line)

    def __getitem__(self, key: str) -> list[Line]:
        return [line for line in self._by_shape[shape_of(key)] if line.match_key == key]

    def lookalikes(self, key: str) -> list[Line]:
        """The standing lines that claim money under another reference of this one's shape."""
        return [
            line
            for line in self._by_shape[shape_of(key)]
            if line.match_key != key and not line.is_undone and claims_money(line)
        ]


@compiled
def _lines_with_shapes(tenant: Tenant, shapes: Collection[str]) -> QuerySet[Line]:
    booked = Line.of(tenant).filter(match_key__isnull=False).alias(shape=SHAPE)
    return Line.marking_undone(booked.filter(shape__in=shapes))
