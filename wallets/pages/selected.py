"""The base of a form for the subscribers who were ticked on a list."""

from collections.abc import Callable, Sequence
from functools import cached_property

from django.contrib import messages
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.errors import NotAllowedNow
from wallets.models import Subscriber
from web.pages import paging, ui
from web.pages.base import Page, url

MOST_NAMED = 20


class AboutSelectedSubscribers(Page):
    """List it before the kind of page."""

    @cached_property
    def subscribers(self) -> list[Subscriber]:
        ticked = Subscriber.visible_to(self.actor).filter(id__in=paging.selected_ids(self.request))
        return list(ticked.order_by("username_key"))

    def back(self) -> ui.Link | None:
        return ui.Link(_("Subscribers"), url("subscribers"))

    def parts(self) -> Sequence[ui.Text]:
        if not (count := len(self.subscribers)):
            return [ui.notice(_("Nobody is selected. Go back and tick some rows."), tone="warn")]
        title = ngettext("%(count)d subscriber", "%(count)d subscribers", count) % {"count": count}
        return [ui.card(title, ui.paragraph(_names(self.subscribers)))]

    def for_each(self, act: Callable[[Subscriber], object]) -> int:
        """Act on each, and count them. One whose own state rules it out is passed over, aloud."""
        passed_over: dict[str, list[Subscriber]] = {}
        for subscriber in self.subscribers:
            try:
                act(subscriber)
            except NotAllowedNow as refusal:
                if refusal.reason == "offer_changed":
                    raise
                passed_over.setdefault(refusal.message, []).append(subscriber)
        for reason, subscribers in passed_over.items():
            words = {"names": _names(subscribers), "reason": reason}
            messages.warning(self.request, _("Not done for %(names)s: %(reason)s") % words)
        return len(self.subscribers) - sum(map(len, passed_over.values()))


def _names(subscribers: list[Subscriber]) -> str:
    names = ", ".join(subscriber.username for subscriber in subscribers[:MOST_NAMED])
    if (more := len(subscribers) - MOST_NAMED) > 0:
        return _("%(names)s and %(count)d more") % {"names": names, "count": more}
    return names
