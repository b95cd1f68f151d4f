"""The clients' intents, attempts and answers. The checker compares the database with them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

Json = dict[str, Any]
Wallet = tuple[str, int]  # ("user", 7) or ("manager", 3)
Moves = list[tuple[Wallet, int]]  # changes of balance, in cents

ALWAYS_KEPT_FIELDS = ("replay", "idempotent", "not_json")  # by `Intent.trim_answers`


@dataclass(frozen=True)
class Kind:
    """What the manual says of a family of operations."""

    table: str | None  # where the key is bound; None if the subject's id stands in for a key
    replayed_fields: tuple[str, ...]  # of the first answer, which every replay repeats
    id_column: str = "id"  # holds the first of those fields
    replays: bool = True  # False if it is judged afresh each time, as a login is


class Event(NamedTuple):
    """A webhook that arrived."""

    tenant: str
    type: str
    key: str


class Payer(NamedTuple):
    id: int
    username: str
    phone: str


class Receipt(NamedTuple):
    """A payment, or below zero a provider's refund. However many report it, it moves money once."""

    reference: str
    cents: int
    payer: Payer


# An intent's subject: what the checker needs to know besides its changes of balance.


class Checkout(NamedTuple):
    phone: str
    cents: int


class PaidCheckout(NamedTuple):
    account: str


class Renewal(NamedTuple):
    """A lapsed subscriber's renewal is switched on. One period outlasts any run."""

    payer: Payer
    cents: int


class CardSale(NamedTuple):
    batch: int
    positions: range
    cents: int


class VoucherLogin(NamedTuple):
    card: int


class Usage(NamedTuple):
    """What an accounting packet says."""

    user: int
    session: str
    status: str
    upload_bytes: int
    download_bytes: int


class Disabling(NamedTuple):
    user: int


Subject = Checkout | PaidCheckout | Renewal | CardSale | VoucherLogin | Usage | Disabling


@dataclass(frozen=True, slots=True)
class Attempt:
    sent_at: float
    ended_at: float
    status: int | None = None  # None if no answer came
    body: Json = field(default_factory=dict)
    retry_after: str | None = None
    replay_header: bool = False

    @property
    def seconds(self) -> float:
        return self.ended_at - self.sent_at

    @property
    def is_replay(self) -> bool:
        return bool(self.replay_header or self.body.get("replay") or self.body.get("idempotent"))

    @property
    def acknowledged(self) -> bool:
        return self.status is not None and self.status < 300

    @property
    def refused(self) -> bool:
        return self.status is not None and 400 <= self.status < 500 and self.status != 429

    @property
    def unknown(self) -> bool:
        return not self.acknowledged and not self.refused


@dataclass(eq=False, slots=True)
class Intent:
    operation: str
    kind: Kind
    tenant: str
    token: str
    key: str  # or the subject's id, where that stands in for a key
    path: str
    body: Json
    moves: Moves = field(default_factory=list)
    event: str | None = None
    # What it uses up, such as a card or a receipt number. One intent at most may get it.
    claim: str | None = None
    receipts: tuple[Receipt, ...] = ()  # the payments that it reports
    subject: Subject | None = None
    method: str = "POST"
    signing_secret: str | None = None  # Stripe's, with which each attempt is signed
    # Runs once, with the first acknowledgement.
    on_acknowledged: Callable[[Json], object] | None = None
    attempts: list[Attempt] = field(default_factory=list)
    # Attempts to bind the same key to another meaning, made after an acknowledgement.
    key_reuses: list[Attempt] = field(default_factory=list)

    @property
    def answers(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.acknowledged]

    @property
    def in_doubt(self) -> bool:
        """It was refused, but a copy that went unanswered may have got through since."""
        return not self.answers and any(attempt.unknown for attempt in self.attempts)

    def trim_answers(self) -> None:
        """Keep only the fields that the checker reads, so that a long history fits in memory."""
        names = (*self.kind.replayed_fields, *ALWAYS_KEPT_FIELDS)
        for index, attempt in enumerate(self.attempts):
            if attempt.acknowledged:
                kept = {name: attempt.body[name] for name in names if name in attempt.body}
                self.attempts[index] = replace(attempt, body=kept)

    def __str__(self) -> str:
        statuses = [attempt.status for attempt in self.attempts][-12:]
        return f"{self.operation} {self.tenant}/{self.key[:40]} {statuses}"
