"""What messages would say now: the values of their placeholders, or None once they are untrue."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, QuerySet, Sum

from activations.models import Activation, Refund, Subscription
from activations.outlook import RenewalWait, renewal_outlook
from cards.models import Card, State
from core import clock
from core.sql import compiled, rows_where_in
from notices.models import REMINDERS, CodeToSend, Message, PlanNotice
from notices.queries import needing_reminder
from notices.texts import MASKED_CODE
from payments.models import Payment
from payments.queries import unassigned
from radius.models import Router
from radius.queries import silent_routers
from tenants.actors import Actor
from tenants.models import Manager, Tenant
from tenants.wording import day_text, expiry_text, money_text, size_text
from wallets.models import Line, Subscriber

MessageFacts = dict[str, str]


class FactReader:
    """Reads the records that a tenant's messages refer to, with one query for each table.

    Figures and dates are in the language that is active when they are asked for.
    """

    def __init__(self, tenant: Tenant, messages: Sequence[Message]) -> None:
        self.tenant, self._messages = tenant, messages

    def person(self, message: Message) -> Subscriber | Manager | None:
        if message.subscriber_id:
            return self._subscriber(message)
        return self._managers[message.manager_id] if message.manager_id else None

    def facts(self, template: str, message: Message) -> MessageFacts | None:
        """What `template` would say of this message's cause now."""
        return _READERS[template](self, message)

    def facts_at_the_time(self, message: Message) -> MessageFacts:
        """What a receipt or a voucher's message would have said just after its cause."""
        if message.card_id:
            return _card_facts(self._card(message))
        subscriber, facts = self._subscriber(message), {"code": MASKED_CODE}
        if message.plan_notice_id:
            facts = self._plan_notice_facts(self._plan_notices[message.plan_notice_id])
        balance: int | None = subscriber.wallet.balance
        if message.line_id:
            line = self._lines[message.line_id]
            facts, balance = self._line_facts(line), line.destination_balance
        if message.activation_id:
            sale = self._sales[message.activation_id]
            facts |= {
                "plan": sale.plan.name,
                "expiry": expiry_text(sale.expires_at, self.tenant.zone),
                "price": money_text(self.tenant.currency, sale.amount),
            }
            if sale.line and sale.line.source_id == subscriber.wallet.id:
                balance = sale.line.source_balance
        return _subscriber_facts(self.tenant, subscriber, balance or 0) | facts

    def code(self, message: Message) -> str:
        """In clear, a voucher's code or a sign-in code. It must never be stored or shown."""
        if message.card_id:
            return self._card(message).code
        return CodeToSend.of(self.tenant).get(message=message).code

    def is_renewal_due(self, message: Message) -> bool:
        """Whether the worker is about to renew this subscriber's plan from their wallet."""
        subscription = self._subscription(message)
        return (
            subscription is not None and renewal_outlook(subscription).wait == RenewalWait.NOTHING
        )

    def _reminder(self, message: Message) -> MessageFacts | None:
        occasion = (message.event, message.subscriber_id, message.about_time, message.about_number)
        subscription = self._needing_reminder.get(occasion)
        return subscription_facts(self.tenant, subscription) if subscription else None

    def _payment(self, message: Message) -> MessageFacts | None:
        line, subscriber = self._lines[message.line_id or 0], self._subscriber(message)
        if line.is_reversed_or_returned:
            return None
        held = subscriber.wallet.balance
        return _subscriber_facts(self.tenant, subscriber, held) | self._line_facts(line)

    def _renewal(self, message: Message) -> MessageFacts | None:
        subscription = self._subscription(message)
        if not (subscription and subscription.has_time_left(clock.now())):
            return None
        if message.activation_id in self._refunded_sale_ids:
            return None
        return subscription_facts(self.tenant, subscription.after_takeover())

    def _payment_and_renewal(self, message: Message) -> MessageFacts | None:
        payment, renewal = self._payment(message), self._renewal(message)
        return payment and renewal and payment | renewal

    def _voucher(self, message: Message) -> MessageFacts | None:
        card = self._card(message)
        return None if card.state == State.VOID else _card_facts(card)

    def _sign_in_code(self, message: Message) -> MessageFacts | None:
        if (
            message.id not in self._ids_with_code
            or (message.about_time or clock.now()) <= clock.now()
        ):
            return None
        return {"code": MASKED_CODE, "username": self._subscriber(message).username}

    def _plan_notice(self, message: Message) -> MessageFacts | None:
        notice = self._plan_notices[message.plan_notice_id or 0]
        subscriber, subscription = self._subscriber(message), self._subscription(message)
        if not (
            notice.is_still_true and subscription and subscription.renewal_plan_id == notice.plan_id
        ):
            return None
        held = subscriber.wallet.balance
        return _subscriber_facts(self.tenant, subscriber, held) | self._plan_notice_facts(notice)

    def _plan_notice_facts(self, notice: PlanNotice) -> MessageFacts:
        return {
            "plan": notice.plan.name,
            "price": money_text(self.tenant.currency, notice.price),
            "day": day_text(notice.starts_at.astimezone(self.tenant.zone).date()),
        }

    def _day(self, message: Message) -> MessageFacts:
        return {"day": day_text(message.created_at.astimezone(self.tenant.zone).date())}

    def _suspense(self, _message: Message) -> MessageFacts | None:
        count, total = self._in_suspense["count"], self._in_suspense["total"]
        if not count:
            return None
        return {"count": str(count), "amount": money_text(self.tenant.currency, total)}

    def _silence(self, message: Message) -> MessageFacts | None:
        router = self._silent_routers.get(message.about_number or 0)
        if not (router and message.about_time and router.last_heard_at == message.about_time):
            return None
        since = message.about_time.astimezone(self.tenant.zone)
        return {"router": router.name, "since": f"{day_text(since.date())}, {since:%H:%M}"}

    def _line_facts(self, line: Line) -> MessageFacts:
        amount = money_text(self.tenant.currency, line.amount)
        return {"amount": amount, "reference": line.reference}

    def _card(self, message: Message) -> Card:
        return self._cards[message.card_id or 0]

    def _subscriber(self, message: Message) -> Subscriber:
        return self._subscribers[message.subscriber_id or 0]

    def _subscription(self, message: Message) -> Subscription | None:
        return getattr(self._subscriber(message), "subscription", None)

    def _ids(self, column: str) -> set[int]:
        return {getattr(message, column) for message in self._messages} - {None}

    @cached_property
    def _subscribers(self) -> dict[int, Subscriber]:
        return {row.id: row for row in _with_subscriptions(self._ids("subscriber_id"))}

    @cached_property
    def _managers(self) -> dict[int, Manager]:
        found = rows_where_in(Manager, "id", self._ids("manager_id"), tenant_id=self.tenant.id)
        return {manager.id: manager for manager in found}

    @cached_property
    def _lines(self) -> dict[int, Any]:
        return {line.id: line for line in _lines_with_reversal_flag(self._ids("line_id"))}

    @cached_property
    def _sales(self) -> dict[int, Activation]:
        sales = Activation.of(self.tenant).select_related("plan", "line")
        return sales.in_bulk(self._ids("activation_id"))

    @cached_property
    def _refunded_sale_ids(self) -> set[int]:
        return {sale_id for (sale_id,) in _refunded(self._ids("activation_id"))}

    @cached_property
    def _cards(self) -> dict[int, Card]:
        return Card.of(self.tenant).select_related("batch__plan").in_bulk(self._ids("card_id"))

    @cached_property
    def _ids_with_code(self) -> set[int]:
        codes = CodeToSend.of(self.tenant).filter(message_id__in=self._ids("id"))
        return set(codes.values_list("message_id", flat=True))

    @cached_property
    def _plan_notices(self) -> dict[int, PlanNotice]:
        return (
            PlanNotice.of(self.tenant).select_related("plan").in_bulk(self._ids("plan_notice_id"))
        )

    @cached_property
    def _needing_reminder(self) -> dict[tuple[object, ...], Subscription]:
        """By the event, the subscriber and the occasion."""
        events = {message.event for message in self._messages if message.event in REMINDERS}
        ids = self._ids("subscriber_id")
        return {
            (event, row.subscriber_id, row.about_time, row.about_number): row
            for event in events
            for row in needing_reminder(self.tenant, event).filter(subscriber_id__in=ids)
        }

    @cached_property
    def _in_suspense(self) -> dict[str, Any]:
        waiting = unassigned(Actor.system(self.tenant))
        return waiting.aggregate(count=Count("id"), total=Sum(F("amount") - F("returned")))

    @cached_property
    def _silent_routers(self) -> dict[int, Router]:
        return silent_routers(self.tenant).in_bulk()


