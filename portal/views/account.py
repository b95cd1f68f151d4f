"""The first screen, signing in, and a subscriber's own settings and history."""

from base64 import b64decode
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

from activations.queries import subscription_of
from activations.renewals import set_renewal
from core import clock
from core.errors import NotFound
from invoices.models import Invoice
from invoices.pages.downloads import pdf_response
from payments.providers import walk_ins
from payments.providers.queries import paybills, ready_providers
from portal import sessions
from portal.forms import PortalPasswordForm, PortalSignInForm
from portal.models import PortalSettings
from portal.queries import plans_for, recent_invoices, recent_money
from portal.views.base import (
    LANGUAGE_COOKIE,
    LANGUAGES,
    PortalFormPage,
    PortalPage,
    find_portal_tenant,
)
from radius.queries import is_online
from wallets.subscribers import change_own_language, change_own_password
from web.hosts import tenant_slug_of

# The message for each value of `done` in the home page's query.
DONE_MESSAGES = {
    "bought": _("Your plan is bought. Thank you."),
    "redeemed": _("Your card has been added."),
    "password": _("Your password is changed."),
}


def root(request: HttpRequest) -> HttpResponseBase:
    """A tenant's own host opens on its portal, if that is on. Otherwise this is the admin UI."""
    if tenant := find_portal_tenant(request, tenant_slug_of(request)):
        return PortalHome.as_view()(request, slug=tenant.slug)
    return HttpResponseRedirect(reverse("admin:index"))


class PortalHome(PortalFormPage):
    """The subscriber's connection, expiry and ways to pay, or the sign-in form for a visitor."""

    template = "portal/sign_in.html"
    public = True
    form_class = PortalSignInForm

    def context(self) -> dict[str, Any]:
        sells = walk_ins.provider_for_walk_ins(self.tenant) and walk_ins.bundles(self.tenant)
        return {"paybills": paybills(self.tenant), "sells_bundles": bool(sells)}

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        if not self.visitor:
            return super().get(request)
        subscription, now = subscription_of(self.actor, self.subscriber.id), clock.now()
        is_running, on_sale = subscription.is_running(now), plans_for(self.actor)
        usual = (subscription.renewal_plan, subscription.plan)
        return self.render_template(
            "portal/home.html",
            news=DONE_MESSAGES.get(request.GET.get("done", "")),
            subscription=subscription,
            state=subscription.status(now).name,
            is_running=is_running,
            is_online=is_running and is_online(self.tenant, self.subscriber.id),
            plan_to_renew=next((plan for plan in usual if plan in on_sale), None),
            has_plans=bool(on_sale),
            can_pay=bool(ready_providers(self.tenant)),
            paybills=paybills(self.tenant),
            at_hotspot=bool(self.hotspot),
        )

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        subscriber = sessions.authenticate_subscriber(self.request, self.tenant, **data)
        response = self.redirect("home")
        sessions.start_session(self.request, response, subscriber)
        return response


class PortalSignOut(PortalPage):
    public = True
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponseBase:
        response = self.redirect("home")
        sessions.end_session(request, response, self.tenant)
        return response


class PortalChooseLanguage(PortalPage):
    """For this browser and, for a subscriber, for their messages and invoices too."""

    public = True
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponseBase:
        language, back = request.POST.get("language", ""), request.POST.get("back", "")
        if language not in LANGUAGES:
            raise NotFound("There is no such language.")
        if self.visitor:
            change_own_language(self.actor, language)
        is_here = back.startswith(self.url("home")) and url_has_allowed_host_and_scheme(back, None)
        response = HttpResponseRedirect(back if is_here else self.url("home"), status=303)
        lasts = sessions.BROWSER_REMEMBERED_FOR
        sessions.set_cookie(request, response, LANGUAGE_COOKIE, language, lasts)
        return response


class SwitchRenewal(PortalPage):
    """Sets automatic renewal on or off. It does not toggle, so sending it twice is harmless."""

    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponseBase:
        wanted = request.POST.get("auto_renew") == "on"
        shown = request.POST.get("price", "")[:18]
        price = int(shown) if wanted and shown.isdecimal() else None
        set_renewal(
            self.actor, subscriber_id=self.subscriber.id, auto_renew=wanted, expected_price=price
        )
        return self.redirect("home")


class PortalChangePassword(PortalFormPage):
    template = "portal/password.html"
    form_class = PortalPasswordForm

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        sessions.authenticate_subscriber(
            self.request, self.tenant, self.subscriber.username, data["current"]
        )
        change_own_password(self.actor, data["password"])
        self.subscriber.password = data["password"]
        response = self.redirect("home", done="password")
        # The new password has ended every session, including this one.
        sessions.start_session(self.request, response, self.subscriber)
        return response


class History(PortalPage):
    template = "portal/history.html"

    def context(self) -> dict[str, Any]:
        return {"money": recent_money(self.actor), "invoices": recent_invoices(self.actor)}


class PortalInvoiceFile(PortalPage):
    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        return pdf_response(Invoice.find(self.actor, ids["invoice_id"]))


class LogoFile(PortalPage):
    public = True

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        if ids["digest"] != self.settings.logo_digest:
            raise PortalSettings.not_found()
        kept = {"Cache-Control": "public, max-age=31536000, immutable"}
        return HttpResponse(b64decode(self.settings.logo), "image/png", headers=kept)
