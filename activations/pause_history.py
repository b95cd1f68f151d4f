"""Reads the pauses that have moved a subscriber's periods since they were recorded."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from activations.models import Extension, ExtensionKind
from activations.periods import Move, Span, paused_spans


@dataclass(frozen=True, slots=True)
class PauseHistory:
    """One subscriber's pauses and their ends, oldest first."""

    rows: list[Extension] = field(default_factory=list)

    def since_activation(self, activation_id: int) -> list[Move]:
        """For an activation that stands: whatever came after it is on it, or on a later one."""
        return [row.move for row in self.rows if (row.activation_id or 0) >= activation_id]

    def since_extension(self, extension_id: int) -> list[Move]:
        return [row.move for row in self.rows if row.id > extension_id]

    def before_extension(self, extension_id: int) -> "PauseHistory":
        return PauseHistory([row for row in self.rows if row.id < extension_id])

    @property
    def spans(self) -> list[Span]:
        return paused_spans(row.move for row in self.rows)


def pause_histories(subscriber_ids: Collection[int]) -> defaultdict[int, PauseHistory]:
    kinds = [ExtensionKind.PAUSE, ExtensionKind.UNPAUSE]
    rows = Extension.unscoped.filter(subscriber_id__in=subscriber_ids, kind__in=kinds)
    histories: defaultdict[int, PauseHistory] = defaultdict(PauseHistory)
    for row in rows.order_by("id"):
        histories[row.subscriber_id].rows.append(row)
    return histories


def pause_history(subscriber_id: int) -> PauseHistory:
    return pause_histories([subscriber_id])[subscriber_id]
