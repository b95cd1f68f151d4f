"""Signing in and out."""

from typing import Any

from django import forms
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext_lazy as _

from tenants.languages import DEFAULT_LANGUAGE, admin_language_of
from tenants.models import Tenant
from web.hosts import tenant_slug_of
from web.pages.base import Page, url
from web.pages.form_page import FormPage
from web.pages.registry import page
from xradius.signin.lockout import remember_browser
from xradius.signin.services import implied_tenant_slug, sign_in

AS_TYPED = {"autocapitalize": "none", "spellcheck": "false"}
MAX_PASSWORD_LENGTH = 4096


def password_field(
    label: Any, autocomplete: str = "current-password", **options: Any
) -> forms.Field:
    widget = forms.PasswordInput({"autocomplete": autocomplete})
    return forms.CharField(
        label=label, strip=False, max_length=MAX_PASSWORD_LENGTH, widget=widget, **options
    )


def code_field(**options: Any) -> forms.Field:
    widget = forms.TextInput({"autocomplete": "one-time-code", "inputmode": "numeric"})
    return forms.CharField(label=_("Authenticator code"), max_length=16, widget=widget, **options)


class SignInForm(forms.Form):
    tenant = forms.CharField(
        label=_("Tenant"),
        max_length=200,
        widget=forms.TextInput(AS_TYPED),
        help_text=_("Your business's short name."),
    )
    username = forms.CharField(
        label=_("Username"),
        max_length=200,
        widget=forms.TextInput({**AS_TYPED, "autocomplete": "username"}),
    )
    password = password_field(_("Password"))
    otp_token = code_field(required=False, help_text=_("If you have turned on two-step sign-in."))


@page("login/", "login")
class SignIn(FormPage):
    title = submit = _("Sign in")
    public = True
    form_class = SignInForm
    template = "signin/sign_in.html"

    def public_language(self) -> str:
        """The browser's or, if that is English as it so often is by default, the tenant's."""
        wanted = super().public_language()
        tenant = Tenant.objects.filter(slug=implied_tenant_slug(self.request)).first()
        return admin_language_of(tenant) if tenant and wanted == DEFAULT_LANGUAGE else wanted

    def prepare(self, form: forms.BaseForm) -> None:
        known, tenant = implied_tenant_slug(self.request), form.fields["tenant"]
        tenant.initial = known
        tenant.disabled = bool(tenant_slug_of(self.request))  # whatever is sent, the host decides
        if known and not form.data.get("tenant"):
            form.data = {**self.request.POST.dict(), "tenant": known}
        form.fields["username" if known else "tenant"].widget.attrs["autofocus"] = True

    def render_form(self, *above: Any, status: int = 200) -> HttpResponse:
        return self.render(status=status, form=self.form)

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        request = self.request
        manager = sign_in(
            request, data["tenant"], data["username"], data["password"], data["otp_token"]
        )
        wanted = request.GET.get("next", "")
        is_here = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
        response = HttpResponseRedirect(wanted if is_here else url("index"))
        remember_browser(request, response, manager)
        return response


@page("logout/", "logout")
class SignOut(Page):
    title = _("Sign out")
    public = True
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponseBase:
        logout(request)
        return HttpResponseRedirect(url("login"))
