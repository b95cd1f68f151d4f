"""The webhook events of this app."""

from webhooks.outbox import event_type

CHECKOUT_PAID = event_type("checkout.paid")
CHECKOUT_FAILED = event_type("checkout.failed")
