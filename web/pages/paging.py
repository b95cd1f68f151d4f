"""Lists are read a page at a time from where the last one ended, and are never counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from core.errors import Invalid
from web.pages import ui

PAGE_SIZE = 50
MAX_SELECTED = 500
NEWEST_FIRST = ("-id",)


@dataclass(frozen=True, slots=True)
class Window:
    rows: list[Any]
    links: SafeString


def cursor(request: HttpRequest) -> int | None:
    """The id of the last row of the page before."""
    after = request.GET.get("after", "")
    return int(after) if after.isdecimal() and len(after) < 19 else None


def selected_ids(request: HttpRequest) -> list[int]:
    """The rows that were ticked on the list that led to this page."""
    ids = [int(text) for text in request.GET.getlist("ids") if text.isdecimal() and len(text) < 19]
    if len(ids) > MAX_SELECTED:
        raise Invalid(_("Select at most %d rows at a time.") % MAX_SELECTED)
    return list(dict.fromkeys(ids))


def window(
    request: HttpRequest,
    rows: QuerySet[Any],
    order: Sequence[str] = NEWEST_FIRST,
    size: int = PAGE_SIZE,
) -> Window:
    """The requested page of `rows`. The fields of `order` are not null, and unique together."""
    if after := cursor(request):
        # Look among all the tenant's rows, since the last one shown may have left this list.
        owned = rows.model.unscoped.filter(tenant_id=getattr(request.user, "tenant_id", None))
        if last := owned.filter(id=after).values_list(*(f.lstrip("-") for f in order)).first():
            rows = rows.filter(_beyond(order, last))
    return window_of(request, list(rows.order_by(*order)[: size + 1]), size)


def window_of(request: HttpRequest, rows: list[Any], size: int) -> Window:
    """A page, given its rows and, if there is one, the first row of the next."""
    first, following = request.GET.copy(), request.GET.copy()
    first.pop("after", None)
    links = [ui.button(_("First page"), f"?{first.urlencode()}")] if cursor(request) else []
    if len(rows) > size:
        following["after"] = str(rows[size - 1].id)
        links.append(ui.button(_("Next page"), f"?{following.urlencode()}"))
    return Window(rows[:size], ui.buttons(*links))


def _beyond(order: Sequence[str], last: Sequence[Any]) -> Q:
    lookup = f"{order[0][1:]}__lt" if order[0].startswith("-") else f"{order[0]}__gt"
    past = Q(**{lookup: last[0]})
    if len(order) == 1:
        return past
    # Written with a plain bound in front, which an index can seek to.
    return Q(**{f"{lookup}e": last[0]}) & (past | _beyond(order[1:], last[1:]))
