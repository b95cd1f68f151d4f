"""The guarantee: a named intent takes effect at most once.

The record of an effect carries the intent's key under a unique constraint, and commits with the
effect. The database therefore lets only one attempt through, and every other one reads its record.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from django.db import IntegrityError, InterfaceError, OperationalError, models
from django.utils.translation import gettext as _

from core import clock, observe
from core.db import run_in_transaction
from core.errors import Conflict, DomainError
from core.failures import is_lock_failure, is_put_off
from core.shared_commits import ALONE, Alone
from core.sql import rows_where_in

R = TypeVar("R", bound=models.Model)
T = TypeVar("T", bound="Result[Any] | Alone")

_as_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class Intent(NamedTuple):
    """What an actor asked for: its key, and a fingerprint of its meaning."""

    tenant_id: int
    actor_id: int | None
    operation: str
    key: str
    fingerprint: str
    note: str = ""
    leg_name: str = ""

    @property
    def request_id(self) -> str:
        return f"{self.key}:{self.operation}:{self.leg_name}" if self.leg_name else self.key

    def leg(self, name: str) -> "Intent":
        """The same intent, for a further row that its operation writes."""
        return self._replace(leg_name=name, fingerprint="")

    def columns(self) -> dict[str, Any]:
        """What every record of an effect holds."""
        return {
            "tenant_id": self.tenant_id,
            "actor_id": self.actor_id,
            "request_id": self.request_id,
            "fingerprint": self.fingerprint,
            "note": self.note,
            "created_at": clock.now(),
        }


@dataclass(frozen=True, slots=True)
class Outcome(Generic[R]):
    record: R
    replay: bool


Result = Outcome[R] | DomainError


def fingerprint(actor_id: int | None, operation: str, meaning: dict[str, Any]) -> str:
    """A digest of what a request means. It is stored for ever, so this recipe must never change.

    Parameters that are None, False or "" are left out, so a later release can add an optional one.
    """
    given = {k: v for k, v in meaning.items() if v is not None and v is not False and v != ""}
    return hashlib.sha256(_as_json([actor_id, operation, given]).encode()).hexdigest()


def key_conflict(_first: object = None) -> DomainError:
    return Conflict(
        _("This request_id already names another request. Nothing was changed."),
        "request_id_conflict",
    )


def at_most_once(
    table: type[R],
    intent: Intent,
    effect: Callable[[], R],
    conflict: Callable[[R], DomainError] = key_conflict,
) -> Outcome[R]:
    """Run `effect`, which inserts the intent's record in `table`, unless that record exists.

    `effect` runs first, even on a retry, and the key's record is read only if it fails. It locks
    its subject before it checks anything, so it waits for any other attempt with the same key.
    """
    result = "unknown"
    try:
        record = run_in_transaction(effect)
        result = "effect"
        return Outcome(record, replay=False)
    except (IntegrityError, DomainError) as error:
        # An earlier attempt can cause a refusal too: it took the last funds, or spent the card.
        first = records_of(table, [intent]).get(intent.request_id)
        if first is None:
            result = "refusal" if isinstance(error, DomainError) else "unknown"
            raise
        if first.serializable_value("fingerprint") != intent.fingerprint:
            result = "conflict"
            raise conflict(first) from None
        result = "replay"
        return Outcome(first, replay=True)
    except OperationalError as error:
        result = "" if is_put_off(error) else result
        raise
    finally:
        if result:
            observe.outcome(table._meta.db_table, intent.tenant_id, intent.key, result)


def records_of(table: type[R], intents: Sequence[Intent]) -> dict[str, R]:
    """The records that hold the keys of these intents, which are one tenant's, by key."""
    keys = {intent.request_id for intent in intents}
    found = rows_where_in(table, "request_id", keys, tenant_id=intents[0].tenant_id)
    return {record.serializable_value("request_id"): record for record in found}


def commit_together(
    table: type[models.Model], intents: Sequence[Intent], effects: Callable[[], list[T]]
) -> list[T]:
    """Run `effects` in one transaction. It gives each intent's result, or leaves it `ALONE`.

    The unique constraint guards these keys as it does in `at_most_once`. But when it steps in,
    nothing commits, and the caller must try the intents apart.
    """
    names: list[str] = []
    try:
        results = run_in_transaction(effects)
        names = [_name_of(result) for result in results]
        return results
    except (OperationalError, InterfaceError) as error:
        names = [] if is_lock_failure(error) else ["unknown"] * len(intents)
        raise
    finally:
        ends = [(intent.key, name) for intent, name in zip(intents, names, strict=False) if name]
        if ends:
            observe.outcomes(table._meta.db_table, intents[0].tenant_id, ends)


def outcomes_or_alone(
    count: int, places: Iterable[int], records: Iterable[R]
) -> list[Outcome[R] | Alone]:
    """For `count` calls, of which those at `places` made these new `records`."""
    made = dict(zip(places, records, strict=True))
    return [Outcome(made[n], replay=False) if n in made else ALONE for n in range(count)]


def _name_of(result: Result[Any] | Alone) -> str:
    if isinstance(result, DomainError):
        return "conflict" if result.reason == "request_id_conflict" else "refusal"
    return "" if result is ALONE else "replay" if result.replay else "effect"
