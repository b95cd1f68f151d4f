"""A subscriber buys a plan, adds money, or uses a card."""

from functools import cached_property
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase

from activations.models import Activation, Plan
from activations.offers import Offer, Order
from activations.queries import quote, subscription_of
from activations.services import activate
from cards.models import Redemption
from cards.queries import card_offer
from cards.services import redeem
from core.errors import NotAllowedNow
from payments.providers.backends import backend_of
from payments.providers.checkouts import CheckoutPlan, request_payment
from payments.providers.models import Checkout, Provider
from payments.providers.queries import amount_to_ask, paybills, ready_providers
from portal.forms import CardForm, OfferForm, PayForPlanForm, TopUpForm
from portal.queries import plans_for
from portal.views.base import PortalKeyedPage, PortalPage
from web.hosts import origin_of


class PortalPlans(PortalPage):
    template = "portal/plans.html"

    def context(self) -> dict[str, Any]:
        plans = plans_for(self.actor)
        return {"plans": plans, "current": subscription_of(self.actor, self.subscriber.id).plan}


class PlanOfferPage(PortalKeyedPage):
    @cached_property
    def offer(self) -> Offer:
        plan_id = self.kwargs["plan_id"]
        if plan_id not in [plan.id for plan in plans_for(self.actor)]:
            raise Plan.not_found()
        return quote(self.actor, subscriber_id=self.subscriber.id, plan_id=plan_id)

    def context(self) -> dict[str, Any]:
        return {**super().context(), "offer": self.offer}

    def initial(self) -> dict[str, Any]:
        expires_at = self.offer.subscription.expires_at
        return {
            "price": self.offer.price,
            "replace_plan": self.offer.replaces,
            "expires_at": expires_at and expires_at.isoformat(),
        }


class BuyPlan(PlanOfferPage):
    """From the balance. Someone whose balance is short is sent on to pay."""

    template = "portal/buy.html"
    form_class = OfferForm

    def get(self, request: HttpRequest, **ids: Any) -> HttpResponseBase:
        if not self.key and self.offer.price > self.subscriber.wallet.balance + self.offer.credit:
            return self.redirect("pay_for_plan", self.offer.plan.id)
        return super().get(request, **ids)

    def initial(self) -> dict[str, Any]:
        return super().initial() | {"credit": self.offer.credit}

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        order = Order(
            self.subscriber.id,
            self.kwargs["plan_id"],
            replace_plan=data["replace_plan"],
            credit_unused=data["replace_plan"],
            expected_price=data["price"],
            expected_credit=data["credit"],
            expected_expires_at=data["expires_at"],
        )
        activate(self.actor, request_id=self.key, order=order)
        return self.redirect("home", done="bought")

    def result_url(self) -> str | None:
        is_used = Activation.visible_to(self.actor).filter(request_id=self.key).exists()
        return self.url("home", done="bought") if is_used else None


class ProviderPaymentPage(PortalKeyedPage):
    """A form with a button for each provider."""

    template = "portal/pay.html"

    @cached_property
    def providers(self) -> list[Provider]:
        return ready_providers(self.tenant)

    def context(self) -> dict[str, Any]:
        return {**super().context(), "providers": self.providers, "paybills": paybills(self.tenant)}

    def initial(self) -> dict[str, Any]:
        return {**super().initial(), "phone": self.subscriber.phone}

    def prepare(self, form: forms.Form) -> None:
        choices = [(provider.id, provider.method) for provider in self.providers]
        form.fields["provider_id"] = forms.TypedChoiceField(
            choices=choices, coerce=int, widget=forms.HiddenInput
        )
        if not any(backend_of(provider).prompts_phone for provider in self.providers):
            del form.fields["phone"]

    def start_checkout(
        self, data: dict[str, Any], purchase: CheckoutPlan | None = None
    ) -> HttpResponseBase:
        request_payment(
            self.actor,
            request_id=self.key,
            provider_id=data["provider_id"],
            subscriber_id=self.subscriber.id,
            amount=data["amount"],
            phone=data.get("phone", ""),
            purchase=purchase,
            origin=origin_of(self.request),
            return_path=self.url("checkout", self.key),
        )
        return self.redirect("checkout", self.key)

    def result_url(self) -> str | None:
        is_used = Checkout.visible_to(self.actor).filter(request_id=self.key).exists()
        return self.url("checkout", self.key) if is_used else None


class TopUp(ProviderPaymentPage):
    form_class = TopUpForm

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        return self.start_checkout(data)


class PayForPlan(ProviderPaymentPage, PlanOfferPage):
    form_class = PayForPlanForm

    @property
    def to_pay(self) -> int:
        return amount_to_ask(self.tenant, self.offer.price, self.subscriber.wallet.balance)

    def context(self) -> dict[str, Any]:
        return {**super().context(), "to_pay": self.to_pay}

    def initial(self) -> dict[str, Any]:
        return {**super().initial(), "amount": self.to_pay}

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        if data["expires_at"] != self.offer.subscription.expires_at:
            raise NotAllowedNow("The expiry has changed since they looked.", "offer_changed")
        replaces = data["replace_plan"]
        return self.start_checkout(
            data, CheckoutPlan(self.kwargs["plan_id"], data["price"], replaces, replaces)
        )


class PortalCheckout(PortalPage):
    template = "portal/checkout.html"

    def context(self) -> dict[str, Any]:
        for checkout in Checkout.visible_to(self.actor).filter(request_id=self.kwargs["key"]):
            return {"checkout": checkout}
        raise Checkout.not_found()


class RedeemCard(PortalKeyedPage):
    template = "portal/redeem.html"
    form_class = CardForm

    def perform(self, data: dict[str, Any]) -> HttpResponseBase:
        card = {"subscriber_id": self.subscriber.id, "code": data["code"]}
        is_confirmed = data["replace_plan"]
        if not is_confirmed and (offer := card_offer(self.actor, **card)) and offer.replaces:
            return self.render_template(
                "portal/redeem_confirm.html", offer=offer, code=data["code"]
            )
        terms = {"replace_plan": is_confirmed, "credit_unused": is_confirmed}
        redeem(self.actor, request_id=self.key, expected_credit=data["credit"], **card, **terms)
        return self.redirect("home", done="redeemed")

    def result_url(self) -> str | None:
        theirs = Redemption.of(self.tenant).filter(subscriber=self.subscriber, request_id=self.key)
        return self.url("home", done="redeemed") if theirs.exists() else None
