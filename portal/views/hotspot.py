"""A walk-in picks a bundle, pays on their phone, and is handed to the router with their code."""

import secrets
from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import translation

from activations.models import Plan
from payments.providers import walk_ins
from payments.providers.models import Checkout
from portal import sessions
from portal.forms import BundleForm, FindVoucherForm, HotspotLoginForm
from portal.views.base import PortalFormPage, PortalKeyedPage, PortalPage
from web.callers import caller_network
from web.hosts import origin_of

BROWSER_COOKIE = "portal_browser"
MAX_ERROR_LENGTH = 200


class WalkInPage(PortalPage):
    """A walk-in is known only by a cookie. No URL is enough to see a code."""

    public = True

    @cached_property
    def _cookie(self) -> str:
        return self.request.get_signed_cookie(BROWSER_COOKIE, None) or secrets.token_urlsafe(32)

    @property
    def browser(self) -> str:
        return sessions.digest_of(self._cookie)

    def dispatch(self, request: HttpRequest, *args: Any, **ids: Any) -> HttpResponseBase:
        response = super().dispatch(request, **ids)
        lasts = sessions.BROWSER_REMEMBERED_FOR
        sessions.set_cookie(request, response, BROWSER_COOKIE, self._cookie, lasts)
        return response

    def show_voucher(self, order: Checkout) -> HttpResponse:
        assert order.voucher
        code = order.voucher.code
        login = self.hotspot and self.hotspot.link(code, code)
        return self.render_template("portal/voucher.html", order=order, code=code, login=login)


class Bundles(WalkInPage, PortalFormPage):
    """Where a router's login page sends its visitors. It also has the hotspot's login form."""

    template = "portal/hotspot.html"
    form_class = HotspotLoginForm

    def context(self) -> dict[str, Any]:
        can_sell = walk_ins.provider_for_walk_ins(self.tenant)
        return {
            "bundles": walk_ins.bundles(self.tenant) if can_sell else [],
            "orders": walk_ins.open_orders(self.tenant, self.browser),
            "at_hotspot": bool(self.hotspot),
            "router_error": self.hotspot and self.request.GET.get("error", "")[:MAX_ERROR_LENGTH],
        }

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        if not self.hotspot:
            return self.redirect("hotspot")
        login = self.hotspot.link(data["username"], data["password"] or data["username"])
        return self.render_template("portal/connecting.html", login=login)


class BuyBundle(WalkInPage, PortalKeyedPage):
    template = "portal/bundle.html"
    form_class = BundleForm

    @cached_property
    def plan(self) -> Plan:
        return walk_ins.bundle(self.tenant, self.kwargs["plan_id"])

    def context(self) -> dict[str, Any]:
        return {"plan": self.plan}

    def initial(self) -> dict[str, Any]:
        latest = walk_ins.orders_of(self.tenant, self.browser).first()
        return {"price": self.plan.price, "phone": latest and latest.phone}

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        walk_ins.order_voucher(
            self.tenant,
            request_id=self.key,
            plan_id=self.kwargs["plan_id"],
            expected_price=data["price"],
            phone=data["phone"],
            browser=self.browser,
            network=caller_network(self.request),
            origin=origin_of(self.request),
            language=translation.get_language() or "",
            mac=self.hotspot.mac if self.hotspot else "",
        )
        return self.redirect("order", self.key)

    def result_url(self) -> str | None:
        theirs = walk_ins.orders_of(self.tenant, self.browser).filter(request_id=self.key)
        return self.url("order", self.key) if theirs.exists() else None


class OneOrder(WalkInPage):
    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        order = walk_ins.orders_of(self.tenant, self.browser).filter(request_id=ids["key"]).first()
        if order is None:
            raise Checkout.not_found()
        if order.voucher:
            return self.show_voucher(order)
        return self.render_template("portal/checkout.html", checkout=order)


class FindVoucher(WalkInPage, PortalFormPage):
    template = "portal/find.html"
    form_class = FindVoucherForm

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        network = caller_network(self.request)
        return self.show_voucher(walk_ins.order_paid_by(self.tenant, network=network, **data))
