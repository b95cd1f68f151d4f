"""Lists, adds and edits plans."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from activations.models import Plan, Seller, Service, Unit
from activations.models.plans import KBPS_IN_MBPS, seconds_text
from activations.plans import FIXED_ONCE_SOLD, add_plan, edit_plan, has_namesake
from radius.interface import router_names
from tenants.roles import Action
from wallets.pages import naming
from web.pages import ui
from web.pages.base import row_in_url, url
from web.pages.editing import EditPage
from web.pages.fields import AmountField, NumberField, set_choices
from web.pages.form_page import FormPage
from web.pages.formats import number
from web.pages.list_page import ListPage
from web.pages.registry import Menu, Section, page

GIB = 1024**3
SECONDS_IN_AN_HOUR = 3600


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
    primary_button = "plan_add"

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


class LimitField(NumberField):
    """A whole number of small units, typed in large ones. Empty is None."""

    def __init__(self, label: ui.Text, unit: int, *, empty_is_unlimited: bool = True) -> None:
        super().__init__(label=label, required=False)
        if empty_is_unlimited:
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


class AttributesField(forms.Field):
    """RADIUS attributes, one `Name = value` to a line. A name that is repeated gets a list."""

    widget = forms.Textarea(attrs={"rows": 2, "dir": "ltr", "spellcheck": "false"})

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        listed = {
            name: given if isinstance(given, list) else [given] for name, given in value.items()
        }
        return "\n".join(f"{name} = {item}" for name, items in listed.items() for item in items)

    def to_python(self, value: Any) -> dict[str, Any]:
        found: dict[str, list[str]] = {}
        for line in filter(str.strip, (self.prepare_value(value) or "").splitlines()):
            name, equals, text = (part.strip() for part in line.partition("="))
            if not (name and equals):
                message = gettext("Write each line as Name = value. This one is not: %(line)s")
                raise forms.ValidationError(message % {"line": line})
            is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
            found.setdefault(name, []).append(text[1:-1] if is_quoted else text)
        return {name: texts if len(texts) > 1 else texts[0] for name, texts in found.items()}

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.to_python(initial), data)


class PlanForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    price = AmountField(label=_("Price"), allow_zero=True, help_text=_("Tax included."))
    duration = forms.IntegerField(label=_("Lasts"), min_value=1, initial=1)
    duration_unit = forms.ChoiceField(label=_("Unit"), choices=Unit, initial=Unit.MONTHS)
    quota_bytes = LimitField(_("Quota (GiB)"), GIB)
    online_seconds = LimitField(_("Online time (hours)"), SECONDS_IN_AN_HOUR)
    download_kbps = LimitField(_("Download (Mbit/s)"), KBPS_IN_MBPS)
    upload_kbps = LimitField(_("Upload (Mbit/s)"), KBPS_IN_MBPS)
    devices = forms.IntegerField(label=_("Devices at a time"), min_value=1, initial=1)
    sold_by = forms.MultipleChoiceField(
        label=_("Sold by"),
        choices=Seller,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none ticked, all four sell a priced plan, and only owners a free one."),
    )
    service = forms.ChoiceField(label=_("Service"), choices=Service, required=False)
    router_ids = forms.TypedMultipleChoiceField(
        label=_("Only on these routers"),
        coerce=int,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none ticked, it works on every router."),
    )
    address_pool = forms.CharField(
        label=_("Address pool"), required=False, help_text=_("The name of a pool on the router.")
    )
    reply_attributes = AttributesField(
        label=_("Further RADIUS attributes"),
        required=False,
        help_text=_("One to a line, such as Mikrotik-Address-List = premium."),
    )
    retired = forms.BooleanField(label=_("Retired: no longer on sale"), required=False)

    def clean_sold_by(self) -> list[str] | None:
        return self.cleaned_data["sold_by"] or None

    def clean_service(self) -> str:
        return self.cleaned_data["service"] or Service.ANY


class PlanFormPage(FormPage):
    action = Action.MANAGE
    form_class = PlanForm
    back_to = "plans"

    def prepare(self, form: forms.BaseForm) -> None:
        if routers := router_names(self.actor.tenant):
            set_choices(form, "router_ids", routers.items())
        else:
            del form.fields["router_ids"]

    def review(self, data: dict[str, Any]) -> ui.Text:
        goes_on_sale = {"name", "retired"} & set(self.form.changed_data) and not data.get("retired")
        if goes_on_sale and has_namesake(
            self.actor.tenant, data["name"], self.kwargs.get("plan_id")
        ):
            warning = _("Another plan on sale is called %(name)s too, so sellers may mix them up.")
            return ui.notice(warning % {"name": data["name"]}, tone="warn")
        return ""


@page("plans/add/", "plan_add")
class AddPlan(PlanFormPage):
    title = submit = _("Add plan")
    icon = "add"

    def prepare(self, form: forms.BaseForm) -> None:
        super().prepare(form)
        del form.fields["retired"]

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        return self.done(_("Added %s.") % add_plan(self.actor, **data).name, url("plans"))


@page("plans/<int:plan_id>/edit/", "plan_edit")
class EditPlan(PlanFormPage, EditPage):
    heading = _("Edit plan")

    plan = row_in_url(Plan, "plan_id")

    def get_intro(self) -> ui.Text:
        fixed = _(
            "This plan has been sold, so its length, quota and online time are fixed. "
            "New speeds apply at once to everyone who has it."
        )
        return fixed if self.plan.in_use else ""

    def initial(self) -> dict[str, Any]:
        return self.values_of(self.plan)

    def prepare(self, form: forms.BaseForm) -> None:
        super().prepare(form)
        for name in FIXED_ONCE_SOLD:
            form.fields[name].disabled = self.plan.in_use

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        edit_plan(self.actor, self.plan.id, **self.changes())
        return self.done(_("Saved."), url("plans"))
