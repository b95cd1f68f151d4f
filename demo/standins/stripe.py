"""The part of Stripe's API that Checkout needs, and the events that a payer's actions cause.

It refuses what Stripe refuses. Its objects, and their sources, are in `stripe_objects`.
"""

import json
from typing import Any

from django.utils.html import format_html
from stripe import WebhookSignature

from demo.standins import stripe_objects as objects
from demo.standins.server import Deliver, Reply, Request, StandIn, post
from demo.standins.stripe_objects import Object, error, event, listing, new_id

__all__ = ["StripeStandIn", "event", "new_id", "signed"]

# Source: docs.stripe.com/currencies. The account settles in dollars, so the minimum in another
# currency is whatever converts to 50 cents. The rate is this stand-in's own.
MINOR_UNITS_IN_A_CENT = {"kes": 130}
THREE_DECIMALS = ("bhd", "jod", "kwd", "omr", "tnd")


def signed(body: str, secret: str, signed_at: int | None = None) -> dict[str, str]:
    """The headers of an event, from Stripe's own library."""
    return {"Stripe-Signature": WebhookSignature.generate_signature_header(body, secret, signed_at)}


class StripeStandIn(StandIn):
    secret_key = "sk_test_standin"
    webhook_secret = "whsec_standin"
    minimum_amount = 50

    def __init__(self, deliver: Deliver = post) -> None:
        super().__init__(deliver)
        # Events go to one endpoint: the one that was last made or changed.
        self.webhook_url = ""
        self.enabled_events: list[str] = []
        self.endpoints: dict[str, Object] = {}  # by id
        self.sessions: dict[str, Object] = {}  # by idempotency key
        self.undelivered: dict[str, Object] = {}  # events, by id

    @property
    def settings(self) -> dict[str, str]:
        """What a provider needs in order to use this stand-in."""
        return {
            "api_url": self.url,
            "secret_key": self.secret_key,
            "webhook_secret": self.webhook_secret,
        }

    # What a payer does.

    def session(self, amount: int, currency: str, account: str | None, **fields: Any) -> Object:
        """An open Checkout Session, such as a Payment Link makes."""
        session = objects.session(amount, currency, account)
        return {**session, "url": f"{self.url}/pay/{session['id']}", **fields}

    def paid(self, session: Object) -> Object:
        """The session once its payer has paid."""
        if session["mode"] == "payment":
            session["payment_intent"] = session["payment_intent"] or new_id("pi")
        payer = {"email": "holder@example.com", "name": "Card Holder", "phone": None}
        done = {"payment_status": "paid", "status": "complete", "url": None}
        return {**session, **done, "customer_details": payer}

    def pay(self, session: Object) -> int:
        return self.send(event("checkout.session.completed", self.paid(session)))

    def subscription_events(self, amount: int, currency: str, account: str | None) -> list[Object]:
        """What paying a recurring Payment Link causes. Stripe sends them in any order."""
        subscription_id = new_id("sub")
        of_invoice = self.invoice_events(amount, currency, subscription_id)
        ids = {"subscription": subscription_id, "invoice": of_invoice[0]["data"]["object"]["id"]}
        session = self.session(
            amount, currency, account, mode="subscription", payment_link=new_id("plink"), **ids
        )
        return [event("checkout.session.completed", self.paid(session)), *of_invoice]

    def invoice_events(self, amount: int, currency: str, subscription: str | None) -> list[Object]:
        """What paying an invoice causes, such as a subscription's for a later month."""
        invoice = objects.paid_invoice(amount, currency, subscription)
        payment = objects.invoice_payment(invoice)
        return [event("invoice.paid", invoice), event("invoice_payment.paid", payment)]

    def send(self, sent: Object, *, secret: str = "", signed_at: int | None = None) -> int:
        body = json.dumps(sent, indent=2)
        headers = signed(body, secret or self.webhook_secret, signed_at)
        status = self.deliver(self.webhook_url, body.encode(), headers)
        if 200 <= status < 300:
            self.undelivered.pop(sent["id"], None)
        else:
            self.undelivered[sent["id"]] = sent
        return status

    # The API.

    def answer(self, request: Request) -> Reply:
        if request.path.startswith("/pay/"):
            return self._hosted_page(request)
        if request.headers["Authorization"] != f"Bearer {self.secret_key}":
            return error(401, "Invalid API Key provided.")
        match request.method, request.path.removeprefix("/v1/").split("/"):
            case "GET", ["checkout", "sessions"]:
                return listing(request.path, list(self.sessions.values())[-1:])
            case "POST", ["checkout", "sessions"]:
                return self._create_session(request)
            case "GET", ["events"] if request.query.get("delivery_success") == "false":
                since = int(request.query.get("created[gte]", 0))
                events = [each for each in self.undelivered.values() if each["created"] >= since]
                return listing(request.path, events[::-1])
            case "GET", ["webhook_endpoints"]:
                return listing(request.path, [_without_secret(e) for e in self.endpoints.values()])
            case "POST", ["webhook_endpoints"]:
                return self._create_endpoint(request.form)
            case "POST", ["webhook_endpoints", endpoint_id] if endpoint_id in self.endpoints:
                return self._update_endpoint(self.endpoints[endpoint_id], request.form)
            case "DELETE", ["webhook_endpoints", endpoint_id] if endpoint_id in self.endpoints:
                del self.endpoints[endpoint_id]
                gone = {"id": endpoint_id, "object": "webhook_endpoint", "deleted": True}
                return Reply(200, gone)
        return error(404, "Unrecognized request URL.")

    def _create_session(self, request: Request) -> Reply:
        form = request.form
        amount = int(form["line_items[0][price_data][unit_amount]"])
        currency = form["line_items[0][price_data][currency]"]
        if amount < self.minimum_amount * MINOR_UNITS_IN_A_CENT.get(currency, 1):
            # Source: docs.stripe.com/error-codes, as public bug reports quote it.
            return error(400, "Amount must convert to at least 50 cents.", code="amount_too_small")
        if currency in THREE_DECIMALS and amount % 10:
            return error(400, "The amount must be a multiple of ten in this currency.")
        session = self.session(
            amount, currency, form["client_reference_id"], success_url=form["success_url"]
        )
        return Reply(200, self.sessions.setdefault(request.headers["Idempotency-Key"], session))

    def _create_endpoint(self, form: dict[str, str]) -> Reply:
        """Each call adds one, with a secret of its own, even for a URL that has one already."""
        endpoint = objects.webhook_endpoint(form["url"], _events_in(form), form.get("api_version"))
        self.endpoints[endpoint["id"]] = endpoint
        self._send_events_to(endpoint)
        return Reply(200, endpoint)

    def _update_endpoint(self, endpoint: Object, form: dict[str, str]) -> Reply:
        """Source: params/_webhook_endpoint_update_params.py, which has no `api_version`."""
        if "api_version" in form:
            return error(400, "Received unknown parameter: api_version", code="parameter_unknown")
        endpoint["url"] = form.get("url", endpoint["url"])
        endpoint["enabled_events"] = _events_in(form) or endpoint["enabled_events"]
        if "disabled" in form:
            endpoint["status"] = "disabled" if form["disabled"].lower() == "true" else "enabled"
        for name, value in form.items():
            if name.startswith("metadata["):
                endpoint["metadata"][name.removeprefix("metadata[").removesuffix("]")] = value
        self._send_events_to(endpoint)
        return Reply(200, _without_secret(endpoint))

    def _send_events_to(self, endpoint: Object) -> None:
        self.webhook_url, self.webhook_secret = endpoint["url"], endpoint["secret"]
        self.enabled_events = endpoint["enabled_events"]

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


def _events_in(form: dict[str, str]) -> list[str]:
    return [value for name, value in form.items() if name.startswith("enabled_events[")]


def _without_secret(endpoint: Object) -> Object:
    return {name: value for name, value in endpoint.items() if name != "secret"}
