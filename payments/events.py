"""The webhook events of this app."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from core.once import Outcome
from core.sql import compiled
from payments.models import EntryKind, MethodChange, Payment, PaymentEntry, PaymentMove, Status
from payments.results import entry_result, method_change_result, move_result, payment_result
from tenants.models import Tenant
from wallets.models import Subscriber
from webhooks.outbox import OutboxEvent, announce_all, event_type

PAYMENT_CREDITED = event_type("payment.credited")
PAYMENT_MATCHED = event_type("payment.matched")
PAYMENT_UNASSIGNED = event_type("payment.unassigned")
PAYMENT_RETURNED = event_type("payment.returned")
PAYMENT_RETURN_UNDONE = event_type("payment.return_undone")
PAYMENT_VOIDED = event_type("payment.voided")
PAYMENT_MOVED = event_type("payment.moved")
PAYMENT_METHOD_CHANGED = event_type("payment.method_changed")

_EVENT_OF_STATUS: dict[str, str] = {
    Status.CREDITED: PAYMENT_CREDITED,
    Status.MATCHED: PAYMENT_MATCHED,
    Status.UNASSIGNED: PAYMENT_UNASSIGNED,
}
_EVENT_OF_ENTRY: dict[str, str] = {
    EntryKind.ASSIGNED: PAYMENT_CREDITED,
    EntryKind.LINKED: PAYMENT_MATCHED,
    EntryKind.RELEASED: PAYMENT_UNASSIGNED,
    EntryKind.RETURNED: PAYMENT_RETURNED,
    EntryKind.RETURN_UNDONE: PAYMENT_RETURN_UNDONE,
    EntryKind.VOIDED: PAYMENT_VOIDED,
}


def announce_recorded(tenant: Tenant, payments: Sequence[Payment]) -> None:
    """In a transaction: announce new payments, each by the status that it got."""

    def events() -> Iterator[OutboxEvent]:  # run only for a tenant who listens
        resellers = _resellers(payments)
        for payment in payments:
            data = {
                **payment_result(Outcome(payment, replay=False)),
                "journal_id": payment.line_id or payment.received_line_id,
                "amount": tenant.currency.text(payment.amount),
                **_facts(tenant, payment, payment.request_id),
            }
            concerns = [payment.manager_id, resellers.get(payment.subscriber_id)]
            yield OutboxEvent(_EVENT_OF_STATUS[payment.status], data, concerns)

    announce_all(tenant, events())


def announce_entry(tenant: Tenant, entry: PaymentEntry) -> None:
    """In a transaction: announce what was just done with a payment."""
    payment = entry.payment
    data = {
        **entry_result(tenant.currency, Outcome(entry, replay=False)),
        **_facts(tenant, payment, entry.request_id),
    }
    concerns = [payment.manager_id, _resellers([payment]).get(payment.subscriber_id)]
    announce_all(tenant, [OutboxEvent(_EVENT_OF_ENTRY[entry.kind], data, concerns)])


def announce_move(tenant: Tenant, move: PaymentMove) -> None:
    """In a transaction. It names both subscribers, so neither's reseller hears of it."""
    answer = move_result(tenant.currency, Outcome(move, replay=False))
    data = {**answer, "request_id": move.request_id, "currency": tenant.currency.code}
    announce_all(tenant, [OutboxEvent(PAYMENT_MOVED, data, [])])


def announce_method_change(tenant: Tenant, change: MethodChange, payment_ids: list[int]) -> None:
    """In a transaction: one event for all the payments."""
    answer = method_change_result(Outcome(change, replay=False))
    data = {**answer, "request_id": change.request_id, "payment_ids": payment_ids}
    announce_all(tenant, [OutboxEvent(PAYMENT_METHOD_CHANGED, data, [])])


def _facts(tenant: Tenant, payment: Payment, request_id: str) -> dict[str, object]:
    return {
        "request_id": request_id.partition(":")[0],  # a leg's key begins with its caller's
        "currency": tenant.currency.code,
        "method": payment.method,
        "reference": payment.reference,
        "account": payment.account,
        "paid_at": payment.paid_at,
    }


def _resellers(payments: Sequence[Payment]) -> dict[int | None, int | None]:
    ids = {payment.subscriber_id for payment in payments if payment.subscriber_id}
    return dict(_with_resellers(ids))


@compiled
def _with_resellers(subscriber_ids: Collection[int]) -> QuerySet[Any, Any]:
    return Subscriber.unscoped.filter(id__in=subscriber_ids).values_list("id", "manager_id")
