"""Queues the shared calls that wait for a lock, and picks the next one to retry."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Generic, Protocol, TypeVar


class Blockable(Protocol):
    group: Hashable
    caller: Hashable
    subject: Hashable
    give_up_at: float


C = TypeVar("C", bound=Blockable)


@dataclass(slots=True)
class _Queue(Generic[C]):
    calls: list[C] = field(default_factory=list)
    is_taking_turn: bool = False  # its first call is waiting for the lock on a thread
    is_stuck: bool = False  # a whole turn has passed without getting the lock


class BlockedCalls(Generic[C]):
    """Calls with one subject form a queue, of which only the first takes turns.

    Turns go round the groups, within a group round its callers, and then round a caller's queues.
    So a lock that stops all of one reseller's calls, or one tenant's, leaves others their turns.
    """

    def __init__(self) -> None:
        self._queues: dict[Hashable, _Queue[C]] = {}
        self._turn_numbers = count(1)
        self._last_turn: dict[Hashable, int] = {}

    def __len__(self) -> int:
        return len(self._queues)

    @property
    def stuck_count(self) -> int:
        return sum(queue.is_stuck for queue in self._queues.values())

    @property
    def turns_under_way(self) -> int:
        return sum(queue.is_taking_turn for queue in self._queues.values())

    def has_queue_for(self, call: C) -> bool:
        return _queue_key(call) in self._queues

    def add(self, call: C) -> None:
        self._queues.setdefault(_queue_key(call), _Queue()).calls.append(call)

    def start_turn(self) -> C | None:
        """The call that is to try next, if any is waiting for a turn."""
        waiting = [queue for queue in self._queues.values() if not queue.is_taking_turn]
        if not waiting:
            return None
        queue = min(
            waiting,
            key=lambda queue: [self._last_turn.get(k, 0) for k in _turn_keys(queue.calls[0])],
        )
        queue.is_taking_turn = True
        self._last_turn |= dict.fromkeys(_turn_keys(queue.calls[0]), next(self._turn_numbers))
        return queue.calls[0]

    def end_turn_still_blocked(self, call: C) -> None:
        queue = self._queues[_queue_key(call)]
        queue.is_taking_turn, queue.is_stuck = False, True

    def end_turn(self, call: C) -> list[C]:
        """The call is no longer blocked. Returns the calls that were queued behind it."""
        return self._remove(_queue_key(call)).calls[1:]

    def take_expired(self, now: float) -> list[C]:
        """Remove and return the calls whose time has run out, but none that is taking its turn."""
        expired = []
        for key, queue in list(self._queues.items()):
            if not queue.is_taking_turn:
                expired += [call for call in queue.calls if call.give_up_at <= now]
                queue.calls = [call for call in queue.calls if call.give_up_at > now]
                if not queue.calls:
                    self._remove(key)
        return expired

    def _remove(self, key: Hashable) -> _Queue[C]:
        queue = self._queues.pop(key)
        self._last_turn.pop(key, None)
        if not self._queues:
            self._last_turn.clear()
        return queue


def _queue_key(call: Blockable) -> Hashable:
    return "subject", call.group, call.subject


def _turn_keys(call: Blockable) -> list[Hashable]:
    """The group, the caller and the queue that a turn of this call counts against."""
    return [("group", call.group), ("caller", call.group, call.caller), _queue_key(call)]