_READERS: dict[str, Callable[[FactReader, Message], MessageFacts | None]] = {
    **dict.fromkeys(REMINDERS, FactReader._reminder),
    "payment_received": FactReader._payment,
    "renewed": FactReader._renewal,
    "paid_and_renewed": FactReader._payment_and_renewal,
    "voucher": FactReader._voucher,
    "sign_in_code": FactReader._sign_in_code,
    "price_rise": FactReader._plan_notice,
    "plan_retired": FactReader._plan_notice,
    "findings": FactReader._day,
    "suspense": FactReader._suspense,
    "backup_failed": FactReader._day,
    "router_silent": FactReader._silence,
}


def subscription_facts(tenant: Tenant, subscription: Subscription) -> MessageFacts:
    """Makes no query, if the subscriber, their wallet and the plans came with the row."""
    subscriber, plan, expires_at = (
        subscription.subscriber,
        subscription.plan,
        subscription.expires_at,
    )
    assert plan and expires_at
    facts = _subscriber_facts(tenant, subscriber, subscriber.wallet.balance) | {
        "plan": plan.name,
        "expiry": expiry_text(expires_at, tenant.zone),
        "price": money_text(tenant.currency, (subscription.renewal_plan or plan).price),
    }
    if subscription.quota_bytes is not None:
        facts["quota"] = size_text(subscription.quota_bytes)
        facts["left"] = size_text(subscription.bytes_left or 0)
    return facts


