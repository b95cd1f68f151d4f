"""The webhook events of this app."""

from webhooks.outbox import event_type

CHARGE_CREATED = event_type("charge.created")
CHARGE_REFUNDED = event_type("charge.refunded")
