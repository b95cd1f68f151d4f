"""One journal line or one activation, laid out as a receipt, and an owner's ways to undo it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from activations.models import Activation, Invoice, PayWith, Refund
from activations.services import refund
from core.once import Outcome
from tenants.models import Manager, Record
from tenants.roles import Action
from wallets import services
from wallets.models import Kind, Line, Subscriber
from xradius.console import formats, naming, ui
from xradius.console.fields import IdChoiceField, ReasonForm, offer
from xradius.console.formats import money
from xradius.console.keyed import KeyedPage
from xradius.console.lines import LinePage, sides, undone_badge, visible_lines
from xradius.console.payments import AmountForm
from xradius.console.registry import page
from xradius.console.subjects import subscriber_called
from xradius.console.views import Page, url

Facts = list[tuple[ui.Text, ui.Text]]


class Receipt(Page):
    title = _("Receipt")
    icon = "receipt"
    narrow = True

    def to_subscriber(self, subscriber: Subscriber | None) -> ui.Link | None:
        if not subscriber or not naming.sees(self.actor, subscriber):
            return None
        return ui.Link(subscriber.username, url("subscriber", subscriber.id))

    def receipt(self, record: Record, what: ui.Text, amount: int, facts: Facts) -> str:
        head = {"tenant": self.actor.tenant, "what": what, "amount": money(amount)}
        return ui.card(
            "",
            self.include("console/parts/receipt.html", **head),
            ui.facts(
                (_("Date"), formats.when(record.created_at)),
                *facts,
                (_("Note"), record.note),
                (_("By"), naming.manager_name(self.actor, record.actor)),
                (_("Request id"), ui.code(record.request_id)),
            ),
        )


class AboutLine(Page):
    @cached_property
    def line(self) -> Line:
        line = visible_lines(self.actor).filter(id=self.kwargs["line_id"]).first()
        if line is None:
            raise Line.not_found()
        return line

    def back(self) -> ui.Link | None:
        return ui.Link(_("Receipt %d") % self.line.id, url("line", self.line.id))


@page("journal/<int:line_id>/", "line")
class LineReceipt(AboutLine, Receipt):
    def heading(self) -> ui.Text:
        return _("Receipt %d") % self.line.id

    def back(self) -> ui.Link | None:
        for wallet in (self.line.destination, self.line.source):
            if (
                not self.line.subscriber
                and wallet
                and wallet.manager
                and self.actor.sees_everything
            ):
                return ui.Link(wallet.manager.username, url("manager", wallet.manager_id))
        return self.to_subscriber(self.line.subscriber)

    def actions(self) -> Sequence[ui.Text]:
        line, undone = self.line, bool(undone_badge(self.line))
        sale = Activation.visible_to(self.actor).filter(line=line).first()
        can_reverse = line.kind in services.REVERSIBLE and not undone
        can_correct = undone and line.reference and not line.corrections.exists()
        return [
            ui.print_button(),
            sale and self.button("activation", sale.id, label=_("See the activation")),
            can_reverse and self.button("reverse", line.id),
            can_correct and self.button("correct", line.id, primary=True),
        ]

    def parts(self) -> Sequence[ui.Text]:
        line, (source, destination) = self.line, sides(self.actor, self.line)
        over_the_counter = line.subscriber and line.kind in (Kind.DEPOSIT, Kind.WITHDRAW)
        related = {
            _("Takes back"): line.reverses_id,
            _("Corrects"): line.corrects_id,
            _("Taken back by"): line.reversals.values_list("id", flat=True).first(),
        }
        facts: Facts = [
            (_("Receipt"), line.id),
            (
                _("Subscriber"),
                line.subscriber and naming.subscriber_cell(self.actor, line.subscriber),
            ),
            (_("Moved"), "" if over_the_counter else ui.route(source, destination)),
            (_("Method"), line.method),
            (_("Reference"), line.reference),
            (_("Balance after"), self._balance_after()),
            *(
                (label, ui.link(_("Receipt %d") % other, url("line", other)))
                for label, other in related.items()
                if other
            ),
        ]
        what = ui.join([line.get_kind_display(), undone_badge(line)])
        return [self.receipt(line, what, line.amount, facts)]

    def _balance_after(self) -> str:
        """That of the receipt's own subscriber, and never of a reseller or of the other party."""
        line = self.line
        after = [(line.source, line.source_balance), (line.destination, line.destination_balance)]
        if line.subscriber and naming.sees(self.actor, line.subscriber):
            for wallet, balance in after:
                if wallet and wallet.subscriber_id == line.subscriber_id:
                    return money(balance or 0)
        return ""


@page("journal/<int:line_id>/reverse/", "reverse")
class Reverse(AboutLine, LinePage):
    title = submit = _("Reverse")
    icon = "undo"
    action = Action.CORRECT
    form_class = ReasonForm
    danger = True

    def intro(self) -> ui.Text:
        return _("Moves the money back with a new line. The first line stays in the journal.")

    def parts(self) -> Sequence[ui.Text]:
        line, (source, destination) = self.line, sides(self.actor, self.line)
        facts = ui.facts(
            (line.get_kind_display(), formats.when(line.created_at)),
            (_("Reference"), line.reference),
            (_("Amount"), money(line.amount)),
            (_("Goes back"), ui.route(destination, source)),
        )
        return [ui.card("", facts)]

    def operate(self, data: dict[str, Any]) -> Outcome[Line]:
        return services.reverse(self.actor, request_id=self.key, line_id=self.line.id, **data)


