"""Finds whom a recurring payment is for.

The payment names only its invoice, the invoice its subscription, and the subscription's first
checkout the account. Each comes as a callback of its own, in any order.
"""

from dataclasses import replace
from datetime import timedelta

from django.utils.translation import gettext as _

from core import clock
from core.db import write_transaction
from payments.providers.backends.base import Linked, Paid, TooEarly
from payments.providers.models import Callback, CallbackStatus, RecurringLink

LONGEST_WAIT = timedelta(hours=1)  # after which a payment goes to suspense


def store_link(callback: Callback, linked: Linked) -> None:
    provider = callback.provider
    links = RecurringLink.of(provider.tenant)
    with write_transaction():
        _link, is_new = links.get_or_create(
            tenant=provider.tenant,
            external_id=linked.id,
            defaults={"belongs_to": linked.belongs_to, "payer_name": linked.payer_name},
        )
        if is_new:
            waiting = Callback.of(provider.tenant).filter(
                provider=provider, status=CallbackStatus.WAITING
            )
            waiting.exclude(problem="").update(due_at=clock.now())
    if linked.paid_invoice_id and not links.filter(external_id=linked.paid_invoice_id).exists():
        raise TooEarly(
            _("Its invoice has not been reported. Register the URL again, to have invoices sent.")
        )


def with_account(callback: Callback, paid: Paid) -> Paid | None:
    """The payment of an invoice, with its account. None if the invoice is no subscription's."""
    links = RecurringLink.of(callback.provider.tenant)
    invoice = links.filter(external_id=paid.invoice_id).first()
    if invoice and not invoice.belongs_to:
        return None
    subscription = invoice and links.filter(external_id=invoice.belongs_to).first()
    if subscription is None and callback.created_at > clock.now() - LONGEST_WAIT:
        raise TooEarly(_("Its subscription has not been reported yet."))
    if invoice is None:
        return replace(paid, account=paid.invoice_id)
    account = subscription.belongs_to if subscription else ""
    return replace(paid, account=account or invoice.belongs_to, payer_name=invoice.payer_name)
