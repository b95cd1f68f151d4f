"""What has been sent to webhook endpoints, and how it went."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _

from tenants.roles import Action
from web.pages import ui
from web.pages.base import url
from web.pages.fields import IdChoiceField, offer
from web.pages.form_page import FormPage
from web.pages.list_page import ListPage
from web.pages.registry import page
from webhooks.models import Delivery, DeliveryStatus, Endpoint
from webhooks.services import resend

TONES: dict[str, ui.Tone] = {DeliveryStatus.DELIVERED: "good", DeliveryStatus.FAILED: "bad"}


def _status(delivery: Delivery) -> str:
    return ui.badge(delivery.get_status_display(), TONES.get(delivery.status, "info"))


def _endpoint(delivery: Delivery) -> str:
    return ui.link(str(delivery.endpoint), url("webhook", delivery.endpoint_id))


class DeliveryFilters(forms.Form):
    endpoint = IdChoiceField(label=_("Endpoint"), required=False)
    status = forms.ChoiceField(
        label=_("Status"), choices=[("", _("Any")), *DeliveryStatus.choices], required=False
    )


@page("deliveries/", "deliveries")
class Deliveries(ListPage):
    title = _("Deliveries")
    icon = "outbox"
    action = Action.READ_WEBHOOKS
    filter_form = DeliveryFilters
    empty = _("Nothing has been sent lately.")

    def back(self) -> ui.Link:
        return ui.Link(_("Webhooks"), url("webhooks"))

    def prepare(self, form: forms.Form) -> None:
        offer(form, "endpoint", Endpoint.visible_to(self.actor).order_by("id"), _("Any"))

    def rows(self, filters: dict[str, Any]) -> QuerySet[Delivery]:
        given = {name: value for name, value in filters.items() if value}
        rows = Delivery.visible_to(self.actor).filter(**given)
        return rows.select_related("endpoint").defer("body", "endpoint__secret")

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        return [
            ui.Column(_("Event"), lambda row: ui.link(row.type, url("delivery", row.id))),
            ui.Column(_("When"), lambda row: ui.time(row.created_at)),
            ui.Column(_("Endpoint"), _endpoint),
            ui.Column(_("Status"), _status),
            ui.Column(_("Attempts"), lambda row: row.claims),
            ui.Column(_("Last error"), lambda row: row.last_error),
        ]


@page("deliveries/<int:delivery_id>/", "delivery")
class OneDelivery(FormPage):
    title = _("Delivery")
    submit = _("Send again")
    action = Action.READ_WEBHOOKS

    @cached_property
    def delivery(self) -> Delivery:
        return Delivery.find(self.actor, self.kwargs["delivery_id"])

    def heading(self) -> ui.Text:
        return self.delivery.type

    def back(self) -> ui.Link:
        return ui.Link(Deliveries.title, url("deliveries"))

    def parts(self) -> Sequence[ui.Text]:
        delivery = self.delivery
        standing = ui.facts(
            (_("Status"), _status(delivery)),
            (_("Endpoint"), _endpoint(delivery)),
            (_("Delivery id"), ui.code(delivery.uuid)),
            (_("When"), ui.time(delivery.created_at)),
            (_("Attempts"), delivery.claims),
            (_("Last error"), delivery.last_error),
            (_("Next attempt"), delivery.due_at and ui.time(delivery.due_at)),
            (_("Ended"), delivery.ended_at and ui.time(delivery.ended_at)),
        )
        return [ui.card("", standing), ui.card(_("Body"), ui.code(delivery.body))]

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        resend(self.actor, self.delivery.id)
        return self.done(_("Queued again, with the same delivery id."), self.request.path)
