"""Finds the lines that mend a mistake of an earlier day, and so are not their own day's money."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from books.models import ShiftCorrection
from core.chunks import chunks
from wallets.models import Kind, Line

_MENDED_LINE = Coalesce("reverses_id", "corrects_id", "follows_id")


def mistake_times(lines: QuerySet[Line]) -> dict[int, datetime]:
    """For each of `lines` that only mends a mistake, when that mistake was first booked.

    A correction that is corrected again leads back to the first line. The line that takes a
    mending out of a closed shift's difference goes with that mending.
    """
    mending = lines.filter(mistake=True).values_list("id", _MENDED_LINE)
    corrections = ShiftCorrection.unscoped.filter(line__in=lines.filter(kind=Kind.SHIFT))
    leads_to = dict([*mending, *corrections.values_list("line_id", "mending_line_id")])
    times = {}
    while leads_to := {line_id: other for line_id, other in leads_to.items() if other}:
        found = _times_and_mended_lines(set(leads_to.values()))
        for line_id, other in leads_to.items():
            times[line_id], leads_to[line_id] = found[other]
    return times


def _times_and_mended_lines(ids: Collection[int]) -> dict[int, tuple[datetime, int | None]]:
    return {
        line_id: (created_at, mended_id if is_mending else None)
        for some in chunks(ids)
        for line_id, created_at, is_mending, mended_id in Line.unscoped.filter(
            id__in=some
        ).values_list("id", "created_at", "mistake", _MENDED_LINE)
    }