def _subscriber_facts(tenant: Tenant, subscriber: Subscriber, balance: int) -> MessageFacts:
    return {
        "name": subscriber.full_name or subscriber.username,
        "username": subscriber.username,
        "balance": money_text(tenant.currency, balance),
    }


def _card_facts(card: Card) -> MessageFacts:
    return {"plan": str(card.batch.plan), "code": MASKED_CODE}


@compiled
def _with_subscriptions(subscriber_ids: Collection[int]) -> QuerySet[Subscriber]:
    """With the columns that a message is addressed and rendered from."""
    plans = ("subscription__plan", "subscription__renewal_plan")
    of_subscription = (
        *("subscriber", "activation", "expires_at", "quota_bytes", "used_bytes"),
        *("auto_renew", "takeover_at"),
    )
    subscribers = Subscriber.unscoped.filter(id__in=subscriber_ids)
    return subscribers.select_related("wallet", *plans).only(
        *("username", "full_name", "phone", "email", "language", "enabled"),
        *("wallet__subscriber", "wallet__balance"),
        *(f"subscription__{column}" for column in of_subscription),
        *(f"{plan}__{column}" for plan in plans for column in ("name", "price", "retired")),
    )


@compiled
def _lines_with_reversal_flag(line_ids: Collection[int]) -> QuerySet[Line]:
    """Adds `is_reversed_or_returned`, which a return of any part of its payment also sets."""
    undoing = Line.unscoped.filter(reverses=OuterRef("id"))
    returned = Payment.unscoped.filter(line=OuterRef("id"), returned__gt=0)
    lines = Line.unscoped.filter(id__in=line_ids).only("amount", "reference", "destination_balance")
    return lines.annotate(is_reversed_or_returned=Exists(undoing) | Exists(returned))


@compiled
def _refunded(activation_ids: Collection[int]) -> QuerySet[Any, tuple[int]]:
    return Refund.unscoped.filter(activation_id__in=activation_ids).values_list("activation_id")
