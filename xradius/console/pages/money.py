"""Moves money into, out of and between subscribers' wallets."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from core.once import Outcome
from tenants.roles import Action
from wallets import services
from wallets.models import Line
from xradius.console import ui
from xradius.console.formats import money
from xradius.console.lines import LinePage
from xradius.console.naming import subscriber_cell
from xradius.console.payments import AmountForm, DepositForm, own_wallet_pays, suggest_methods
from xradius.console.registry import page
from xradius.console.subjects import AboutSubscriber, subscriber_called


class WalletPage(AboutSubscriber, LinePage):
    def parts(self) -> Sequence[ui.Text]:
        return [self.whose_wallet()]


@page("subscribers/<int:subscriber_id>/deposit/", "deposit")
class Deposit(WalletPage):
    title = submit = _("Deposit")
    icon = "add_circle"
    action = Action.DEPOSIT
    form_class = DepositForm

    def intro(self) -> ui.Text:
        return own_wallet_pays(self.actor)

    def prepare(self, form: forms.Form) -> None:
        suggest_methods(form, self.actor)

    def operate(self, data: dict[str, Any]) -> Outcome[Line]:
        return services.deposit(
            self.actor, request_id=self.key, subscriber_id=self.subscriber.id, **data
        )


@page("subscribers/<int:subscriber_id>/withdraw/", "withdraw")
class Withdraw(WalletPage):
    title = submit = _("Withdraw")
    icon = "do_not_disturb_on"
    action = Action.WITHDRAW
    form_class = AmountForm

    def intro(self) -> ui.Text:
        return _("Pays cash out of the subscriber's wallet.")

    def operate(self, data: dict[str, Any]) -> Outcome[Line]:
        return services.withdraw(
            self.actor, request_id=self.key, subscriber_id=self.subscriber.id, **data
        )


class TransferForm(AmountForm):
    to = forms.CharField(label=_("To username"), widget=forms.TextInput({"autocapitalize": "none"}))
    field_order = ["amount", "to"]


@page("subscribers/<int:subscriber_id>/transfer/", "transfer")
class Transfer(WalletPage):
    title = _("Transfer")
    icon = "swap_horiz"
    action = Action.TRANSFER
    form_class = TransferForm
    submit = _("Continue")
    aliases = {"to_user_id": "to"}

    def review(self, data: dict[str, Any]) -> ui.Text:
        return ui.facts(
            (_("From"), subscriber_cell(self.actor, self.subscriber)),
            (_("To"), subscriber_cell(self.actor, subscriber_called(self.actor, data["to"], "to"))),
            (_("Amount"), money(data["amount"])),
            (_("Note"), data["note"]),
        )

    def operate(self, data: dict[str, Any]) -> Outcome[Line]:
        return services.transfer(
            self.actor,
            request_id=self.key,
            subscriber_id=self.subscriber.id,
            to_subscriber_id=subscriber_called(self.actor, data["to"], "to").id,
            amount=data["amount"],
            note=data["note"],
        )
