"""The journal, as a list."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from tenants.actors import Actor
from wallets.models import Kind, Line
from wallets.pages.lines import BY_TIME, LineList, visible_lines
from web.pages.filters import ChoiceFilter, PeriodFilters
from web.pages.registry import Menu, Section, page


class JournalFilters(PeriodFilters):
    kind = ChoiceFilter(label=_("Kind"), choices=Kind.choices)


@page("journal/", "journal")
class Journal(LineList):
    title = _("Journal")
    icon = "menu_book"
    menu = Menu(Section.BOOKS, 10)
    filterset_class = JournalFilters

    @classmethod
    def allows(cls, actor: Actor) -> bool:
        # A reseller reads the same lines in their own and their subscribers' statements.
        return super().allows(actor) and not actor.is_reseller

    def rows(self) -> QuerySet[Line]:
        return visible_lines(self.actor)

    def default_order(self) -> Sequence[str]:
        # Within a period, one index then both finds and orders the lines.
        return BY_TIME if self.filters["first_day"] or self.filters["last_day"] else self.order
