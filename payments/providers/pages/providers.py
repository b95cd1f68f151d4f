"""Sets up M-Pesa and Stripe, and shows whether each is working."""

from collections.abc import Sequence
from typing import Any, ClassVar

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _

from payments.providers import services
from payments.providers.backends import backend_of
from payments.providers.models import Provider, ProviderKind
from payments.providers.queries import callbacks_to_review
from payments.providers.status import (
    CALLBACKS,
    CHECKOUTS,
    PULLS,
    PartHealth,
    ProviderHealth,
    ProviderStatus,
    health_of,
    is_working,
)
from tenants.roles import Action
from web.hosts import origin_of
from web.pages import ui
from web.pages.base import Page, row_in_url, url
from web.pages.editing import EditPage
from web.pages.form_page import FormPage
from web.pages.formats import number
from web.pages.list_page import ListPage
from web.pages.registry import Menu, Section, page

TONES: dict[str, ui.Tone] = {
    ProviderStatus.FAILING: "bad",
    ProviderStatus.UNPROVEN: "warn",
    ProviderStatus.RECEIVING: "good",
    ProviderStatus.WORKING: "good",
}
HOW_TO_PROVE = {
    CALLBACKS: _("Register the URL if you have not yet. Then make a small payment."),
    CHECKOUTS: _("Ask for a small payment from a subscriber's page."),
    PULLS: _("This shows within minutes of the next payment."),
}


def _badge(status: ProviderStatus) -> str:
    return ui.badge(status.label, TONES.get(status, "neutral"))


def _part(health: PartHealth) -> str:
    if health.status == ProviderStatus.UNPROVEN:
        return ui.two_lines(_badge(health.status), HOW_TO_PROVE[health.part])
    return _badge(health.status)


def _last_heard(provider: Provider) -> ui.Text:
    return ui.time(provider.last_heard_at) if provider.last_heard_at else _("Never")


@page("providers/", "providers")
class Providers(ListPage):
    title = _("Payment providers")
    icon = "contactless"
    menu = Menu(Section.SETUP, 25)
    action = Action.READ_SECRETS
    empty = _("None is connected yet, so every payment has to be typed in.")
    primary_button = "provider_add_mpesa"
    other_buttons = ["provider_add_stripe", "callbacks", "checkouts"]
    intro = _("A connected provider's payments reach subscribers' wallets by themselves.")

    def rows(self) -> QuerySet[Provider]:
        return Provider.visible_to(self.actor).select_related("tenant")

    def columns(self) -> Sequence[ui.Column]:
        return [
            ui.Column(_("Provider"), lambda row: ui.link(str(row), url("provider", row.id))),
            ui.Column(_("Kind"), lambda row: row.get_kind_display(), sort=("kind", "id")),
            ui.Column(_("Status"), lambda row: _badge(health_of(row).status)),
            ui.Column(_("Last heard from"), _last_heard),
        ]


class AboutProvider(Page):
    action = Action.MANAGE
    narrow = True

    provider = row_in_url(Provider, "provider_id")

    def subject_link(self) -> ui.Link:
        return ui.Link(str(self.provider), url("provider", self.provider.id))


@page("providers/<int:provider_id>/", "provider")
class ProviderPage(AboutProvider):
    title = _("Provider")
    action = Action.READ_SECRETS
    back_to = "providers"

    def get_heading(self) -> ui.Text:
        return str(self.provider)

    def buttons(self) -> Sequence[ui.Text]:
        return [self.button(name, self.provider.id) for name in ("provider_test", "provider_edit")]

    def parts(self) -> Sequence[ui.Text]:
        provider, backend = self.provider, backend_of(self.provider)
        to_review = callbacks_to_review(self.actor).filter(provider=provider).count()
        pulled = provider.pulled_until and ui.time(provider.pulled_until)
        health = health_of(provider)
        parts = {each.part: _part(each) for each in health.parts}
        state = ui.facts(
            (_("Status"), _badge(health.status)),
            (CALLBACKS.label, parts.get(CALLBACKS, _("No"))),
            (CHECKOUTS.label, parts.get(CHECKOUTS, _("No"))),
            (PULLS.label, parts.get(PULLS, "")),
            (_("Lost payments fetched up to"), pulled if is_working(provider, PULLS) else ""),
            (_("Last heard from"), _last_heard(provider)),
            (_("API address"), backend.api_url),
            (_("Callbacks to review"), ui.link(number(to_review), url("callbacks"))),
        )
        return [*self._warnings(health), ui.card("", state), self._callback_url()]

    def _warnings(self, health: ProviderHealth) -> list[str]:
        problems: list[ui.Text] = [*health.problems]
        if not origin_of(self.request).startswith("https://"):
            problems.append(_("A live provider needs an https address. Set XRADIUS_PUBLIC_URL."))
        return [ui.notice(problem, tone="warn") for problem in problems]

    def _callback_url(self) -> str:
        provider = self.provider
        is_needed = not is_working(provider, CALLBACKS)
        register = self.button("provider_register", provider.id, primary=is_needed)
        return ui.card(
            _("Callback URL"),
            ui.paragraph(_("The provider reports payments here. Keep it as secret as a password.")),
            ui.code(provider.callback_url(origin_of(self.request))),
            ui.buttons(register, self.button("provider_replace_url", provider.id)),
        )


