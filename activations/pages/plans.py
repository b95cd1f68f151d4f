"""Lists, adds and edits plans."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from activations.models import Plan, Seller, Service, Unit
from activations.models.plans import (
    KBPS_IN_MBPS,
    MAX_ONLINE_SECONDS,
    MAX_PLAN_QUOTA_BYTES,
    MAX_SPEED_KBPS,
    seconds_text,
)
from activations.pages.plan_services import ServiceField
from activations.plans import FIXED_ONCE_SOLD, add_plan, count_renewing, edit_plan, has_namesake
from activations.prices import OLD_PRICE_LASTS
from core import clock
from radius.interface import router_names
from tenants.roles import Action
from wallets.pages import naming
from web.pages import ui
from web.pages.base import row_in_url, url
from web.pages.editing import EditPage
from web.pages.fields import AmountField, NumberField, set_choices
from web.pages.form_page import FormPage
from web.pages.formats import expiry, money, number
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

    def __init__(
        self, label: ui.Text, unit: int, most: int | None = None, *, empty_is_unlimited: bool = True
    ) -> None:
        super().__init__(label=label, required=False)
        if empty_is_unlimited:
            self.widget.attrs["placeholder"] = _("Unlimited")
        self.unit, self.most = unit, most

    def validate(self, value: Any) -> None:
        super().validate(value)
        if self.most and value is not None and not 1 <= value <= self.most:
            message = gettext("Give a number from %(least)s to %(most)s, or leave it empty.")
            limits = {"least": number(Decimal("0.001")), "most": number(self.most // self.unit)}
            raise forms.ValidationError(message % limits)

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
    service = ServiceField()
    duration = forms.IntegerField(label=_("Lasts"), min_value=1, initial=1)
    duration_unit = forms.ChoiceField(label=_("Unit"), choices=Unit, initial=Unit.MONTHS)
    quota_bytes = LimitField(_("Quota (GiB)"), GIB, MAX_PLAN_QUOTA_BYTES)
    online_seconds = LimitField(_("Online time (hours)"), SECONDS_IN_AN_HOUR, MAX_ONLINE_SECONDS)
    download_kbps = LimitField(_("Download (Mbit/s)"), KBPS_IN_MBPS, MAX_SPEED_KBPS)
    upload_kbps = LimitField(_("Upload (Mbit/s)"), KBPS_IN_MBPS, MAX_SPEED_KBPS)
    devices = forms.IntegerField(label=_("Devices at a time"), min_value=1, initial=1)
    sold_by = forms.MultipleChoiceField(
        label=_("Sold by"),
        choices=Seller,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With none ticked, all four sell a priced plan, and only owners a free one."),
    )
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
        if not self.renewing:
            return
        form.fields["price"].help_text = ui.join([_("Tax included."), self._who_renews()])
        form.fields["price_now"] = forms.BooleanField(
            label=_("They pay the new price at once"),
            required=False,
            help_text=_("Otherwise they keep the old price for 31 days after a rise."),
        )
        if self.actor.tenant.has_message_channels:
            form.fields["tell_subscribers"] = forms.BooleanField(
                label=_("Tell them of a rise or a retirement"), required=False, initial=True
            )
        form.order_fields(["name", "price", "price_now", "tell_subscribers"])

    @cached_property
    def renewing(self) -> int:
        return count_renewing(self.plan)

    def _who_renews(self) -> str:
        return ngettext(
            "%(count)s subscriber renews this plan.",
            "%(count)s subscribers renew this plan.",
            self.renewing,
        ) % {"count": number(self.renewing)}

    def review(self, data: dict[str, Any]) -> ui.Text:
        consequence = self.renewing and self._consequence(data)
        if not consequence:
            return super().review(data)
        told = (
            _("They are sent a message.")
            if data.get("tell_subscribers")
            else _("They are not told.")
        )
        touched = ui.notice(self._who_renews(), consequence, told, tone="warn")
        return ui.join([touched, super().review(data)])

    def _consequence(self, data: dict[str, Any]) -> ui.Text:
        """What a retirement or a rise does to those who renew the plan, or "" if it is neither."""
        changes, plan = self.changes(), self.plan
        if changes.get("retired"):
            return _(
                "Once it is retired, no payment renews them until they have another plan. "
                "A period that a payment has covered already is still bought."
            )
        if changes.get("price", 0) <= plan.price:
            return ""
        if data["price_now"] or not plan.price:
            return _("They pay the new price from now, unless a payment has covered their renewal.")
        return _("They pay %(old)s until %(day)s, and then %(new)s.") % {
            "old": money(plan.price),
            "day": expiry(clock.now() + OLD_PRICE_LASTS),
            "new": money(changes["price"]),
        }

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        choices = {name: data.get(name, False) for name in ("price_now", "tell_subscribers")}
        edit_plan(self.actor, self.plan.id, **{**self.changes(), **choices})
        return self.done(_("Saved."), url("plans"))
