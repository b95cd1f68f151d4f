"""The tenant's own details, and its audit log."""

from collections.abc import Sequence
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _

from tenants.models import AuditEntry, Manager
from tenants.roles import Action
from tenants.services import edit_tenant
from xradius.console import ui
from xradius.console.fields import IdChoiceField, NumberField, PeriodForm, offer, within
from xradius.console.naming import manager_name
from xradius.console.registry import Menu, Section, page
from xradius.console.views import FormPage, ListPage, url


@cache
def _zones() -> list[tuple[str, str]]:
    return [(name, name) for name in sorted(available_timezones() - {"localtime"})]


class TenantForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    address = forms.CharField(label=_("Address"), required=False, widget=forms.Textarea)
    tax_id = forms.CharField(label=_("Tax id"), required=False)
    tax_percent = NumberField(
        label=_("Tax rate (%)"),
        help_text=_("Prices include it. Invoices already issued keep their rate and details."),
    )
    timezone = forms.ChoiceField(label=_("Time zone"), choices=_zones)

    def clean_address(self) -> str:
        return "\n".join(self.cleaned_data["address"].splitlines())


@page("tenant/", "tenant")
class TenantDetails(FormPage):
    title = _("Business details")
    icon = "storefront"
    menu = Menu(Section.SETUP, 10)
    action = Action.MANAGE
    form_class = TenantForm

    def intro(self) -> ui.Text:
        text = _("Shown on receipts and invoices. The currency is %s, and never changes.")
        return text % self.actor.tenant.currency_code

    def initial(self) -> dict[str, Any]:
        return {name: getattr(self.actor.tenant, name) for name in TenantForm.base_fields}

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        edit_tenant(self.actor, **self.changes())
        return self.done(_("Saved."), url("tenant"))


class AuditFilters(PeriodForm):
    manager = IdChoiceField(label=_("Who"), required=False)
    action = forms.CharField(
        label=_("What"),
        required=False,
        max_length=64,
        widget=forms.TextInput({"placeholder": "token, codes, plan…"}),
    )


@page("audit/", "audit")
class AuditLog(ListPage):
    title = _("Audit log")
    icon = "history"
    menu = Menu(Section.BOOKS, 40)
    action = Action.AUDIT
    filter_form = AuditFilters

    def intro(self) -> ui.Text:
        return _("Who changed a setting, signed in or read card codes. Money is in the journal.")

    def prepare(self, form: forms.Form) -> None:
        offer(form, "manager", Manager.visible_to(self.actor).order_by("username_key"), _("Anyone"))

    def rows(self, filters: dict[str, Any]) -> QuerySet[AuditEntry]:
        rows = AuditEntry.visible_to(self.actor).select_related("actor")
        if filters["manager"]:
            rows = rows.filter(actor_id=filters["manager"])
        if filters["action"]:
            rows = rows.filter(action__contains=filters["action"].lower().replace(" ", "."))
        return rows.filter(within(self.actor.tenant, filters))

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        def what(entry: AuditEntry) -> str:
            words = entry.action.replace(".", " ").replace("_", " ").capitalize()
            return ui.two_lines(words, ui.time(entry.created_at))

        def who(entry: AuditEntry) -> str:
            channel = entry.get_channel_display() if entry.actor else ""
            return ui.two_lines(manager_name(self.actor, entry.actor), channel)

        def details(entry: AuditEntry) -> str:
            return ui.isolated(*(f"{name}: {value}" for name, value in entry.details.items()))

        return [
            ui.Column(_("What"), what),
            ui.Column(_("Subject"), lambda entry: entry.subject),
            ui.Column(_("Who"), who),
            ui.Column(_("Details"), details),
        ]
