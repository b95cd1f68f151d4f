"""What Stripe says: its objects, events and errors, with the fields that concern a payment.

Each names its source, which is a file of Stripe's own library for Python, version 17.2.0. Those
files are generated from Stripe's OpenAPI document, and the tests hold these objects to them.
"""

import secrets
from typing import Any

from core import clock
from demo.standins.server import Reply

Object = dict[str, Any]

API_VERSION = "2026-12-16.endive"
SESSION_SECONDS = 24 * 3600


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def _new(prefix: str, kind: str, **fields: Any) -> Object:
    return {"id": new_id(prefix), "object": kind, "created": int(clock.now().timestamp()), **fields}


def error(status: int, message: str, **details: str) -> Reply:
    """Source: _error_object.py, and `specific_v1_api_error` in _api_requestor.py."""
    return Reply(
        status, {"error": {"type": "invalid_request_error", "message": message, **details}}
    )


def listing(path: str, rows: list[Object]) -> Reply:
    """Source: _list_object.py."""
    return Reply(200, {"object": "list", "url": path, "data": rows, "has_more": False})


def event(kind: str, subject: Object, *, livemode: bool = False) -> Object:
    """Source: _event.py."""
    return _new(
        "evt",
        "event",
        api_version=API_VERSION,
        data={"object": subject},
        livemode=livemode,
        pending_webhooks=1,
        request={"id": None, "idempotency_key": None},
        type=kind,
    )


def session(amount: int, currency: str, account: str | None) -> Object:
    """Source: checkout/_session.py. Only one in `payment` mode ever gets a `payment_intent`."""
    return _new(
        "cs_test",
        "checkout.session",
        amount_subtotal=amount,
        amount_total=amount,
        client_reference_id=account,
        currency=currency,
        customer_details=None,
        expires_at=int(clock.now().timestamp()) + SESSION_SECONDS,
        invoice=None,
        livemode=False,
        mode="payment",
        payment_intent=None,
        payment_link=None,
        payment_status="unpaid",
        status="open",
        subscription=None,
    )


def paid_invoice(amount: int, currency: str, subscription_id: str | None) -> Object:
    """Source: _invoice.py. An event leaves out `payments`, which has to be asked for."""
    details: Object = {"subscription": subscription_id, "metadata": {}}
    parent = {"type": "subscription_details", "subscription_details": details}
    return _new(
        "in",
        "invoice",
        amount_due=amount,
        amount_paid=amount,
        currency=currency,
        customer_name="Card Holder",
        livemode=False,
        parent=parent if subscription_id else None,
        status="paid",
    )


def invoice_payment(invoice: Object) -> Object:
    """Source: _invoice_payment.py. It names neither the subscription nor the customer."""
    return _new(
        "inpay",
        "invoice_payment",
        amount_paid=invoice["amount_paid"],
        amount_requested=invoice["amount_due"],
        currency=invoice["currency"],
        invoice=invoice["id"],
        is_default=True,
        livemode=False,
        payment={"type": "payment_intent", "payment_intent": new_id("pi")},
        status="paid",
        status_transitions={"canceled_at": None, "paid_at": int(clock.now().timestamp())},
    )


def refund(payment_intent: str, amount: int, currency: str, status: str = "succeeded") -> Object:
    """Source: _refund.py."""
    about = {"charge": new_id("ch"), "payment_intent": payment_intent}
    return _new("re", "refund", amount=amount, currency=currency, status=status, **about)


def webhook_endpoint(url: str, events: list[str], api_version: str | None) -> Object:
    """Source: _webhook_endpoint.py. `secret` is shown only at creation."""
    return _new(
        "we",
        "webhook_endpoint",
        api_version=api_version,
        description=None,
        enabled_events=events,
        livemode=False,
        metadata={},
        secret=new_id("whsec"),
        status="enabled",
        url=url,
    )
