"""Stripe Checkout, through Stripe's own library: sessions, refunds and disputes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import httpx
import stripe
from django.utils.translation import gettext as _

from core.errors import Invalid
from payments.providers.backends import base
from payments.providers.backends.base import required_text, text_at, value_at
from payments.providers.models import Callback, Checkout
from webhooks.outbound import CallFailed, call

stripe.enable_telemetry = False  # it would keep an id in the home folder, and send it along

# Stripe's minor units are not ISO's for ISK and UGX, which it gives two decimals, or for MGA.
NO_DECIMALS = "bif clp djf gnf jpy kmf krw mga pyg rwf vnd vuv xaf xof xpf"
THREE_DECIMALS = "bhd jod kwd omr tnd"
DECIMALS = dict.fromkeys(NO_DECIMALS.split(), 0) | dict.fromkeys(THREE_DECIMALS.split(), 3)

SESSION_PAID = ("checkout.session.completed", "checkout.session.async_payment_succeeded")
SESSION_ENDED = ("checkout.session.expired", "checkout.session.async_payment_failed")
REFUND = ("refund.created", "refund.updated", "refund.failed", "charge.refund.updated")
FUNDS_WITHDRAWN = "charge.dispute.funds_withdrawn"
FUNDS_REINSTATED = "charge.dispute.funds_reinstated"
DISPUTE_CLOSED = "charge.dispute.closed"
EVENTS = (*SESSION_PAID, *SESSION_ENDED, *REFUND, FUNDS_WITHDRAWN, FUNDS_REINSTATED, DISPUTE_CLOSED)


class GuardedClient(stripe.HTTPClient):
    """Sends the library's requests through the address guard."""

    name = "x-radius"

    def request(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None,
        post_data: Any = None,
        **_options: Any,
    ) -> tuple[str, int, Mapping[str, str]]:
        try:
            response = call(httpx.Request(method.upper(), url, headers=headers, content=post_data))
        except CallFailed as error:
            raise base.OutcomeUnknown(str(error)) from None
        return response.text, response.status_code, response.headers


