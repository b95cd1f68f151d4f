"""The guarantee: a named intent takes effect at most once.

The record of an effect carries the intent's key under a unique constraint, and commits with the
effect. The database therefore lets only one attempt through, and every other one reads its record.

`at_most_once` runs one effect. `each_at_most_once` runs a list of calls to an operation that is
written as a `Round`, and a lone call to such an operation is a list of one.
"""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from django.db import IntegrityError, models
from django.utils.translation import gettext as _

from core import clock, observe
from core.db import run_in_transaction
from core.errors import Conflict, DomainError
from core.failures import is_retryable_lock_timeout, would_fail_any_work
from core.shared_commits import share
from core.sql import rows_where_in

R = TypeVar("R", bound=models.Model)
C = TypeVar("C", bound="KeyedCall")
D = TypeVar("D")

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


class KeyConflict(Conflict):
    """The key already names another request."""


def key_conflict(_first: object = None) -> DomainError:
    return KeyConflict(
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
    with _recording_outcomes(table, [intent]) as results:
        try:
            results.append(Outcome(run_in_transaction(effect), replay=False))
        except (IntegrityError, DomainError) as error:
            results.append(_result_after_failure(table, intent, error, conflict))
    if isinstance(results[0], DomainError):
        raise results[0]
    return results[0]


def _result_after_failure(
    table: type[R], intent: Intent, error: Exception, conflict: Callable[[R], DomainError | None]
) -> Result[R]:
    # An earlier attempt can cause a refusal too: it took the last funds, or spent the card.
    if first := _records_by_key(table, [intent]).get(intent.request_id):
        return _replay_or_conflict(intent, first, conflict)
    if isinstance(error, DomainError):
        return error
    raise error


def _replay_or_conflict(
    intent: Intent, first: R, conflict: Callable[[R], DomainError | None]
) -> Result[R]:
    is_same_request = first.serializable_value("fingerprint") == intent.fingerprint
    return (None if is_same_request else conflict(first)) or Outcome(first, replay=True)


def _records_by_key(table: type[R], intents: Sequence[Intent]) -> dict[str, R]:
    """The records that hold the keys of these intents, which are one tenant's, by key."""
    keys = {intent.request_id for intent in intents}
    found = rows_where_in(table, "request_id", keys, tenant_id=intents[0].tenant_id)
    return {record.serializable_value("request_id"): record for record in found}


class KeyedCall(Protocol):
    """One request to an operation that is written as a `Round`."""

    @property
    def intent(self) -> Intent: ...

    @property
    def subjects(self) -> Collection[Hashable]:
        """The rows that it changes and a draft reads. Calls that share one get separate rounds."""


class NextRound(Exception):
    """Raised by `Round.draft` for a call that must see what the drafts before it will store."""


class Round(ABC, Generic[C, D, R]):
    """An operation, written once for any number of one tenant's calls.

    An instance lives for one transaction: it locks all, drafts each, and stores all.
    """

    table: type[R]  # whose rows hold the keys

    @abstractmethod
    def __init__(self, calls: Sequence[C]) -> None:
        """Lock and read what the calls need."""

    @abstractmethod
    def draft(self, call: C) -> D | Outcome[R]:
        """Check a call whose key is new, and work out its effect.

        To refuse it, raise a `DomainError` and leave nothing of the effect behind, since the
        others commit. Return an `Outcome` if the effect has already happened under another key.
        """

    @abstractmethod
    def store(self, drafts: Sequence[D]) -> Sequence[R]:
        """Write and announce the effects, and return the record of each."""

    @staticmethod
    def conflict(call: C, first: R) -> DomainError | None:
        """The refusal for a call whose key names another request, or None to replay that one."""
        return key_conflict()

    @classmethod
    def run(cls, call: C, *, subject: Hashable = None) -> Outcome[R]:
        """Make one call, which may share its commit. `subject` names the wallet that it locks."""
        tenant_id, actor_id = call.intent.tenant_id, call.intent.actor_id
        return share(cls.run_each, call, group=tenant_id, caller=actor_id, subject=subject)

    @classmethod
    def run_each(cls, calls: Sequence[C]) -> Iterator[Result[R]]:
        return each_at_most_once(cls, calls)


def each_at_most_once(operation: type[Round[C, Any, R]], calls: Sequence[C]) -> Iterator[Result[R]]:
    """Yield each call's outcome or refusal once it is committed, as if they had come one by one."""
    if len({call.intent.tenant_id for call in calls}) > 1:
        raise ValueError("The calls of a batch must all be one tenant's.")
    while calls:
        results = _commit_round(operation, _calls_before_first_repeat(calls))
        yield from results
        calls = calls[len(results) :]


def _calls_before_first_repeat(calls: Sequence[C]) -> Sequence[C]:
    """The first calls, up to one that has the key or a subject of an earlier one."""
    seen: set[Hashable] = set()
    for place, call in enumerate(calls):
        names = (("key", call.intent.request_id), *call.subjects)
        if not seen.isdisjoint(names):
            return calls[:place]
        seen.update(names)
    return calls


def _commit_round(operation: type[Round[C, Any, R]], calls: Sequence[C]) -> list[Result[R]]:
    """The results of the first of `calls`, at least one, from one transaction."""
    with _recording_outcomes(operation.table, [call.intent for call in calls]) as results:
        while not results:
            try:
                results += run_in_transaction(partial(_lock_draft_store, operation, calls))
            except (IntegrityError, DomainError) as error:
                # The unique constraint stopped a key that a concurrent request has just inserted,
                # or something in `store` refused. The calls are halved to find the one at fault.
                if len(calls) == 1:
                    intent, conflict = calls[0].intent, partial(operation.conflict, calls[0])
                    results.append(_result_after_failure(operation.table, intent, error, conflict))
                calls = calls[: len(calls) // 2]
    return results


def _lock_draft_store(operation: type[Round[C, Any, R]], calls: Sequence[C]) -> list[Result[R]]:
    this_round = operation(calls)
    # The keys are read under the locks, so a concurrent attempt at the same request has ended.
    bound = _records_by_key(operation.table, [call.intent for call in calls])
    results: list[Any] = []
    for call in calls:
        if first := bound.get(call.intent.request_id):
            conflict = partial(operation.conflict, call)
            results.append(_replay_or_conflict(call.intent, first, conflict))
            continue
        try:
            results.append(this_round.draft(call))
        except DomainError as refusal:
            results.append(refusal)
        except NextRound:
            if not results:
                raise
            break
    drafts = {n: it for n, it in enumerate(results) if not isinstance(it, Outcome | DomainError)}
    records = this_round.store(list(drafts.values())) if drafts else []
    for place, record in zip(drafts, records, strict=True):
        results[place] = Outcome(record, replay=False)
    return results


@contextmanager
def _recording_outcomes(table: type[R], intents: Sequence[Intent]) -> Iterator[list[Result[R]]]:
    """Yields a list to fill with results, in the intents' order. Logs and counts them on exit."""
    results: list[Result[R]] = []
    names: list[str] = []
    try:
        yield results
        names = [_result_label(result) for result in results]
    except Exception as error:
        # After any other error, a batch is tried again in halves.
        is_final = len(intents) == 1 or would_fail_any_work(error)
        if is_final and not is_retryable_lock_timeout(error):
            names = ["unknown"] * len(intents)
        raise
    finally:
        ends = [(intent.key, name) for intent, name in zip(intents, names, strict=False)]
        observe.record_outcomes(table._meta.db_table, intents[0].tenant_id, ends)


def _result_label(result: Result[Any]) -> str:
    if isinstance(result, DomainError):
        return "conflict" if isinstance(result, KeyConflict) else "refusal"
    return "replay" if result.replay else "effect"
