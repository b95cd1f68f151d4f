"""The catalogue of plans."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _

from activations.models import Plan, Unit
from activations.plans import ALWAYS_CHANGEABLE, add_plan, edit_plan
from tenants.roles import Action
from xradius.console import naming, ui
from xradius.console.fields import AmountField, NumberField
from xradius.console.formats import money, number
from xradius.console.registry import Menu, Section, page
from xradius.console.views import FormPage, ListPage, url

GIB = 1024**3
KBPS_IN_MBPS = 1000


def _speed(plan: Plan) -> str:
    speeds = [plan.download_kbps, plan.upload_kbps]
    if speeds == [None, None]:
        return str(_("Unlimited"))
    down, up = ("∞" if kbps is None else number(Decimal(kbps) / KBPS_IN_MBPS) for kbps in speeds)
    return _("%(down)s / %(up)s Mbit/s") % {"down": down, "up": up}


@page("plans/", "plans")
class Plans(ListPage):
    title = _("Plans")
    icon = "wifi"
    menu = Menu(Section.DESK, 70)
    order = ("retired", "price", "id")
    empty = _("There are no plans yet.")

    def actions(self) -> Sequence[ui.Text]:
        return [self.button("plan_add", primary=True)]

    def rows(self, filters: dict[str, Any]) -> QuerySet[Plan]:
        return Plan.visible_to(self.actor)

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        return [
            ui.Column(_("Plan"), lambda p: ui.join([p.name, p.retired and ui.badge(_("Retired"))])),
            ui.Column(_("Lasts"), lambda plan: plan.length),
            ui.Column(_("Quota"), lambda plan: naming.quota(plan.quota_bytes)),
            ui.Column(_("Down / up"), _speed),
            ui.Column(_("Devices"), lambda plan: plan.devices),
            ui.Column(_("Price"), lambda plan: money(plan.price), number=True),
            ui.Column("", lambda plan: ui.buttons(self.button("plan_edit", plan.id))),
        ]


class LimitField(NumberField):
    """A whole number of small units, typed in large ones. Empty is unlimited."""

    def __init__(self, label: ui.Text, unit: int) -> None:
        super().__init__(label=label, required=False)
        self.widget.attrs["placeholder"] = _("Unlimited")
        self.unit = unit

    def prepare_value(self, value: Any) -> Any:
        return number(round(Decimal(value) / self.unit, 3)) if isinstance(value, int) else value

    def to_python(self, value: Any) -> Any:
        if isinstance(value, int):
            return value
        typed = super().to_python(value)
        return typed if typed is None else round(typed * self.unit)

    def has_changed(self, initial: Any, data: Any) -> bool:
        # What is shown is rounded, and leaving it alone must not store the rounded value.
        return not self.disabled and (self.prepare_value(initial) or "") != (data or "")


class PlanForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    price = AmountField(label=_("Price"), allow_zero=True, help_text=_("Tax included."))
    duration = forms.IntegerField(label=_("Lasts"), min_value=1, initial=1)
    duration_unit = forms.ChoiceField(label=_("Unit"), choices=Unit, initial=Unit.MONTHS)
    quota_bytes = LimitField(_("Quota (GiB)"), GIB)
    download_kbps = LimitField(_("Download (Mbit/s)"), KBPS_IN_MBPS)
    upload_kbps = LimitField(_("Upload (Mbit/s)"), KBPS_IN_MBPS)
    devices = forms.IntegerField(label=_("Devices at a time"), min_value=1, initial=1)
    retired = forms.BooleanField(label=_("Retired: no longer on sale"), required=False)


class PlanFormPage(FormPage):
    action = Action.MANAGE
    form_class = PlanForm

    def back(self) -> ui.Link:
        return ui.Link(Plans.title, url("plans"))


@page("plans/add/", "plan_add")
class AddPlan(PlanFormPage):
    title = submit = _("Add plan")
    icon = "add"

    def prepare(self, form: forms.Form) -> None:
        del form.fields["retired"]

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        return self.done(_("Added %s.") % add_plan(self.actor, **data).name, url("plans"))


@page("plans/<int:plan_id>/edit/", "plan_edit")
class EditPlan(PlanFormPage):
    title = _("Edit")
    icon = "edit"

    @cached_property
    def plan(self) -> Plan:
        return Plan.find(self.actor, self.kwargs["plan_id"])

    def heading(self) -> ui.Text:
        return _("Edit plan")

    def intro(self) -> ui.Text:
        fixed = _("This plan has been sold, so its terms are fixed. For other terms, add a plan.")
        return fixed if self.plan.in_use else ""

    def initial(self) -> dict[str, Any]:
        return {name: getattr(self.plan, name) for name in PlanForm.base_fields}

    def prepare(self, form: forms.Form) -> None:
        for name in form.fields.keys() - ALWAYS_CHANGEABLE:
            form.fields[name].disabled = self.plan.in_use

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        edit_plan(self.actor, self.plan.id, **self.changes())
        return self.done(_("Saved."), url("plans"))
