"""Addresses and words a tenant's messages, and queues them in their cause's own transaction."""

from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from django.db.models import Q, QuerySet
from django.utils import translation
from django.utils.translation import gettext_noop

from core import clock
from core.rows import new_row
from core.sql import compiled
from notices.facts import FactReader, Facts
from notices.mail import MailServer
from notices.models import REMINDERS, ChannelKind, Message, MessageChannel, Status, Wording
from notices.queries import channels_in_use, outside_quiet_hours
from notices.texts import TEMPLATES, fill
from tenants.languages import language_of
from tenants.models import Manager, Tenant
from tenants.phones import country_of, normalise_phone
from wallets.models import Subscriber

Person = Subscriber | Manager

_ADDRESS_COLUMNS: dict[str, str] = {ChannelKind.SMS: "phone", ChannelKind.EMAIL: "email"}
# If only a part of a message is still true, that part is sent.
_PARTS = {"paid_and_renewed": ("payment_received", "renewed")}


class Outbox:
    """One tenant's channels and wordings, read once for any number of messages."""

    def __init__(self, tenant: Tenant) -> None:
        self.tenant = tenant

    @cached_property
    def channels(self) -> dict[str, MessageChannel]:
        return channels_in_use(self.tenant)

    @cached_property
    def open_since(self) -> datetime:
        """What happened before this is the past, of which nothing is said."""
        enabled = MessageChannel.of(self.tenant).filter(enabled=True)
        return min(enabled.values_list("enabled_at", flat=True), default=clock.now())

    @cached_property
    def _wordings(self) -> dict[tuple[str, str], str]:
        return {(row.template, row.language): row.text for row in _wordings_of(self.tenant)}

    def reachable(self, prefix: str = "") -> Q:
        """The people who have a phone or an email address that a channel could use."""
        known = [~Q(**{f"{prefix}{_ADDRESS_COLUMNS[kind]}": ""}) for kind in self.channels]
        return Q(*known, _connector=Q.OR) if known else Q(pk__in=[])

    def can_reach(self, person: Person) -> bool:
        """`reachable`, for one person."""
        return any(getattr(person, _ADDRESS_COLUMNS[kind]) for kind in self.channels)

    def draft(self, template: str, cause: str, person: Person | None, **about: object) -> Message:
        """An addressed message, not yet worded or saved. With no person, it is for the ISP."""
        now, event = clock.now(), TEMPLATES[template].event
        channel, recipient = self.address_of(person)
        message = new_row(
            Message,
            tenant_id=self.tenant.id,
            event=event,
            template=template,
            cause=cause,
            subscriber_id=person.id if isinstance(person, Subscriber) else None,
            manager_id=person.id if isinstance(person, Manager) else None,
            channel_id=channel.id if channel else None,
            recipient=recipient,
            created_at=now,
            due_at=outside_quiet_hours(self.tenant, now) if event in REMINDERS else now,
            **about,
        )
        if channel is None:
            message.status, message.due_at, message.ended_at = Status.FAILED, None, now
            message.last_error = gettext_noop(
                "The phone number could not be read. Check it, and the country in Business details."
            )
        return message

    def address_of(self, person: Person | None) -> tuple[MessageChannel | None, str]:
        """By SMS if that is possible, and otherwise by email. Never by both."""
        sms, email = self.channels.get(ChannelKind.SMS), self.channels.get(ChannelKind.EMAIL)
        if person is None:
            return email, MailServer.at(email.url).mailbox if email else ""
        phone = normalise_phone(person.phone, country_of(self.tenant)) if sms else ""
        if phone.startswith("+"):
            return sms, phone
        return (email, person.email) if email and person.email else (None, "")

    def word(self, message: Message, reader: FactReader) -> Facts | None:
        """Set the message's text as things stand, in the active language.

        Returns the facts that it gives, or None if it is no longer true.
        """
        for template in (message.template, *_PARTS.get(message.template, ())):
            if (facts := reader.facts(template, message)) is not None:
                message.template, message.text = template, self.text(template, facts)
                return facts
        return None

    def wording(self, template: str) -> str:
        """The owner's text in the active language, or else the standard one."""
        own = self._wordings.get((template, translation.get_language() or ""))
        return own or str(TEMPLATES[template].default)

    def text(self, template: str, facts: Facts) -> str:
        return fill(self.wording(template), {"isp": self.tenant.name, **facts})

    def queue(self, messages: Sequence[Message]) -> None:
        """Word and store those that are true."""
        reader, true = FactReader(self.tenant, messages), []
        for message in messages:
            with translation.override(language_of(self.tenant, reader.person(message))):
                if self.word(message, reader) is not None:
                    true.append(message)
        store(true)


@compiled
def _wordings_of(tenant: Tenant) -> QuerySet[Wording]:
    return Wording.of(tenant)


def store(messages: list[Message]) -> None:
    """A message whose cause already has one is left out."""
    Message.unscoped.bulk_create(messages, ignore_conflicts=True, batch_size=1000)