class Stripe(base.Backend):
    default_api_url = "https://api.stripe.com"
    required_fields = ("webhook_secret",)
    credential_fields = ("secret_key",)
    acknowledgement = {"received": True}
    checkout_lifetime = timedelta(hours=24)  # as long as a Stripe session lasts
    reports_returns_of = "pi_"

    def verify(self, body: str, headers: Mapping[str, str]) -> None:
        signature, secret = headers.get("Stripe-Signature"), self.provider.webhook_secret
        try:
            stripe.WebhookSignature.verify_header(
                body, signature, secret, stripe.Webhook.DEFAULT_TOLERANCE
            )
        except (stripe.SignatureVerificationError, TypeError):  # the latter if it is not ASCII
            raise base.NotGenuine(
                _("An event was refused: its signature is old, or does not fit the signing secret.")
            ) from None

    def read(self, callback: Callback) -> base.CallbackReport | None:
        event = base.parse_json(callback.body)
        kind, subject = required_text(event, "type"), value_at(event, "data", "object")
        if kind in SESSION_PAID:
            return _read_session(subject, value_at(event, "created"))
        if kind in SESSION_ENDED:
            return base.NotPaid(required_text(subject, "id"), _("The payment was not completed."))
        if kind in REFUND:
            return _read_refund(subject)
        is_won = kind == DISPUTE_CLOSED and text_at(subject, "status") == "won"
        if kind in (FUNDS_WITHDRAWN, FUNDS_REINSTATED) or is_won:
            return _returned(subject, undone=kind != FUNDS_WITHDRAWN, is_dispute=True)
        return None

    def check_checkout(self, amount: Decimal, phone: str) -> str:
        if amount.scaleb(_decimals(self.provider.tenant.currency_code)) % 1:
            raise Invalid.field("amount", _("Stripe cannot take this fraction of the currency."))
        return ""

    def start_checkout(self, checkout: Checkout, callback_url: str) -> base.Started:
        tenant = checkout.tenant
        amount = tenant.currency.to_decimal(checkout.amount).scaleb(_decimals(tenant.currency_code))
        price: Any = {
            "currency": tenant.currency_code.lower(),
            "unit_amount": int(amount),
            "product_data": {"name": checkout.plan.name if checkout.plan else tenant.name},
        }
        with self._client() as client:
            session = client.v1.checkout.sessions.create(
                {
                    "mode": "payment",
                    "client_reference_id": checkout.code,
                    "line_items": [{"quantity": 1, "price_data": price}],
                    "success_url": checkout.return_url,
                },
                {"idempotency_key": f"xradius-checkout-{checkout.code}"},
            )
            return base.Started(session.id, session.url or "")

    def check_connection(self) -> None:
        with self._client() as client:
            client.v1.checkout.sessions.list({"limit": 1})

    def register(self, callback_url: str) -> dict[str, str]:
        with self._client() as client:
            events: Any = list(EVENTS)
            endpoint = client.v1.webhook_endpoints.create(
                {"url": callback_url, "enabled_events": events}
            )
            return {"webhook_secret": endpoint.secret or ""}

    @contextmanager
    def _client(self) -> Iterator[stripe.StripeClient]:
        if not self.provider.secret_key:
            raise base.ProviderError(_("Give the secret key first."))
        try:
            yield stripe.StripeClient(
                self.provider.secret_key,
                base_addresses={"api": self.api_url},
                http_client=GuardedClient(),
                max_network_retries=0,  # the worker tries again, without holding a thread
            )
        except stripe.AuthenticationError:  # its message quotes part of the key
            raise base.ProviderError(_("Stripe did not accept the secret key.")) from None
        except (stripe.APIError, stripe.RateLimitError, AttributeError):
            # The last is how the library reports an answer that lacks a field.
            raise base.OutcomeUnknown(_("Stripe gave an unexpected answer.")) from None
        except stripe.StripeError as error:
            message = _("Stripe refused: %(reason)s") % {"reason": error.user_message}
            raise base.ProviderError(message) from None


def _read_session(session: Any, created: Any) -> base.Paid | None:
    status = text_at(session, "payment_status")
    if status in ("unpaid", "no_payment_required"):
        return None  # a delayed payment method sends another event when it succeeds
    if status != "paid":
        raise base.unreadable("payment_status")
    is_dated = type(created) is int and 0 < created < 2**35
    return base.Paid(
        reference=required_text(session, "payment_intent"),
        amount=_amount(session, "amount_total"),
        currency=required_text(session, "currency").upper(),
        account=text_at(session, "client_reference_id"),
        phone=text_at(session, "customer_details", "phone"),
        payer_name=text_at(session, "customer_details", "name"),
        paid_at=datetime.fromtimestamp(created, UTC) if is_dated else None,
    )


def _read_refund(refund: Any) -> base.Returned | None:
    status = text_at(refund, "status")
    if status == "requires_action":
        return None  # nothing leaves until the payer says where to send it
    if status not in ("pending", "succeeded", "failed", "canceled"):
        raise base.unreadable("status")
    return _returned(refund, undone=status in ("failed", "canceled"), is_dispute=False)


def _returned(subject: Any, *, undone: bool, is_dispute: bool) -> base.Returned:
    return base.Returned(
        id=required_text(subject, "id"),
        reference=required_text(subject, "payment_intent"),
        amount=_amount(subject, "amount"),
        currency=required_text(subject, "currency").upper(),
        undone=undone,
        is_dispute=is_dispute,
    )


def _amount(subject: Any, name: str) -> Decimal:
    minor = value_at(subject, name)
    if type(minor) is not int:
        raise base.unreadable(name)
    return Decimal(minor).scaleb(-_decimals(text_at(subject, "currency")))


def _decimals(currency: str) -> int:
    return DECIMALS.get(currency.lower(), 2)
