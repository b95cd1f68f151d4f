"""The list of payment methods that forms offer."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from tenants.roles import Action
from wallets.methods import add_method, edit_method
from wallets.models import CASH, MAX_METHOD_LENGTH, PaymentMethod
from web.pages import ui
from web.pages.base import url
from web.pages.editing import EditPage
from web.pages.form_page import FormPage
from web.pages.list_page import ListPage
from web.pages.registry import Menu, Section, page


@page("payment-methods/", "payment_methods")
class PaymentMethods(ListPage):
    title = _("Payment methods")
    icon = "credit_card"
    menu = Menu(Section.SETUP, 20)
    action = Action.MANAGE
    order = ("key", "id")

    def intro(self) -> ui.Text:
        return _("Forms offer these. One that a provider or a program uses joins by itself.")

    def actions(self) -> Sequence[ui.Text]:
        return [self.button("payment_method_add", primary=True)]

    def rows(self) -> QuerySet[PaymentMethod]:
        return PaymentMethod.visible_to(self.actor)

    def columns(self) -> Sequence[ui.Column]:
        def status(method: PaymentMethod) -> str:
            return ui.badge(_("Retired")) if method.retired else ui.badge(_("Offered"), "good")

        def edit(method: PaymentMethod) -> str:
            return ui.buttons(method.key != CASH and self.button("payment_method_edit", method.id))

        return [
            ui.Column(_("Method"), str, sort=self.order),
            ui.Column(_("Status"), status, sort=("retired", "key")),
            ui.Column("", edit),
        ]


class NameForm(forms.Form):
    name = forms.CharField(
        label=_("Name"), max_length=MAX_METHOD_LENGTH, help_text=_("Such as M-Pesa or Bank.")
    )


class EditMethodForm(NameForm):
    retired = forms.BooleanField(
        label=_("Retired"),
        required=False,
        help_text=_("Forms stop offering it. Money that comes by it is still taken."),
    )


class MethodPage(FormPage):
    action = Action.MANAGE

    def back(self) -> ui.Link:
        return ui.Link(PaymentMethods.title, url("payment_methods"))

    def saved(self, method: PaymentMethod) -> HttpResponseBase:
        return self.done(gettext("Saved %(name)s.") % {"name": method}, url("payment_methods"))


@page("payment-methods/add/", "payment_method_add")
class AddMethod(MethodPage):
    title = submit = _("Add method")
    icon = "add"
    form_class = NameForm

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        return self.saved(add_method(self.actor, **data))


@page("payment-methods/<int:method_id>/edit/", "payment_method_edit")
class EditMethod(MethodPage, EditPage):
    title = _("Edit")
    icon = "edit"
    form_class = EditMethodForm

    @cached_property
    def method(self) -> PaymentMethod:
        return PaymentMethod.find(self.actor, self.kwargs["method_id"])

    def heading(self) -> ui.Text:
        return self.method.name

    def initial(self) -> dict[str, Any]:
        return {"name": self.method.name, "retired": self.method.retired}

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        return self.saved(edit_method(self.actor, self.method.id, **self.changes()))
