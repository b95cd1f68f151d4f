"""Workers record that they are working, so that any node can tell when none is."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from core import clock
from core.db import write_transaction
from xradius.models import WorkerHeartbeat

HEARTBEAT_EVERY = timedelta(seconds=30)
SILENT_AFTER = 3 * HEARTBEAT_EVERY
KEPT_FOR = timedelta(minutes=5)
# If this many workers each ended before their second heartbeat, it is a fault and not a restart.
CRASH_LOOP_WORKERS = 4


class WorkerState(Enum):
    WORKING = auto()
    NEVER_STARTED = auto()
    SILENT = auto()  # every worker is stopped, dead or hung
    KEEPS_ENDING = auto()  # each worker ends soon after it starts


@dataclass(frozen=True, slots=True)
class WorkerHealth:
    state: WorkerState
    last_heard_at: datetime | None = None
    stalled_tasks: Sequence[str] = ()


def record_heartbeat(worker_id: str, *, stalled_tasks: Sequence[str]) -> None:
    """Also deletes the heartbeats of workers that are long gone."""
    now, heartbeats = clock.now(), WorkerHeartbeat.objects
    latest = {"last_at": now, "stalled_tasks": list(stalled_tasks)}
    with write_transaction():
        if not heartbeats.filter(worker_id=worker_id).update(**latest):
            heartbeats.create(worker_id=worker_id, first_at=now, **latest)
        heartbeats.exclude(last_at__range=(now - KEPT_FOR, now + KEPT_FOR)).delete()


def worker_health() -> WorkerHealth:
    """Of all the installation's workers together, since any one of them can do all the work."""
    now, heartbeats = clock.now(), list(WorkerHeartbeat.objects.order_by("last_at"))
    if not heartbeats:
        return WorkerHealth(WorkerState.NEVER_STARTED)
    last_heard_at = heartbeats[-1].last_at
    recent = [beat for beat in heartbeats if abs(now - beat.last_at) < SILENT_AFTER]
    if not recent:
        return WorkerHealth(WorkerState.SILENT, last_heard_at)
    short_lived = [
        beat
        for beat in heartbeats
        if beat.first_at == beat.last_at and now - beat.last_at > 2 * HEARTBEAT_EVERY
    ]
    if len(short_lived) >= CRASH_LOOP_WORKERS and all(
        beat.first_at == beat.last_at for beat in recent
    ):
        return WorkerHealth(WorkerState.KEEPS_ENDING, last_heard_at)
    stalled_tasks = sorted({name for beat in recent for name in beat.stalled_tasks})
    return WorkerHealth(WorkerState.WORKING, last_heard_at, stalled_tasks)
