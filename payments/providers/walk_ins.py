"""A walk-in, who has no account, buys a voucher with their phone."""

import re
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from activations.models import Plan, Service, Subscription
from activations.plans import portal_plans
from cards.models import State
from core import clock
from core.errors import NotFound, Throttled
from core.once import Outcome, at_most_once
from core.text import match_key
from payments.models import Payment
from payments.providers.backends import backend_of
from payments.providers.checkouts import BY_PHONE, agreed_price, draft_checkout
from payments.providers.models import Checkout, CheckoutStatus, Provider
from payments.providers.queries import ready_providers
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.phones import normalise_phone
from tenants.rate_limits import RateLimit
from tenants.roles import Action

MAC = re.compile(r"[0-9A-Fa-f:.-]{12,17}")
ORDERS_SHOWN = 3

WINDOW = timedelta(minutes=10)
_WAIT = _("Too many tries. Wait a few minutes.")
ORDERS_BY_BROWSER = RateLimit("walk_ins.browser", max_tries=10, window=WINDOW, message=_WAIT)
# A whole hotspot shares one address. Past the first of these limits its orders are still taken,
# to be paid from the phone's own menu, so only a flood turns anyone away.
PROMPTS_BY_NETWORK = RateLimit("walk_ins.prompts", max_tries=60, window=WINDOW, message=_WAIT)
ORDERS_BY_NETWORK = RateLimit("walk_ins.orders", max_tries=300, window=WINDOW, message=_WAIT)
LOOK_UPS = RateLimit("walk_ins.look_ups", max_tries=10, window=WINDOW, message=_WAIT)


def provider_for_walk_ins(tenant: Tenant) -> Provider | None:
    """One that prompts a phone, since a provider's own page is outside the walled garden."""
    return next((p for p in ready_providers(tenant) if backend_of(p).prompts_phone), None)


def bundles(tenant: Tenant) -> list[Plan]:
    """The plans that a walk-in can buy, cheapest first. A phone pays whole amounts only."""
    plans = [
        plan
        for plan in portal_plans(tenant)
        if plan.service != Service.PPPOE
        and plan.price
        and not tenant.currency.to_decimal(plan.price) % 1
    ]
    return sorted(plans, key=lambda plan: plan.price)


def bundle(tenant: Tenant, plan_id: int) -> Plan:
    for plan in bundles(tenant):
        if plan.id == plan_id:
            return plan
    raise Plan.not_found()


def order_voucher(
    tenant: Tenant,
    *,
    request_id: str,
    plan_id: int,
    expected_price: int,
    phone: str,
    browser: str,
    network: str,
    origin: str,
    language: str = "",
    mac: str = "",
) -> Outcome[Checkout]:
    """Prompt `phone` for a bundle's price. Only `browser` is shown the voucher that it buys.

    Anyone can order, so the order has no subscriber until it is paid.
    """
    actor = Actor.of_provider(tenant)
    actor.require(Action.RECORD_PAYMENTS)  # refuses while the tenant is paused
    intent = actor.make_intent("checkout", request_id, plan=plan_id, phone=phone, browser=browser)

    def effect() -> Checkout:
        plan, provider = bundle(tenant, plan_id), provider_for_walk_ins(tenant)
        if provider is None:
            raise Provider.not_found()
        price = agreed_price(plan.price, expected_price)
        checkout = draft_checkout(intent, provider, price, phone, origin)
        checkout.plan, checkout.price, checkout.browser = plan, price, browser
        ORDERS_BY_BROWSER.spend(tenant.id, browser)
        ORDERS_BY_NETWORK.spend(tenant.id, network)
        try:
            PROMPTS_BY_NETWORK.spend(tenant.id, network)
            BY_PHONE.spend(tenant.id, checkout.phone, "stranger")
        except Throttled:
            checkout.prompts = False
        checkout.language = language
        checkout.mac = mac if MAC.fullmatch(mac) else ""
        checkout.save()
        return checkout

    return at_most_once(Checkout, intent, effect)


def orders_of(tenant: Tenant, browser: str) -> QuerySet[Checkout]:
    orders = Checkout.of(tenant).filter(browser=browser).exclude(browser="")
    return orders.select_related("plan", "provider", "voucher").order_by("-id")


def open_orders(tenant: Tenant, browser: str) -> QuerySet[Checkout]:
    """This browser's latest orders that wait for their payment, or whose voucher still works."""
    is_running = Subscription.running_at(clock.now(), "subscriber__subscription__")
    is_open = Q(status=CheckoutStatus.PENDING) | Q(voucher__state=State.UNUSED) | is_running
    return orders_of(tenant, browser).filter(is_open)[:ORDERS_SHOWN]


def orders_from_before(tenant: Tenant, instant: datetime) -> QuerySet[Checkout]:
    """The orders that were made before `instant`, and for which nothing was paid after it."""
    later = Payment.of(tenant).filter(subscriber=OuterRef("subscriber"), paid_at__gte=instant)
    orders = Checkout.of(tenant).filter(created_at__lt=instant).exclude(browser="")
    return orders.filter(~Exists(later))


def order_paid_by(tenant: Tenant, *, receipt: str, phone: str, network: str) -> Checkout:
    """For a buyer who lost their browser. A phone number alone would be anyone's to type."""
    phone = normalise_phone(phone, "KE")
    LOOK_UPS.spend(tenant.id, network, phone)
    orders = Checkout.of(tenant).filter(
        payment__tenant=tenant,
        payment__match_key=match_key(receipt),
        phone=phone,
        voucher__isnull=False,
    )
    if order := orders.select_related("plan", "voucher").first():
        return order
    raise NotFound(str(_("No voucher was bought with this receipt and phone.")), "no_voucher")
