"""The webhook events of this app."""

from collections.abc import Iterable

from tenants.models import Tenant
from wallets.models import Line, Subscriber
from webhooks.outbox import OutboxEvent, announce_all, event_type

BALANCE_IMPORTED = event_type("balance.imported")


def announce_opening_balances(tenant: Tenant, opened: Iterable[tuple[Line, Subscriber]]) -> None:
    """In a transaction: announce the opening lines, so that every journal line has an event."""

    def event(line: Line, subscriber: Subscriber) -> OutboxEvent:
        amount = tenant.currency.text(line.amount)
        data = {
            "journal_id": line.id,
            "user_id": subscriber.id,
            "amount": amount,
            "currency": tenant.currency.code,
            "new_balance": amount,
        }
        return OutboxEvent(BALANCE_IMPORTED, data, [subscriber.manager_id])

    announce_all(tenant, (event(*pair) for pair in opened))
