"""Steps that queue messages about subscribers' payments, renewals and voucher codes.

They run under the wallets' locks, so they store only the cause, in a few queries for any number of
messages. The text is rendered when the message is sent or shown.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta

from django.db.models import Q, QuerySet

from activations.models import Activation, PayWith, Subscription
from cards.models import Card
from core import clock
from core.rows import insert_new, update_rows
from core.sql import compiled
from notices import restores
from notices.models import RECEIPTS, Message, MessageEvent, MessageStatus
from notices.outbox import Outbox
from wallets.models import Account, Line, Subscriber

# A statement brings in payments of weeks ago, and their payers need not hear of them now,
# unless they are offline.
MAX_PAYMENT_AGE, MAX_PAYMENT_AGE_IF_OFFLINE = timedelta(days=1), timedelta(days=31)

_ADDRESSES = ("subscriber__phone", "subscriber__email")


def queue_deposit_receipts(outbox: Outbox, line_ids: Collection[int]) -> None:
    insert_new(
        [
            outbox.draft("payment_received", f"line:{line.id}", line.subscriber, line_id=line.id)
            for line in _worth_telling(_deposits(line_ids))
            if not restores.deposit_maybe_notified(outbox.tenant, line)
            if line.subscriber and outbox.can_reach(line.subscriber)
        ]
    )


def _worth_telling(deposits: Sequence[Line]) -> list[Line]:
    """The recent ones. For someone whose plan has ended, also their last, unless it is too old."""
    ages = {line.id: line.created_at - (line.paid_at or line.created_at) for line in deposits}
    last = {
        line.subscriber_id: line.id
        for line in deposits
        if ages[line.id] <= MAX_PAYMENT_AGE_IF_OFFLINE
    }
    late = [whose for whose, line_id in last.items() if whose and ages[line_id] > MAX_PAYMENT_AGE]
    told_late = {last[whose] for whose in _waiting_for_a_period(late)} if late else set()
    return [line for line in deposits if ages[line.id] <= MAX_PAYMENT_AGE or line.id in told_late]


def _waiting_for_a_period(subscriber_ids: Collection[int]) -> list[int]:
    """Those whose plan has ended, or who have a renewal plan and have not begun it."""
    now = clock.now()
    theirs = Subscription.unscoped.filter(
        Q(plan__isnull=False) | Q(renewal_plan__isnull=False), subscriber_id__in=subscriber_ids
    )
    offline = theirs.exclude(Subscription.running_at(now)).exclude(paused_until__gt=now)
    return list(offline.values_list("subscriber_id", flat=True))


def queue_renewal_receipts(outbox: Outbox, activation_ids: Collection[int]) -> None:
    """A plan joins the waiting receipt of the payment that bought it, or has its own message."""
    sales = [sale for sale in _sales(activation_ids) if outbox.can_reach(sale.subscriber)]
    maybe_notified = restores.sales_maybe_notified(outbox.tenant, sales)
    sales = [sale for sale in sales if sale.id not in maybe_notified]
    joined = _join_to_receipts([s for s in sales if s.pay_with == PayWith.WALLET and s.amount])
    insert_new(
        [
            outbox.draft("renewed", f"activation:{sale.id}", sale.subscriber, activation_id=sale.id)
            for sale in sales
            if sale.previous_id and sale.id not in joined  # a first plan renews nothing
        ]
    )


def queue_voucher_code(outbox: Outbox, card: Card, subscriber_id: int) -> None:
    if restores.voucher_maybe_notified(outbox.tenant, subscriber_id):
        return
    for buyer in Subscriber.of(outbox.tenant).filter(outbox.reachable_filter(), id=subscriber_id):
        insert_new([outbox.draft("voucher", f"card:{card.id}", buyer, card_id=card.id)])


def _join_to_receipts(sales: Sequence[Activation]) -> set[int]:
    """Add sales from the wallet to their payments' receipts. Returns the ids of those added."""
    waiting = defaultdict(list)
    for message in _lock_waiting_receipts({sale.subscriber_id for sale in sales}):
        waiting[message.subscriber_id].append(message)
    now, joined = clock.now(), {}
    for sale in sales:
        if receipt := _receipt_that_paid(sale, waiting[sale.subscriber_id]):
            receipt.event, receipt.template = MessageEvent.RENEWED, "paid_and_renewed"
            receipt.activation_id, receipt.due_at = sale.id, now
            joined[sale.id] = receipt
    update_rows(list(joined.values()), "event", "template", "activation_id", "due_at")
    return set(joined)


def _receipt_that_paid(sale: Activation, receipts: Sequence[Message]) -> Message | None:
    """Of the payments before a sale: the last that made its price affordable, or else the last."""

    def rank(receipt: Message) -> tuple[bool, int]:
        assert receipt.line
        after = receipt.line.destination_balance or 0
        return after - receipt.line.amount < sale.amount <= after, receipt.line.id

    earlier = [r for r in receipts if (r.line_id or 0) < (sale.line_id or 0)]
    return max((r for r in earlier if r.activation_id is None), key=rank, default=None)


@compiled
def _deposits(line_ids: Collection[int]) -> QuerySet[Line]:
    lines = Line.unscoped.filter(
        id__in=line_ids,
        destination_account=Account.USER,
        subscriber__walk_in=False,  # they get their code instead
    )
    lines = lines.exclude(source_account=Account.GOODWILL).select_related("subscriber")
    return lines.only("created_at", "paid_at", *_ADDRESSES).order_by("id")


@compiled
def _sales(activation_ids: Collection[int]) -> QuerySet[Activation]:
    sales = Activation.unscoped.filter(id__in=activation_ids, subscriber__walk_in=False)
    sales = sales.exclude(pay_with=PayWith.IMPORT).select_related("subscriber")
    return sales.only("pay_with", "amount", "line", "previous", *_ADDRESSES).order_by("id")


@compiled
def _lock_waiting_receipts(subscriber_ids: Collection[int]) -> QuerySet[Message]:
    """The courier skips locked messages, and those that it is already sending are not pending."""
    waiting = Message.unscoped.filter(
        subscriber_id__in=subscriber_ids,
        event__in=RECEIPTS,
        status=MessageStatus.PENDING,
    )
    columns = ("subscriber", "activation", "line__amount", "line__destination_balance")
    return waiting.select_related("line").only(*columns).select_for_update(no_key=True, of=["self"])
