"""Makes the cards of pending batches, a part at a time, so that a large batch holds up nobody."""

from datetime import timedelta

from cards.codes import new_code
from cards.models import Batch, BatchStatus, Card
from core import clock
from core.jobs import claim, duty, standing
from webhooks.models import EventType
from webhooks.outbox import Event, announce

CARDS_AT_ONCE = 1000
LEASE = timedelta(seconds=10)


@duty(idle_seconds=0.25)
def make_cards() -> bool:
    batch = claim(Batch.unscoped.all(), LEASE)
    if batch is None:
        return False
    positions = range(batch.made + 1, min(batch.made + CARDS_AT_ONCE, batch.count) + 1)
    cards = [
        Card(tenant_id=batch.tenant_id, batch_id=batch.id, position=position, code=new_code())
        for position in positions
    ]
    batch.made = positions[-1]
    is_whole = batch.made == batch.count
    with standing(batch, due_at=None if is_whole else clock.now()):
        Card.unscoped.bulk_create(cards)
        batch.status = BatchStatus.READY if is_whole else BatchStatus.PENDING
        batch.save(update_fields=["made", "status"])
        if is_whole:
            data = {"batch_id": batch.id, "count": batch.count, "request_id": batch.request_id}
            announce(batch.tenant, Event(EventType.CARD_BATCH_READY, data, [batch.actor_id]))
    return True
