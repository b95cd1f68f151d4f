"""The catalogue of plans."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from activations.models import Plan, Seller, Service
from activations.models.plans import seconds_text
from wallets.pages import naming
from web.pages import ui
from web.pages.list_page import ListPage
from web.pages.registry import Menu, Section, page


def _name(plan: Plan) -> str:
    limits = [plan.get_service_display()] if plan.service != Service.ANY else []
    if plan.sellers != Seller.values:
        sellers = ", ".join(str(Seller(seller).label) for seller in plan.sellers) or _("Nobody")
        limits.append(_("Sold by: %(sellers)s") % {"sellers": sellers})
    name = ui.join([plan.name, plan.retired and ui.badge(_("Retired"))])
    return ui.two_lines(name, " · ".join(map(str, limits)))


def _length(plan: Plan) -> str:
    online = plan.online_seconds and _("%(time)s online") % {
        "time": seconds_text(plan.online_seconds)
    }
    return ui.two_lines(plan.length, online)


@page("plans/", "plans")
class Plans(ListPage):
    title = _("Plans")
    icon = "wifi"
    menu = Menu(Section.DESK, 70)
    order = ("retired", "price", "id")
    empty = _("There are no plans yet.")

    def actions(self) -> Sequence[ui.Text]:
        return [self.button("plan_add", primary=True)]

    def rows(self) -> QuerySet[Plan]:
        return Plan.visible_to(self.actor)

    def columns(self) -> Sequence[ui.Column]:
        return [
            ui.Column(_("Plan"), _name, sort=("name", "id")),
            ui.Column(_("Lasts"), _length),
            ui.Column(_("Quota"), lambda plan: naming.quota(plan.quota_bytes)),
            ui.Column(_("Down / up"), lambda plan: plan.speeds or _("Unlimited")),
            ui.Column(_("Devices"), "devices", sort=("devices", "id")),
            ui.money_column(_("Price"), "price", sort=("price", "id")),
            ui.Column("", lambda plan: ui.buttons(self.button("plan_edit", plan.id))),
        ]
