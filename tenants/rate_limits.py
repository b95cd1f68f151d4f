"""Limits on how often something may be tried. The counts are in the database, for every node."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from typing import TYPE_CHECKING, Any

from django.db.models import F, QuerySet
from django.utils.crypto import salted_hmac

from core import clock
from core.db import write_transaction
from core.errors import Throttled
from core.sql import compiled
from tenants.models import RateCounter

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True, slots=True)
class RateLimit:
    """At most `max_tries` tries in a `window`, which begins with the first of them.

    Each method takes the parts that say whose tries are counted, such as a tenant's id and a
    phone number. A refused try is not counted, so it does not prolong the wait.
    """

    name: str
    max_tries: int
    window: timedelta
    message: "StrOrPromise"

    def is_used_up(self, *who: object) -> bool:
        return self.are_used_up([who])[0]

    def are_used_up(self, many: Sequence[tuple[object, ...]]) -> list[bool]:
        keys = [self._key(who) for who in many]
        return list(map(self._reset_times(keys).__contains__, keys))

    def check(self, *who: object) -> None:
        """Raise `Throttled` if no try is left. Nothing is counted."""
        for ends_at in self._reset_times([self._key(who)]).values():
            seconds = ceil((ends_at - clock.now()).total_seconds())
            raise Throttled(str(self.message), seconds=max(seconds, 1))

    def spend(self, *who: object) -> None:
        """Count one try, or raise `Throttled`. Concurrent tries cannot exceed the limit.

        Inside a transaction, the count is rolled back with it.
        """
        self.check(*who)  # a flood of refused tries then costs no write
        now, key = clock.now(), self._key(who)
        with write_transaction():
            # This insert changes nothing in an existing row, but locks it.
            RateCounter.objects.bulk_create(
                [RateCounter(key=key, ends_at=now + self.window)],
                update_conflicts=True,
                unique_fields=["key"],
                update_fields=["key"],
            )
            self.check(*who)
            if not self._open_counter(who).update(count=F("count") + 1):
                RateCounter.objects.filter(key=key).update(count=1, ends_at=now + self.window)

    def give_back(self, *who: object) -> None:
        """Undo one `spend`, for a try that succeeded."""
        with write_transaction():
            self._open_counter(who).filter(count__gt=0).update(count=F("count") - 1)

    def clear(self, *who: object) -> None:
        with write_transaction():
            RateCounter.objects.filter(key=self._key(who)).delete()

    def _open_counter(self, who: tuple[object, ...]) -> QuerySet[RateCounter]:
        return _open_counters([self._key(who)], *self._open_window_ends())

    def _reset_times(self, keys: list[str]) -> dict[str, datetime]:
        """When each of these counters that is used up will start again."""
        return dict(_used_up(set(keys), *self._open_window_ends(), self.max_tries))

    def _open_window_ends(self) -> tuple[datetime, datetime]:
        """The range in which an open window ends. A later end came from a clock that ran ahead."""
        now = clock.now()
        return now, now + 2 * self.window

    def _key(self, who: tuple[object, ...]) -> str:
        # A keyed hash, since the parts may be phone numbers or mistyped passwords.
        parts = json.dumps([str(part) for part in who])
        return salted_hmac(f"rate limit {self.name}", parts, algorithm="sha256").hexdigest()


def _open_counters(keys: Collection[str], now: datetime, latest: datetime) -> QuerySet[RateCounter]:
    return RateCounter.objects.filter(key__in=keys, ends_at__gt=now, ends_at__lte=latest)


@compiled
def _used_up(
    keys: Collection[str], now: datetime, latest: datetime, max_tries: int
) -> QuerySet[Any, tuple[str, datetime]]:
    return (
        _open_counters(keys, now, latest).filter(count__gte=max_tries).values_list("key", "ends_at")
    )
