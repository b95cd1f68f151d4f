"""An owner takes back the sale of a plan."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from activations.models import Refund
from activations.pages.activations import AboutActivation
from activations.queries import subscription_of
from activations.services import refund
from core.once import Outcome
from tenants.actors import Actor
from tenants.roles import Action
from wallets.models import Account, Line
from wallets.pages.lines import sides
from wallets.pages.tender_fields import DrawerForm, offer_drawers
from web.pages import ui
from web.pages.base import url
from web.pages.formats import money
from web.pages.keyed import KeyedPage
from web.pages.registry import page


def refunded_to(actor: Actor, sale: Line) -> ui.Text:
    """Where the money of a sale goes when it is refunded."""
    if hasattr(sale, "payment"):
        return _(
            "Suspense, since a provider reported this payment. Assign or return it from there."
        )
    if sale.source_account == Account.CARDS_OUTSTANDING and sale.subscriber:
        return sale.subscriber.username
    return sides(actor, sale)[0]


@page("activations/<int:activation_id>/refund/", "refund")
class RefundActivation(AboutActivation, KeyedPage[Refund]):
    title = submit = _("Refund")
    icon = "undo"
    action = Action.CORRECT
    form_class = DrawerForm
    danger = True
    table = Refund

    def back(self) -> ui.Link:
        return ui.Link(_("Receipt"), url("activation", self.activation.id))

    def intro(self) -> ui.Text:
        return _("Takes back the time that was bought, returns the money and issues a credit note.")

    def parts(self) -> Sequence[ui.Text]:
        line = self.activation.line
        paid = [
            (_("Amount"), money(self.activation.amount)),
            (_("Goes back to"), line and refunded_to(self.actor, line)),
        ]
        notices = [ui.notice(text, tone="warn") for text in self._side_effects()]
        return [ui.card("", ui.facts(*self.terms(), *paid)), *notices]

    def _side_effects(self) -> list[ui.Text]:
        activation = self.activation
        effects: list[ui.Text] = []
        subscription = subscription_of(self.actor, activation.subscriber_id)
        if subscription.auto_renew:
            effects.append(
                _("This switches automatic renewal off, or it would buy the period back at once.")
            )
        if activation.credited:
            text = _("The plan before returns, and the wallet gives back its credit of %(amount)s.")
            effects.append(text % {"amount": money(activation.credited)})
        if subscription.extension_id:
            effects.append(_("What is left of later gifts is kept."))
        return effects

    def prepare(self, form: forms.Form) -> None:
        offer_drawers(form, self.actor, self.activation.line)

    def operate(self, data: dict[str, Any]) -> Outcome[Refund]:
        return refund(self.actor, request_id=self.key, activation_id=self.activation.id, **data)

    def describe(self, record: Refund) -> str:
        words = {"amount": money(record.amount), "plan": record.activation.plan.name}
        return _("Refunded %(amount)s for %(plan)s. Automatic renewal is off.") % words

    def result_url(self, record: Refund) -> str:
        return url("activation", record.activation_id)
