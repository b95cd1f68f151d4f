"""Lists activations, and shows the receipt of one."""

from collections.abc import Sequence
from functools import cached_property

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from activations.models import Activation
from invoices.models import Invoice
from invoices.pages.invoices import credit_note_buttons
from tenants.actors import Actor
from wallets.models import Kind
from wallets.pages import naming
from wallets.pages.receipts import Facts, Receipt
from wallets.pages.subjects import AboutSubscriber
from web.pages import formats, ui
from web.pages.base import Page, url
from web.pages.filters import PeriodFilters
from web.pages.formats import money
from web.pages.list_page import ListPage
from web.pages.paging import NEWEST_FIRST
from web.pages.registry import Menu, Place, Section, page, panel

RECENT_ACTIVATIONS = 5


def listed_activations(actor: Actor) -> QuerySet[Activation]:
    return Activation.visible_to(actor).select_related("plan", "subscriber", "actor", "refund")


def activation_columns(actor: Actor, *, name_subscriber: bool = True) -> list[ui.Column]:
    def what(activation: Activation) -> str:
        plan = ui.link(activation.plan.name, url("activation", activation.id))
        refunded = hasattr(activation, "refund") and ui.badge(_("Refunded"), "bad")
        return ui.join([plan, refunded])

    whose = ui.Column(_("Subscriber"), lambda row: naming.subscriber_link(actor, row.subscriber))
    return [
        ui.Column(_("Plan"), what, below=[ui.time_column(_("When"))], sort=NEWEST_FIRST),
        *([whose] if name_subscriber else []),
        ui.Column(_("Runs until"), lambda row: ui.expiry(row.expires_at)),
        ui.Column(_("Paid with"), lambda row: row.get_pay_with_display()),
        naming.by_column(actor),
        ui.money_column(_("Amount"), "amount"),
    ]


@page("activations/", "activations")
class Activations(ListPage):
    title = _("Activations")
    icon = "bolt"
    menu = Menu(Section.BOOKS, 20)
    filterset_class = PeriodFilters

    def rows(self) -> QuerySet[Activation]:
        return listed_activations(self.actor)

    def columns(self) -> Sequence[ui.Column]:
        return activation_columns(self.actor)


@panel(Place.SUBSCRIBER, order=45)
def latest_activations(page: AboutSubscriber) -> str:
    theirs = listed_activations(page.actor).filter(subscriber=page.subscriber)
    if not (rows := theirs.order_by("-id")[:RECENT_ACTIVATIONS]):
        return ""
    columns = activation_columns(page.actor, name_subscriber=False)
    return ui.card(_("Latest activations"), ui.table(columns, rows))


class AboutActivation(Page):
    @cached_property
    def activation(self) -> Activation:
        return Activation.find(self.actor, self.kwargs["activation_id"])

    def terms(self) -> Facts:
        activation, line = self.activation, self.activation.line
        return [
            (_("Subscriber"), naming.subscriber_cell(self.actor, activation.subscriber)),
            (_("Plan"), activation.plan.name),
            (_("Runs until"), formats.expiry(activation.expires_at)),
            (_("Paid with"), (line and line.method) or activation.get_pay_with_display()),
            (_("Reference"), line and line.reference),
            (
                _("Credited for the plan before"),
                money(activation.credited) if activation.credited else "",
            ),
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
            *(credit_note_buttons(self, invoice) if invoice else []),
            not undone and self.button("refund", self.activation.id),
        ]

    def parts(self) -> Sequence[ui.Text]:
        activation, undone = self.activation, getattr(self.activation, "refund", None)
        facts = [*self.terms(), (_("Invoice"), self.invoice and self.invoice.label)]
        if undone:
            facts.append(
                (_("Refunded"), ui.two_lines(formats.when(undone.created_at), undone.note))
            )
        what = ui.join([Kind.ACTIVATION.label, undone and ui.badge(_("Refunded"), "bad")])
        return [self.receipt(activation, what, activation.amount, facts)]
