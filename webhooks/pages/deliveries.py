"""What has been sent to webhook endpoints, and how it went."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _

from tenants.roles import Action
from web.pages import ui
from web.pages.base import row_in_url, url
from web.pages.filters import ChoiceFilter, FilterSet, RowFilter
from web.pages.form_page import FormPage
from web.pages.list_page import ListPage
from web.pages.paging import NEWEST_FIRST
from web.pages.registry import page
from webhooks.models import Delivery, DeliveryStatus, Endpoint
from webhooks.services import resend

TONES: dict[str, ui.Tone] = {DeliveryStatus.DELIVERED: "good", DeliveryStatus.FAILED: "bad"}


def _status(delivery: Delivery) -> str:
    return ui.badge(delivery.get_status_display(), TONES.get(delivery.status, "info"))


def _endpoint(delivery: Delivery) -> str:
    return ui.link(str(delivery.endpoint), url("webhook", delivery.endpoint_id))


class DeliveryFilters(FilterSet):
    endpoint = RowFilter(
        label=_("Endpoint"), rows=lambda actor: Endpoint.visible_to(actor).order_by("id")
    )
    status = ChoiceFilter(label=_("Status"), choices=DeliveryStatus.choices)


@page("deliveries/", "deliveries")
class Deliveries(ListPage):
    title = _("Deliveries")
    icon = "outbox"
    action = Action.READ_WEBHOOKS
    filterset_class = DeliveryFilters
    empty = _("Nothing has been sent lately.")
    back_to = "webhooks"

    def rows(self) -> QuerySet[Delivery]:
        rows = Delivery.visible_to(self.actor)
        return rows.select_related("endpoint").defer("body", "endpoint__secret")

    def columns(self) -> Sequence[ui.Column]:
        return [
            ui.Column(_("Event"), lambda row: ui.link(row.type, url("delivery", row.id))),
            ui.time_column(_("When"), sort=NEWEST_FIRST),
            ui.Column(_("Endpoint"), _endpoint),
            ui.Column(_("Status"), _status),
            ui.Column(_("Attempts"), "claims"),
            ui.Column(_("Last error"), "last_error"),
        ]


@page("deliveries/<int:delivery_id>/", "delivery")
class DeliveryPage(FormPage):
    title = _("Delivery")
    submit = _("Send again")
    action = Action.READ_WEBHOOKS
    back_to = "deliveries"

    delivery = row_in_url(Delivery, "delivery_id")

    def get_heading(self) -> ui.Text:
        return self.delivery.type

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
