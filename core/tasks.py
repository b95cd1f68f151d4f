"""Functions that the worker calls again and again. Each app lists its own in `tasks.py`."""

from collections.abc import Callable
from dataclasses import dataclass

Task = Callable[[], bool]


@dataclass(frozen=True, slots=True)
class PeriodicTask:
    run: Task
    idle_seconds: float
    may_have_work: Callable[[], bool] | None = None


PERIODIC_TASKS: list[PeriodicTask] = []


def periodic_task(
    *, idle_seconds: float, may_have_work: Callable[[], bool] | None = None
) -> Callable[[Task], Task]:
    """Have the worker call a function of an app's `tasks.py` for ever, on a thread of its own.

    The function does one bounded piece of work and returns whether there was any. When there was
    none, the worker waits `idle_seconds`. It waits at least 5 seconds if nothing is written
    meanwhile, or if the quick look of `may_have_work` finds nothing.
    """

    def register(run: Task) -> Task:
        PERIODIC_TASKS.append(PeriodicTask(run, idle_seconds, may_have_work))
        return run

    return register
