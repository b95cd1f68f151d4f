"""The switch for automatic renewal, and what it will do next."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from activations.renewals import LEAD
from activations.subscriptions import set_auto_renew
from core import clock
from tenants.roles import Action
from xradius.console import ui
from xradius.console.formats import money, when
from xradius.console.registry import Place, page, panel
from xradius.console.subjects import AboutSubscriber
from xradius.console.views import FormPage, url

TURN = {True: _("Turn on"), False: _("Turn off")}


def _next_renewal(page: AboutSubscriber) -> str:
    """What happens with the switch on, or what stands in the way."""
    plan, expires_at = page.subscription.plan, page.subscription.expires_at
    if not plan or not expires_at:
        return ui.paragraph(_("There is no plan to renew yet."))
    if not page.subscriber.enabled:
        return ui.notice(_("A disabled subscriber is not renewed."), tone="warn")
    if plan.retired:
        return ui.notice(_("This plan is retired, so it is not renewed."), tone="warn")
    terms = {"price": money(plan.price), "plan": plan.name, "time": when(expires_at)}
    if (short := plan.price - page.subscriber.wallet.balance) > 0:
        waiting = _("Renewal costs %(price)s, and waits until the wallet has %(short)s more.")
        return ui.notice(waiting % {**terms, "short": money(short)}, tone="warn")
    if expires_at - LEAD <= clock.now():
        return ui.paragraph(_("The wallet pays %(price)s for %(plan)s at once.") % terms)
    return ui.paragraph(_("The wallet pays %(price)s for %(plan)s just before %(time)s.") % terms)


@panel(Place.SUBSCRIBER, order=21)
def automatic_renewal(page: AboutSubscriber) -> str:
    is_on = page.subscription.auto_renew
    state = ui.badge(_("On"), "good") if is_on else ui.badge(_("Off"))
    return ui.card(
        AutoRenew.title,
        ui.facts((_("Now"), state)),
        _next_renewal(page)
        if is_on
        else ui.paragraph(_("The plan ends unless someone renews it.")),
        actions=[page.button("auto_renew", page.subscriber.id, label=TURN[not is_on])],
        half=True,
    )


class Switch(forms.Form):
    # The position that was asked for, rather than a toggle, so that a second click changes nothing.
    auto_renew = forms.BooleanField(required=False, widget=forms.HiddenInput)


@page("subscribers/<int:subscriber_id>/auto-renew/", "auto_renew")
class AutoRenew(AboutSubscriber, FormPage):
    title = _("Automatic renewal")
    icon = "autorenew"
    action = Action.ACTIVATE
    form_class = Switch

    def initial(self) -> dict[str, Any]:
        return {"auto_renew": not self.subscription.auto_renew}

    def render_form(self, *above: ui.Text, status: int = 200) -> HttpResponse:
        self.submit = TURN[not self.subscription.auto_renew]
        return super().render_form(*above, status=status)

    def parts(self) -> Sequence[ui.Text]:
        heading = _("While it stays on") if self.subscription.auto_renew else _("Once it is on")
        return [self.whose_wallet(), ui.card(heading, _next_renewal(self))]

    def perform(self, data: dict[str, Any]) -> HttpResponse:
        is_on = set_auto_renew(self.actor, subscriber_id=self.subscriber.id, **data).auto_renew
        message = _("Automatic renewal is on.") if is_on else _("Automatic renewal is off.")
        return self.done(message, url("subscriber", self.subscriber.id))
