"""The fields that say how money came in, or whose drawer it goes back out of."""

from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.errors import DomainError, Invalid
from core.text import match_key
from payments.queries import reported_lookalikes
from tenants.actors import Actor
from tenants.models import Manager
from tenants.roles import Action, Role
from wallets.models import CASH, GOODWILL, MAX_REFERENCE_LENGTH, Line, PaymentMethod
from wallets.pages import naming
from wallets.pages.subjects import subscriber_by_username
from wallets.queries import spendable
from wallets.tenders import Tender
from web.pages import formats, ui
from web.pages.base import url
from web.pages.fields import (
    AmountField,
    IdChoiceField,
    NoteField,
    ReasonForm,
    UsernameField,
    offer_rows,
)
from web.pages.form_page import FormPage
from web.pages.formats import money


class MethodField(forms.ChoiceField):
    """One of the tenant's methods, which `offer_methods` fills in. Nothing chosen is cash."""

    def __init__(self) -> None:
        super().__init__(label=_("Method"), required=False, initial=CASH)

    def to_python(self, value: Any) -> str:
        typed = super().to_python(value) or CASH
        names = {match_key(name): name for name, _label in self.widget.choices}
        return str(names.get(match_key(typed), typed))


class PaidAtField(forms.DateTimeField):
    """A time on the tenant's clock, which `offer_methods` sets."""

    widget = forms.DateTimeInput(attrs={"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
    zone: Any = None

    def to_python(self, value: Any) -> datetime | None:
        if not value:
            return None
        try:
            typed = datetime.fromisoformat(value.strip())
        except ValueError:
            typed = None
        if typed is None or typed.year < 1970 or typed.year > 9000:
            raise forms.ValidationError(self.error_messages["invalid"])
        return typed if typed.tzinfo else typed.replace(tzinfo=self.zone)


class MethodForm(forms.Form):
    method = MethodField()
    reference = forms.CharField(
        label=_("Reference"),
        required=False,
        max_length=MAX_REFERENCE_LENGTH,
        help_text=_("The provider's receipt number. Every method but cash needs one."),
    )

    def clean(self) -> dict[str, Any]:
        data = super().clean() or {}
        if data.get("method") == CASH and data.get("reference"):
            message = gettext("Cash has no reference. Choose the method that this receipt is from.")
            self.add_error("method", message)
        return data


class PaymentForm(MethodForm):
    paid_at = PaidAtField(
        label=_("Paid at"), required=False, help_text=_("Only if they paid earlier than now.")
    )
    note = NoteField()


class DepositForm(PaymentForm):
    amount = AmountField(autofocus=True)
    field_order = ["amount"]


class WithdrawalForm(MethodForm):
    amount = AmountField(autofocus=True)
    note = NoteField()
    field_order = ["amount"]


class AmountForm(forms.Form):
    amount = AmountField(autofocus=True)
    note = NoteField()


class DrawerForm(ReasonForm):
    """For a reversal or a refund. `offer_drawers` takes its fields out where no cash goes back."""

    mistake = forms.BooleanField(
        label=_("It was a typing mistake"),
        required=False,
        help_text=_("No money changes hands, since what was typed never happened."),
    )
    drawer_manager_id = IdChoiceField(label=_("Drawer"), required=False)


class WalletChoiceForm(forms.Form):
    """A subscriber or, for an owner, a manager. See `offer_wallets` and `chosen_wallet`."""

    username = UsernameField(label=_("Subscriber's username"), required=False)
    manager_id = IdChoiceField(label=_("Or a reseller or other manager"), required=False)


class TakesPayment(FormPage):
    """For a page with a `MethodForm`. List it before the kind of page."""

    offers_goodwill = True

    def prepare(self, form: forms.BaseForm) -> None:
        super().prepare(form)
        if "method" in form.fields:
            offer_methods(form, self.actor, goodwill=self.offers_goodwill)

    def tender(self, data: dict[str, Any]) -> Tender:
        return Tender.given(
            self.actor, data["method"], data["reference"], None, data.get("paid_at")
        )

    def already_reported_warning(
        self, subscriber_id: int, data: dict[str, Any], amount: int
    ) -> str:
        """For `review`: a warning if a provider has reported what may be this very payment."""
        alike = reported_lookalikes(self.actor, subscriber_id, self.tender(data), amount)
        warning = gettext(
            "A payment of %(amount)s came by %(method)s on %(when)s, with the reference "
            "%(reported)s, and is in the books. Confirm only if %(typed)s is another payment."
        )
        notices = []
        for payment in alike[:3]:
            words = {
                "amount": money(payment.amount),
                "method": payment.method,
                "when": formats.when(payment.paid_at),
                "reported": payment.reference,
                "typed": data["reference"],
            }
            see = ui.link(gettext("See that payment"), url("payment", payment.id))
            notices.append(ui.notice(warning % words, see, tone="warn"))
        return ui.join(notices)

    def add_refusal(self, refusal: DomainError) -> None:
        super().add_refusal(refusal)
        if line_id := refusal.details.get("journal_id"):
            self.form.add_error(None, booking_summary(self.actor, Line.find(self.actor, line_id)))


def offer_methods(form: forms.BaseForm, actor: Actor, *, goodwill: bool = True) -> None:
    """Fill in the tenant's methods, so that one provider keeps one name in the day's totals."""
    listed = PaymentMethod.of(actor.tenant).filter(retired=False).exclude(key=CASH)
    choices = [(CASH, gettext("Cash")), *listed.order_by("key").values_list("name", "name")]
    if goodwill and actor.may(Action.FUND):
        choices.append((GOODWILL, gettext("Goodwill (a gift)")))
    method = form.fields["method"]
    assert isinstance(method, MethodField)
    method.choices = choices
    if isinstance(paid_at := form.fields.get("paid_at"), PaidAtField):
        paid_at.zone = actor.tenant.zone


def offer_drawers(form: forms.BaseForm, actor: Actor, original: Line | None) -> None:
    """Fill in the drawers of a `DrawerForm` that undoes `original`."""
    if original is None or not original.touches_cash or hasattr(original, "payment"):
        del form.fields["mistake"], form.fields["drawer_manager_id"]
        return
    at_a_counter = Manager.visible_to(actor).filter(role__in=[Role.OWNER, Role.CASHIER])
    first = naming.manager_name(actor, original.drawer or original.actor)
    blank = gettext("The same as at first (%(name)s)") % {"name": first}
    offer_rows(form, "drawer_manager_id", at_a_counter.order_by("username_key"), blank)


def offer_wallets(form: forms.BaseForm, actor: Actor) -> None:
    if actor.may(Action.FUND):
        with_credit = Manager.visible_to(actor).exclude(role__in=[Role.RADIUS, Role.AUDITOR])
        offer_rows(form, "manager_id", with_credit.order_by("username_key"))
    else:
        del form.fields["manager_id"]
        form.fields["username"].required = True


def chosen_wallet(actor: Actor, data: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Whom a `WalletChoiceForm` names: as it is shown, and as an argument for a service."""
    if bool(data["username"]) == bool(data.get("manager_id")):
        raise Invalid.field("username", gettext("Name either a subscriber or a manager."))
    if data["username"]:
        subscriber = subscriber_by_username(actor, data["username"], "username")
        return naming.subscriber_cell(actor, subscriber), {"subscriber_id": subscriber.id}
    manager = Manager.find(actor, data["manager_id"])
    return ui.two_lines(manager.username, manager.get_role_display()), {"manager_id": manager.id}


def booking_summary(actor: Actor, line: Line) -> str:
    """For whom, when and by whom a line was booked, with a link to its receipt."""
    if line.subscriber:
        whom = naming.subscriber_name(actor, line.subscriber)
    else:
        whom = naming.side_name(actor, line.destination_account, line.destination)
    words = {
        "amount": money(line.amount),
        "whom": whom,
        "when": formats.when(line.created_at),
        "manager": naming.manager_name(actor, line.actor),
    }
    sentence = gettext("%(amount)s was booked for %(whom)s on %(when)s, by %(manager)s.") % words
    receipt = gettext("Receipt %(number)d") % {"number": line.id}
    return ui.join([sentence, ui.link(receipt, url("line", line.id))])


def own_wallet_reminder(actor: Actor) -> str:
    """A reminder for a reseller, whose own wallet pays where the tenant's cash does for others."""
    if not (actor.manager and actor.is_reseller):
        return ""
    message = gettext("Your own wallet pays. You can spend up to %(amount)s.")
    return message % {"amount": money(spendable(actor.manager))}
