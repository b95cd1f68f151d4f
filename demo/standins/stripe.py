"""The part of Stripe's API that Checkout needs, and the events that a payer's actions cause."""

import json
import secrets
from typing import Any

from django.utils.html import format_html
from stripe import WebhookSignature

from core import clock
from demo.standins.server import Deliver, Reply, Request, StandIn, post

Object = dict[str, Any]


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def error(status: int, message: str) -> Reply:
    return Reply(status, {"error": {"type": "invalid_request_error", "message": message}})


def event(kind: str, subject: Object) -> Object:
    about = {"id": new_id("evt"), "object": "event", "created": int(clock.now().timestamp())}
    return {**about, "type": kind, "livemode": False, "data": {"object": subject}}


def signed(body: str, secret: str, signed_at: int | None = None) -> dict[str, str]:
    """The headers of an event."""
    return {"Stripe-Signature": WebhookSignature.generate_signature_header(body, secret, signed_at)}


class StripeStandIn(StandIn):
    secret_key = "sk_test_standin"
    webhook_secret = "whsec_standin"
    minimum_amount = 50

    def __init__(self, deliver: Deliver = post) -> None:
        super().__init__(deliver)
        self.webhook_url = ""
        self.enabled_events: list[str] = []
        self.sessions: dict[str, Object] = {}  # by idempotency key

    @property
    def settings(self) -> dict[str, str]:
        """What a provider needs in order to use this stand-in."""
        return {
            "api_url": self.url,
            "secret_key": self.secret_key,
            "webhook_secret": self.webhook_secret,
        }

    def session(self, amount: int, currency: str, account: str | None, **fields: Any) -> Object:
        """An open Checkout Session, such as a Payment Link makes."""
        session_id = new_id("cs_test")
        return {
            "id": session_id,
            "object": "checkout.session",
            "mode": "payment",
            "amount_total": amount,
            "currency": currency,
            "client_reference_id": account,
            "payment_intent": None,
            "payment_status": "unpaid",
            "url": f"{self.url}/pay/{session_id}",
            **fields,
        }

    def paid(self, session: Object) -> Object:
        """The session once its payer has paid."""
        session["payment_intent"] = session["payment_intent"] or new_id("pi")
        payer = {"name": "Card Holder", "phone": None}
        return {**session, "payment_status": "paid", "customer_details": payer}

    def send(self, sent: Object, *, secret: str = "", signed_at: int | None = None) -> int:
        body = json.dumps(sent)
        headers = signed(body, secret or self.webhook_secret, signed_at)
        return self.deliver(self.webhook_url, body.encode(), headers)

    def pay(self, session: Object) -> int:
        return self.send(event("checkout.session.completed", self.paid(session)))

    def answer(self, request: Request) -> Reply:
        if request.path.startswith("/pay/"):
            return self._hosted_page(request)
        if request.headers["Authorization"] != f"Bearer {self.secret_key}":
            return error(401, "Invalid API Key provided.")
        match request.method, request.path:
            case "GET", "/v1/checkout/sessions":
                return Reply(200, {"object": "list", "data": [], "has_more": False})
            case "POST", "/v1/checkout/sessions":
                return self._create_session(request)
            case "POST", "/v1/webhook_endpoints":
                form = request.form
                self.webhook_url = form["url"]
                self.enabled_events = [form[n] for n in form if n.startswith("enabled_events")]
                return Reply(200, {"object": "webhook_endpoint", "secret": self.webhook_secret})
        return error(404, "Unrecognized request URL.")

    def _create_session(self, request: Request) -> Reply:
        form = request.form
        amount = int(form["line_items[0][price_data][unit_amount]"])
        if amount < self.minimum_amount:
            return error(400, "The amount is below the minimum charge.")
        currency = form["line_items[0][price_data][currency]"]
        session = self.session(
            amount, currency, form["client_reference_id"], success_url=form["success_url"]
        )
        return Reply(200, self.sessions.setdefault(request.headers["Idempotency-Key"], session))

    def _hosted_page(self, request: Request) -> Reply:
        session = next((s for s in self.sessions.values() if s["url"].endswith(request.path)), None)
        if session is None:
            return error(404, "No such session.")
        if request.method == "POST":
            self.pay(session)
            return Reply(303, location=session["success_url"])
        page = (
            '<!doctype html><meta name="viewport" content="width=device-width">'
            "<title>Stand-in for Stripe</title><h1>Stand-in for Stripe</h1>"
            '<form method="post"><p>{} minor units of {}</p><button>Pay</button></form>'
        )
        return Reply(200, format_html(page, session["amount_total"], session["currency"].upper()))
