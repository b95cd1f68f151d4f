"""The first page. Each role's panels make it that role's own."""

from collections.abc import Sequence

from django.utils.formats import date_format
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from xradius.console import formats, ui
from xradius.console.registry import Menu, Place, Section, page
from xradius.console.views import Page


@page("", "index")
class Home(Page):
    title = _("Home")
    icon = "home"
    menu = Menu(Section.DESK, 0)

    def heading(self) -> ui.Text:
        return date_format(formats.today(), gettext("l j F"))

    def actions(self) -> Sequence[ui.Text]:
        return [self.button("subscriber_add"), self.button("batch_order")]

    def parts(self) -> Sequence[ui.Text]:
        paused = _(
            "This tenant was restored from a backup. Nothing can change until it is resumed."
        )
        notices = [ui.notice(paused, tone="warn")] if self.actor.tenant.paused else []
        return [*notices, *self.panels(Place.HOME)]