def _secret(label: ui.Text, help_text: ui.Text = "") -> forms.Field:
    widget = forms.PasswordInput({"autocomplete": "new-password"})
    return forms.CharField(
        label=label, required=False, max_length=500, widget=widget, help_text=help_text
    )


class ProviderForm(forms.Form):
    """Every kind's settings. A page keeps those of one kind."""

    method = forms.CharField(
        label=_("Method"), help_text=_("What its payments are called on receipts and in takings.")
    )
    shortcode = forms.CharField(label=_("Paybill number"))
    consumer_key = _secret(
        _("Consumer key"), _("From your Daraja app. With it, lost payments are fetched.")
    )
    consumer_secret = _secret(_("Consumer secret"))
    passkey = _secret(_("Passkey"), _("With it, a payer's phone can be prompted."))
    nominated_number = forms.CharField(
        label=_("Nominated number"),
        required=False,
        help_text=_("The paybill's own phone number. Safaricom asks for it to list payments."),
    )
    allowed_addresses = forms.CharField(
        label=_("Allowed addresses"),
        required=False,
        max_length=2000,
        help_text=_("Take callbacks only from these IP addresses or ranges, with spaces between."),
    )
    secret_key = _secret(_("Secret key"), _("From Stripe's dashboard. It begins with sk_ or rk_."))
    webhook_secret = _secret(
        _("Signing secret"), _("Registering the URL, which comes next, fills this in.")
    )
    api_url = forms.CharField(
        label=_("API address"), required=False, help_text=_("Only for a sandbox.")
    )
    enabled = forms.BooleanField(
        label=_("Enabled"),
        required=False,
        help_text=_("While it is off, its callbacks are kept for review and nothing is booked."),
    )

    def keep(self, names: Sequence[str]) -> None:
        self.fields = {name: field for name, field in self.fields.items() if name in names}

    def clean_allowed_addresses(self) -> list[str]:
        return list(self.cleaned_data["allowed_addresses"].replace(",", " ").split())


class AddProvider(FormPage):
    icon = "add"
    action = Action.MANAGE
    form_class = ProviderForm
    submit = _("Continue")
    kind: ClassVar[ProviderKind]
    back_to = "providers"

    def initial(self) -> dict[str, Any]:
        return {"method": self.kind.label}

    def prepare(self, form: Any) -> None:
        form.keep([name for name in services.fields_of(self.kind) if name != "enabled"])

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        given = {name: value for name, value in data.items() if value}
        provider = services.add_provider(self.actor, kind=self.kind, unfinished=True, **given)
        next_step = _("Saved. Now test the connection, and register the callback URL.")
        return self.done(next_step, url("provider", provider.id))


@page("providers/add/mpesa/", "provider_add_mpesa")
class AddMpesa(AddProvider):
    title = _("Connect M-Pesa")
    kind = ProviderKind.MPESA
    intro = _("Subscribers pay your paybill, with their username or phone as the account.")


@page("providers/add/stripe/", "provider_add_stripe")
class AddStripe(AddProvider):
    title = _("Connect Stripe")
    kind = ProviderKind.STRIPE
    intro = _("Subscribers pay by card on Stripe's page. Refunds and disputes come back here.")


@page("providers/<int:provider_id>/edit/", "provider_edit")
class EditProvider(AboutProvider, EditPage):
    heading = _("Edit provider")
    action = Action.REVOKE
    form_class = ProviderForm
    intro = _("Keys and secrets are never shown. Leave one empty to keep it.")

    def initial(self) -> dict[str, Any]:
        shown = ("method", "shortcode", "nominated_number", "api_url", "enabled")
        values = {name: getattr(self.provider, name) for name in shown}
        return {**values, "allowed_addresses": " ".join(self.provider.allowed_addresses)}

    def prepare(self, form: Any) -> None:
        form.keep(services.fields_of(self.provider.kind))

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        services.edit_provider(self.actor, self.provider.id, **self.changes())
        return self.done(_("Saved."), self.subject_link().url)


@page("providers/<int:provider_id>/test/", "provider_test")
class CheckConnection(AboutProvider, FormPage):
    title = submit = _("Test the connection")
    icon = "network_check"
    intro = _("Signs in to the provider with your keys. No money moves.")

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        services.check_connection(self.actor, self.provider.id)
        return self.done(
            _("The provider answered, and accepted your keys."), self.subject_link().url
        )


@page("providers/<int:provider_id>/register/", "provider_register")
class RegisterUrl(AboutProvider, FormPage):
    title = submit = _("Register the URL")
    icon = "link"
    intro = _("Tells the provider to report payments here.")

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        services.register_callback_url(self.actor, self.provider.id, origin=origin_of(self.request))
        return self.done(
            _("Registered. Make a small payment, to see it arrive."), self.subject_link().url
        )


@page("providers/<int:provider_id>/replace-url/", "provider_replace_url")
class ReplaceUrl(AboutProvider, FormPage):
    title = submit = _("Replace the URL")
    icon = "key"
    action = Action.REVOKE
    danger = True
    intro = _("The old URL stops working at once, so register the new one straight away.")

    def parts(self) -> Sequence[ui.Text]:
        if self.provider.kind != ProviderKind.MPESA:
            return []
        warning = _("Safaricom takes a new URL only once you delete the old one in its portal.")
        return [ui.notice(warning, tone="warn")]

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        services.replace_callback_url(self.actor, self.provider.id)
        return self.done(_("Replaced. Now register the new URL."), self.subject_link().url)
