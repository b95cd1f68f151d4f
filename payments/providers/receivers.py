"""A payment settles its checkout by whichever road it comes: callback, pull, statement or API."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F
from django.dispatch import receiver
from django.utils.translation import gettext as _

from core.errors import NotAllowedNow
from core.signals import series_opened
from core.text import match_key
from payments import signals
from payments.models import Payment, Source
from payments.payees import FutureSubscriber
from payments.providers import settling
from payments.providers.backends import backend_of
from payments.providers.models import Checkout, CheckoutStatus, Provider
from tenants.actors import Actor
from tenants.models import Tenant


@dataclass(frozen=True, slots=True)
class _FutureWalkIn:
    order: Checkout

    def get_or_add(self) -> int:
        return settling.get_or_add_subscriber(self.order)


@receiver(signals.find_account_codes)
def find_checkout_codes(
    tenant: Tenant, codes: Collection[str], **_signal: Any
) -> dict[str, int | FutureSubscriber]:
    """A walk-in's code ends with their voucher: more money would lie where nobody could use it."""
    return {
        code: checkout.subscriber_id or _FutureWalkIn(checkout)
        for code, checkout in settling.checkouts_with_codes(tenant, codes).items()
        if checkout.voucher_id is None
    }


@receiver(signals.payments_recorded)
def settle_checkouts(actor: Actor, payments: Sequence[Payment], **_signal: Any) -> None:
    for payment, checkout in settling.with_checkouts(actor.tenant, payments):
        settling.mark_paid(checkout, payment)


@receiver(signals.spend_payments)
def buy_plans(actor: Actor, payments: Sequence[Payment], **_signal: Any) -> list[int]:
    return [
        payment.id
        for payment, checkout in settling.with_checkouts(actor.tenant, payments)
        if settling.buy_plan(actor.tenant, checkout, payment)
    ]


@receiver(signals.returning_by_hand)
def refuse_return_by_hand(actor: Actor, payment: Payment, **_signal: Any) -> None:
    """The provider's own event would return the money a second time.

    That holds while the provider is switched off too, since its events are kept for later.
    """
    for provider in Provider.of(actor.tenant):
        prefix = backend_of(provider).reports_returns_of
        is_from_it = payment.source == Source.PROVIDER and (
            payment.method_key == match_key(provider.method)
        )
        if prefix and (is_from_it or payment.reference.startswith(prefix)):
            message = _(
                "Refund this payment in %(provider)s, which then reports it here. No money moved."
            )
            raise NotAllowedNow(
                message % {"provider": provider.get_kind_display()}, "returned_by_provider"
            )


@receiver(series_opened)
def prompt_nobody_again(tenant: Tenant, **_signal: Any) -> None:
    """A checkout that was unsent in a backup may have been sent after it."""
    unsent = Checkout.of(tenant).filter(status=CheckoutStatus.PENDING, sent_at=None)
    unsent.update(sent_at=F("created_at"))
