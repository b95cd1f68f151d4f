"""The worker's part of a checkout: hand it to the provider, and later give up on it."""

from datetime import timedelta

from django.utils.translation import gettext as _

from core import clock
from core.jobs import holding_claim
from payments.providers import settling
from payments.providers.backends import backend_of
from payments.providers.backends.base import OutcomeUnknown, ProviderError
from payments.providers.models import Checkout, CheckoutStatus

LEASE = timedelta(seconds=90)  # longer than a token, a call, and both again
RETRY_AFTER = timedelta(seconds=5)
# After this the payer has stopped waiting.
SEND_WITHIN = timedelta(minutes=2)


def send_or_expire(checkout: Checkout) -> None:
    """Take a claimed checkout one step on."""
    backend, now = backend_of(checkout.provider), clock.now()
    gives_up_at = checkout.created_at + backend.checkout_lifetime
    # A prompt has no idempotency key, so one that may have gone out is never sent again.
    is_sent = bool(checkout.sent_at if backend.prompts_phone else checkout.external_id)
    if checkout.status != CheckoutStatus.PENDING:
        with holding_claim(checkout, due_at=None):
            return
    if now >= gives_up_at:
        settling.fail(checkout, _("The payment did not come in time."))
    elif is_sent or not checkout.prompts:
        with holding_claim(checkout, due_at=gives_up_at):
            return
    elif now >= checkout.created_at + SEND_WITHIN:
        settling.fail(checkout, checkout.problem or _("It could not be sent in time."))
    else:
        _send(checkout)


def _send(checkout: Checkout) -> None:
    row = Checkout.unscoped.filter(id=checkout.id)
    with holding_claim(checkout, due_at=checkout.due_at):
        row.update(sent_at=clock.now())
    callback_url = checkout.provider.callback_url(checkout.origin)
    try:
        started = backend_of(checkout.provider).start_checkout(checkout, callback_url)
    except OutcomeUnknown as error:
        with holding_claim(checkout, due_at=clock.now() + RETRY_AFTER):
            row.filter(status=CheckoutStatus.PENDING).update(problem=str(error))
    except ProviderError as error:
        settling.fail(checkout, str(error))
    else:
        with holding_claim(checkout, due_at=clock.now() + RETRY_AFTER):
            row.update(external_id=started.id, url=started.url)
            row.filter(status=CheckoutStatus.PENDING).update(problem="")
