"""Queues reminders. They are worked out from the subscriptions, so no crash can lose one."""

from datetime import datetime
from itertools import groupby
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import translation

from activations.models import Subscription
from core import clock
from core.db import write_transaction
from notices.facts import subscription_facts
from notices.models import Message, MessageEvent, MessageStatus
from notices.outbox import Outbox, store_messages
from notices.queries import needing_reminder
from tenants.languages import language_of
from tenants.models import Tenant

ROWS_AT_ONCE = 500  # in each transaction, so that other writers get their turn


def queue_reminders(outbox: Outbox, event: MessageEvent) -> int:
    """Queue this reminder for all who are due it and have not had it. Returns how many."""
    due = _not_yet_reminded(outbox.tenant, event).filter(outbox.reachable_filter("subscriber__"))
    if event == MessageEvent.EXPIRED:
        due = due.filter(expires_at__gte=outbox.channels_enabled_at)
    ids = list(due.order_by("id").values_list("id", flat=True))
    for start in range(0, len(ids), ROWS_AT_ONCE):
        rows = needing_reminder(outbox.tenant, event)
        messages = _draft_and_render(
            outbox, event, list(rows.filter(id__in=ids[start : start + ROWS_AT_ONCE]))
        )
        with write_transaction():
            store_messages(messages)
    return len(ids)


def skip_reminders(tenant: Tenant, event: MessageEvent) -> None:
    """In a transaction: count this reminder as given to all who are due it now."""
    now = clock.now()
    occasions = _not_yet_reminded(tenant, event).values(
        "subscriber_id", "about_time", "about_number"
    )
    common = {"event": event, "template": event, "status": MessageStatus.SKIPPED, "ended_at": now}
    store_messages(
        [Message(tenant=tenant, cause=_cause(event, **row), **row, **common) for row in occasions]
    )


def _not_yet_reminded(tenant: Tenant, event: MessageEvent) -> QuerySet[Any]:
    given = Message.unscoped.exclude(status=MessageStatus.DROPPED).filter(
        subscriber_id=OuterRef("subscriber_id"),
        event=event,
        about_time=OuterRef("about_time"),
        about_number=OuterRef("about_number"),
    )
    return needing_reminder(tenant, event).filter(~Exists(given))


def _draft_and_render(outbox: Outbox, event: MessageEvent, rows: list[Any]) -> list[Message]:
    def language(row: Subscription) -> str:
        return language_of(outbox.tenant, row.subscriber)

    messages = []
    for code, rows_in_language in groupby(sorted(rows, key=language), language):
        with translation.override(code):
            for row in rows_in_language:
                about = {"about_time": row.about_time, "about_number": row.about_number}
                cause = _cause(event, row.subscriber_id, **about)
                messages.append(message := outbox.draft(event, cause, row.subscriber, **about))
                message.text = outbox.fill_template(event, subscription_facts(outbox.tenant, row))
    return messages


def _cause(event: MessageEvent, subscriber_id: int, about_time: datetime, about_number: int) -> str:
    return f"{event}:{subscriber_id}:{about_time.timestamp():.6f}:{about_number}"
