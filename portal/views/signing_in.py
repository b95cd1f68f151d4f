"""Signing in by a code, and signing out. The password's form is on the first page."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase

from core.errors import NotFound
from portal import codes, sessions
from portal.forms import AskForCodeForm, EnterCodeForm
from portal.views.base import BrowserPage, PortalFormPage, PortalPage


class AskForCode(BrowserPage, PortalFormPage):
    template = "portal/ask_for_code.html"
    form_class = AskForCodeForm

    def context(self) -> dict[str, Any]:
        if not self.tenant.has_message_channels:
            raise NotFound("There is no channel to send a code through.")
        return {}

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        self.context()
        codes.send_code(self.request, self.tenant, self.browser, data["account"])
        return self.redirect("enter_code")


class EnterCode(BrowserPage, PortalFormPage):
    template = "portal/enter_code.html"
    form_class = EnterCodeForm

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        subscriber = codes.use_code(self.tenant, self.browser, data["code"])
        response = self.redirect("home")
        sessions.start_session(self.request, response, subscriber)
        return response


class PortalSignOut(BrowserPage, PortalPage):
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponseBase:
        response = self.redirect("home")
        sessions.end_session(request, response, self.tenant)
        codes.forget_code(self.tenant, self.browser)
        return response
