"""Sends messages at most once: one that may have arrived is never sent again."""

import asyncio
import logging
from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import Error as DatabaseError
from django.db.models import QuerySet
from django.utils import translation
from django.utils.translation import gettext_noop

from core import clock
from core.db import write_transaction
from core.jobs import holding_claim
from core.rows import update_rows
from core.sql import compiled
from notices.facts import FactReader
from notices.gateways import send_sms
from notices.mail import MailServer
from notices.models import REMINDERS, ChannelKind, Event, Message, MessageChannel, Status
from notices.outbox import Outbox
from notices.queries import outside_quiet_hours
from notices.texts import TEMPLATES
from tenants.languages import language_of
from tenants.models import Manager
from tenants.roles import Role
from webhooks.courier import Attempt, Courier, with_work_due
from webhooks.outbound import DEADLINE_SECONDS, in_own_thread

logger = logging.getLogger(__name__)

# The wait after each failure that is known to have sent nothing. Together they come to a day.
WAITS = (
    *(timedelta(seconds=seconds) for seconds in (3, 10, 30)),
    *(timedelta(minutes=minutes) for minutes in (2, 5, 10, 30)),
    *(timedelta(hours=hours) for hours in (1, 2, 4, 8, 8)),
)
TOO_LATE = timedelta(days=2)
# A receipt waits for a renewal that is due, so that the two are one message. It goes alone after
# this many looks, since a renewal can be refused.
RENEWAL_LOOKS = 40
RENEWAL_LOOK_EVERY = timedelta(seconds=2)

# These are stored in English, and translated when they are shown.
WORKER_STOPPED = gettext_noop("The worker stopped while it was sending this.")
WAITED_TOO_LONG = gettext_noop("It waited two days to be sent.")
UNREACHABLE = gettext_noop("It can no longer reach the person.")
NO_LONGER_TRUE = gettext_noop("It was no longer true.")
NOT_WORDED = gettext_noop("It could not be worded. The worker's log says why.")

_SET_BY_ENDING = ("status", "last_error", "due_at", "ended_at")
_SET_BY_REVIEW = (*_SET_BY_ENDING, "event", "template", "text", "channel_id", "recipient")


@dataclass(frozen=True, slots=True)
class Envelope:
    """What leaves. Unlike the stored text, this holds a voucher's code in clear."""

    isp: str
    to: str
    subject: str  # for an email
    text: str


async def send(channel: MessageChannel, envelope: Envelope) -> Attempt:
    hosts = settings.WEBHOOK_ALLOWED_HOSTS
    try:
        # A little longer than a call's own deadline, which knows whether anything had left.
        async with asyncio.timeout(DEADLINE_SECONDS + 1):
            if channel.kind == ChannelKind.SMS:
                return await send_sms(channel.url, envelope.to, envelope.text, hosts)
            server = MailServer.at(channel.url)
            return await in_own_thread(lambda: server.send(**asdict(envelope), allowed_hosts=hosts))
    except TimeoutError:
        return Attempt(f"No answer within {DEADLINE_SECONDS:g} seconds.", maybe_arrived=True)


