"""The first page. Each role's panels make it that role's own."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.formats import date_format
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from tenants.queries import currency_is_fixed
from tenants.roles import Action
from web.pages import formats, ui
from web.pages.base import Page, url
from web.pages.registry import Menu, Place, Section, page


@page("", "index")
class Home(Page):
    title = _("Home")
    icon = "home"
    menu = Menu(Section.DESK, 0)

    def get(self, request: HttpRequest, **ids: object) -> HttpResponseBase:
        tenant = self.actor.tenant
        may_set_up = self.actor.may(Action.MANAGE) and not tenant.paused
        if tenant.needs_setup and may_set_up and not currency_is_fixed(tenant):
            return HttpResponseRedirect(url("welcome"))
        return super().get(request, **ids)

    def heading(self) -> ui.Text:
        return date_format(formats.today(), gettext("l j F"))

    def actions(self) -> Sequence[ui.Text]:
        return [self.button("subscriber_add"), self.button("batch_order")]

    def parts(self) -> Sequence[ui.Text]:
        paused = _(
            "This tenant was restored from a backup. Until it is resumed, you can only look, "
            "and take rights away: revoke tokens, disable people and void cards."
        )
        notices = [ui.notice(paused, tone="warn")] if self.actor.tenant.paused else []
        return [*notices, *self.panels(Place.HOME)]
