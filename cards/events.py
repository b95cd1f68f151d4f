"""The webhook events of this app."""

from webhooks.outbox import event_type

CARD_REDEEMED = event_type("card.redeemed")
CARD_BATCH_READY = event_type("card_batch.ready")
CARDS_VOIDED = event_type("cards.voided")
CARDS_SOLD = event_type("cards.sold")
CARDS_WRITTEN_OFF = event_type("cards.written_off")
