"""The webhook events of this app."""

from webhooks.outbox import event_type

ACTIVATION_CREATED = event_type("activation.created")
ACTIVATION_REFUNDED = event_type("activation.refunded")
EXTENSION_CREATED = event_type("extension.created")
OUTAGE_COMPLETED = event_type("outage.completed")