class CorrectionForm(AmountForm):
    username = forms.CharField(label=_("Subscriber's username"))
    manager_id = IdChoiceField(label=_("Manager"))
    field_order = ["amount", "username", "manager_id"]


@page("journal/<int:line_id>/correct/", "correct")
class Correct(AboutLine, LinePage):
    title = _("Book it again")
    icon = "edit_note"
    action = Action.CORRECT
    form_class = CorrectionForm
    submit = _("Deposit")

    def intro(self) -> ui.Text:
        text = _("Deposits payment %s with the right amount, to the right wallet.")
        return text % self.line.reference

    def initial(self) -> dict[str, Any]:
        line = self.line
        return {
            "amount": line.amount,
            "username": line.subscriber and line.subscriber.username,
            "manager_id": line.destination and line.destination.manager_id,
        }

    def prepare(self, form: forms.Form) -> None:
        offer(form, "manager_id", Manager.visible_to(self.actor).order_by("username_key"))
        del form.fields["manager_id" if self.line.subscriber else "username"]

    def operate(self, data: dict[str, Any]) -> Outcome[Line]:
        order = {**data, "request_id": self.key, "corrects": self.line.id}
        if not self.line.subscriber:
            return services.deposit_to_manager(self.actor, **order)
        subscriber = subscriber_called(self.actor, order.pop("username"), "username")
        return services.deposit(self.actor, subscriber_id=subscriber.id, **order)


class AboutActivation(Page):
    @cached_property
    def activation(self) -> Activation:
        return Activation.find(self.actor, self.kwargs["activation_id"])

    def terms(self) -> Facts:
        activation, line = self.activation, self.activation.line
        return [
            (_("Subscriber"), naming.subscriber_cell(self.actor, activation.subscriber)),
            (_("Plan"), activation.plan.name),
            (_("Runs until"), formats.when(activation.expires_at)),
            (_("Paid with"), (line and line.method) or activation.get_pay_with_display()),
            (_("Reference"), line and line.reference),
        ]


@page("activations/<int:activation_id>/", "activation")
class ActivationReceipt(AboutActivation, Receipt):
    @cached_property
    def invoice(self) -> Invoice | None:
        return Invoice.visible_to(self.actor).filter(activation=self.activation).first()

    def back(self) -> ui.Link | None:
        return self.to_subscriber(self.activation.subscriber)

    def actions(self) -> Sequence[ui.Text]:
        undone, invoice = getattr(self.activation, "refund", None), self.invoice
        return [
            ui.print_button(),
            invoice and self.button("invoice_pdf", invoice.id, label=_("Invoice")),
            invoice
            and undone
            and self.button("credit_note_pdf", undone.id, label=_("Credit note")),
            not undone and self.button("refund", self.activation.id),
        ]

    def parts(self) -> Sequence[ui.Text]:
        activation, undone = self.activation, getattr(self.activation, "refund", None)
        facts = [*self.terms(), (_("Invoice"), self.invoice and self.invoice.number)]
        if undone:
            facts.append(
                (_("Refunded"), ui.two_lines(formats.when(undone.created_at), undone.note))
            )
        what = ui.join([Kind.ACTIVATION.label, undone and ui.badge(_("Refunded"), "bad")])
        return [self.receipt(activation, what, activation.amount, facts)]


@page("activations/<int:activation_id>/refund/", "refund")
class RefundActivation(AboutActivation, KeyedPage[Refund]):
    title = submit = _("Refund")
    icon = "undo"
    action = Action.CORRECT
    form_class = ReasonForm
    danger = True
    table = Refund

    def back(self) -> ui.Link:
        return ui.Link(_("Receipt"), url("activation", self.activation.id))

    def intro(self) -> ui.Text:
        return _("Takes back the time that was bought, returns the money and issues a credit note.")

    def parts(self) -> Sequence[ui.Text]:
        activation, payer = self.activation, None
        if activation.pay_with == PayWith.CARD:
            payer = activation.subscriber.username
        elif activation.line:
            payer = sides(self.actor, activation.line)[0]
        paid = [(_("Amount"), money(activation.amount)), (_("Goes back to"), payer)]
        return [ui.card("", ui.facts(*self.terms(), *paid))]

    def operate(self, data: dict[str, Any]) -> Outcome[Refund]:
        return refund(self.actor, request_id=self.key, activation_id=self.activation.id, **data)

    def describe(self, record: Refund) -> str:
        words = {"amount": money(record.amount), "plan": record.activation.plan.name}
        return _("Refunded %(amount)s for %(plan)s.") % words

    def result_url(self, record: Refund) -> str:
        return url("activation", record.activation_id)
