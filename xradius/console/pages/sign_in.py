"""Signing in and out."""

from typing import Any

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.utils.translation import gettext_lazy as _

from xradius.console.registry import page
from xradius.console.site import site
from xradius.console.views import Page, url


@page("login/", "login")
class SignIn(Page):
    title = _("Sign in")
    public = True

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        response: HttpResponseBase = site.login(request)
        return response

    post = get


@page("logout/", "logout")
class SignOut(Page):
    title = _("Sign out")
    public = True
    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponseBase:
        logout(request)
        return HttpResponseRedirect(url("login"))