class MessageCourier(Courier[MessageChannel, Message]):
    def __init__(self) -> None:
        super().__init__()
        self._envelopes: dict[int, Envelope] = {}

    def waiting(self) -> list[MessageChannel]:
        return _channels_with_work(clock.now())

    def jobs_of(self, destination: MessageChannel) -> QuerySet[Message]:
        return Message.unscoped.filter(channel_id=destination.id)

    def store_leased(self, destination: MessageChannel, jobs: list[Message]) -> list[Message]:
        """Word each message and mark it as leaving, unless it must wait or is not to go.

        The mark is committed before the attempt, so a worker that dies leaves it to be found.
        """
        outbox, reader = Outbox(destination.tenant), FactReader(destination.tenant, jobs)
        envelopes = {}
        for message in jobs:
            try:
                if envelope := _review(outbox, reader, destination, message):
                    envelopes[message.id] = envelope
            except DatabaseError:
                raise
            except Exception:  # it would be first in the queue again, and hold up all the others
                logger.exception("Message %d could not be worded", message.id)
                _end(message, Status.FAILED, NOT_WORDED)
        update_rows(jobs, "claims", *_SET_BY_REVIEW)
        self._envelopes |= envelopes
        return [message for message in jobs if message.id in envelopes]

    async def attempt(self, destination: MessageChannel, job: Message) -> Attempt:
        return await send(destination, self._envelopes.pop(job.id))

    def record_successes(self, sent: Collection[tuple[MessageChannel, Message]]) -> None:
        """What has arrived is sent, even if its lease ran out and it was taken for unknown."""
        arrived = [message for _channel, message in sent]
        for message in arrived:
            _end(message, Status.SENT, "")
        with write_transaction():
            update_rows(arrived, *_SET_BY_ENDING)
            if recovered := {channel.id for channel, _message in sent if channel.failing_since}:
                MessageChannel.unscoped.filter(id__in=recovered).update(failing_since=None)

    def record_failure(self, destination: MessageChannel, job: Message, attempt: Attempt) -> None:
        due_at = None if attempt.maybe_arrived else attempt.next_at(job.failures, WAITS)
        job.status, job.last_error, job.failures = Status.PENDING, attempt.error, job.failures + 1
        if due_at is None:
            _end(job, Status.UNKNOWN if attempt.maybe_arrived else Status.FAILED, attempt.error)
        with holding_claim(job, due_at=due_at):
            update_rows([job], "failures", *_SET_BY_ENDING)
            if not attempt.final:  # one bad address says nothing of the channel
                well = MessageChannel.unscoped.filter(id=destination.id, failing_since=None)
                well.update(failing_since=clock.now())


@compiled
def _channels_with_work(now: datetime) -> QuerySet[MessageChannel]:
    channels = MessageChannel.unscoped.select_related("tenant")
    return with_work_due(channels, Message.unscoped.all(), "channel", now)


def _review(
    outbox: Outbox, reader: FactReader, channel: MessageChannel, message: Message
) -> Envelope | None:
    """Set what becomes of a message that has come due. If it leaves now, return what leaves."""
    if message.status == Status.SENDING:
        _end(message, Status.UNKNOWN, WORKER_STOPPED)
        return None
    now, person = clock.now(), reader.person(message)
    # The person's phone or the tenant's channels may have changed while it waited.
    right_channel, recipient = outbox.address_of(person)
    is_no_owner = isinstance(person, Manager) and not (person.enabled and person.role == Role.OWNER)
    if now - message.created_at > TOO_LATE:
        _end(message, Status.FAILED, message.last_error or WAITED_TOO_LONG)
    elif right_channel is None or is_no_owner:
        _end(message, Status.DROPPED, UNREACHABLE)
    elif (envelope := _envelope(outbox, reader, message, recipient)) is None:
        _end(message, Status.DROPPED, NO_LONGER_TRUE)
    elif (due_at := _put_off_until(outbox, reader, message)) or right_channel != channel:
        message.due_at, message.channel_id = due_at or now, right_channel.id
    else:
        message.status, message.recipient = Status.SENDING, recipient
        return envelope
    return None


def _put_off_until(outbox: Outbox, reader: FactReader, message: Message) -> datetime | None:
    """The later time for which a message must wait, if there is one."""
    now = clock.now()
    if message.event in REMINDERS:
        morning = outside_quiet_hours(outbox.tenant, now)
        return morning if morning > now else None
    may_wait = message.event == Event.PAYMENT_RECEIVED and message.claims <= RENEWAL_LOOKS
    return now + RENEWAL_LOOK_EVERY if may_wait and reader.is_renewal_due(message) else None


def _envelope(outbox: Outbox, reader: FactReader, message: Message, to: str) -> Envelope | None:
    """Word a message in its person's language. Returns None if it is no longer true."""
    with translation.override(language_of(outbox.tenant, reader.person(message))):
        if (facts := outbox.word(message, reader)) is None:
            return None
        message.event = event = TEMPLATES[message.template].event
        isp, text = outbox.tenant.name, message.text
        if message.card_id:
            text = outbox.text(message.template, facts | {"code": reader.card(message).code})
        return Envelope(isp, to, f"{isp}: {event.label}", text)


def _end(message: Message, status: Status, why: str) -> None:
    message.status, message.last_error = status, why
    message.due_at, message.ended_at = None, clock.now()
