"""Reads Stripe's events, as the API version `API_VERSION` words them."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from django.utils.translation import gettext as _

from payments.providers.backends import base
from payments.providers.backends.base import required_text, text_at, value_at

API_VERSION = "2026-12-16.endive"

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
DISPUTE = (FUNDS_WITHDRAWN, FUNDS_REINSTATED, DISPUTE_CLOSED)
INVOICE_PAID = "invoice.paid"
INVOICE_PAYMENT_PAID = "invoice_payment.paid"
EVENTS = (*SESSION_PAID, *SESSION_ENDED, *REFUND, *DISPUTE, INVOICE_PAID, INVOICE_PAYMENT_PAID)


def read_event(event: Any) -> base.CallbackReport | None:
    kind, subject = required_text(event, "type"), value_at(event, "data", "object")
    if kind in SESSION_PAID and text_at(subject, "mode") == "subscription":
        return _read_subscription_session(subject)
    if kind in SESSION_PAID:
        return _read_session(subject, _time(event))
    if kind == INVOICE_PAID:
        return _read_invoice(subject)
    if kind == INVOICE_PAYMENT_PAID:
        return _read_invoice_payment(subject, _time(event))
    if kind in SESSION_ENDED:
        return base.NotPaid(required_text(subject, "id"), _("The payment was not completed."))
    if kind in REFUND:
        return _read_refund(subject)
    is_won = kind == DISPUTE_CLOSED and text_at(subject, "status") == "won"
    if kind in (FUNDS_WITHDRAWN, FUNDS_REINSTATED) or is_won:
        return _returned(subject, undone=kind != FUNDS_WITHDRAWN, is_dispute=True)
    return None


def _read_session(session: Any, paid_at: datetime | None) -> base.Paid | None:
    status = text_at(session, "payment_status")
    if status in ("unpaid", "no_payment_required"):
        return None  # a delayed payment method sends another event when it succeeds
    if status != "paid":
        raise base.unreadable("payment_status")
    return base.Paid(
        reference=required_text(session, "payment_intent"),
        amount=_amount(session, "amount_total"),
        currency=required_text(session, "currency").upper(),
        account=text_at(session, "client_reference_id"),
        phone=text_at(session, "customer_details", "phone"),
        payer_name=text_at(session, "customer_details", "name"),
        paid_at=paid_at,
    )


def _read_subscription_session(session: Any) -> base.Linked:
    """It has no `payment_intent`. Its money, like each later month's, pays an invoice."""
    is_paid = text_at(session, "payment_status") == "paid"
    account = text_at(session, "client_reference_id")
    return base.Linked(
        id=required_text(session, "subscription"),
        belongs_to=account or text_at(session, "customer_details", "phone"),
        paid_invoice_id=text_at(session, "invoice") if is_paid else "",
    )


def _read_invoice(invoice: Any) -> base.Linked:
    subscription = text_at(invoice, "parent", "subscription_details", "subscription")
    return base.Linked(
        id=required_text(invoice, "id"),
        # An endpoint that was made in the dashboard may be of a version before `parent`.
        belongs_to=subscription or text_at(invoice, "subscription"),
        payer_name=text_at(invoice, "customer_name"),
    )


def _read_invoice_payment(payment: Any, paid_at: datetime | None) -> base.Paid | None:
    if text_at(payment, "payment", "type") == "payment_record":
        return None  # the money came by another road, and Stripe was only told of it
    return base.Paid(
        reference=required_text(value_at(payment, "payment"), "payment_intent"),
        amount=_amount(payment, "amount_paid"),
        currency=required_text(payment, "currency").upper(),
        paid_at=paid_at,
        invoice_id=required_text(payment, "invoice"),
    )


def _time(event: Any) -> datetime | None:
    created = value_at(event, "created")
    is_dated = type(created) is int and 0 < created < 2**35
    return datetime.fromtimestamp(created, UTC) if is_dated else None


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
    return Decimal(minor).scaleb(-decimals_of(text_at(subject, "currency")))


def decimals_of(currency: str) -> int:
    return DECIMALS.get(currency.lower(), 2)
