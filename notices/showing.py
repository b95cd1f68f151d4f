"""Gives messages that have not left a text to be shown with. Nothing here is stored."""

from collections.abc import Iterable

from django.utils import translation
from django.utils.translation import gettext_noop

from notices.facts import FactReader
from notices.models import Message, Status
from notices.outbox import Outbox
from tenants.languages import language_of
from tenants.models import Tenant

WILL_BE_DROPPED = gettext_noop("It is no longer true, so it will not be sent.")


def with_texts(tenant: Tenant, messages: Iterable[Message]) -> list[Message]:
    """A waiting message says what it would if it left now.

    A receipt that never left, or that has become untrue, says what was so just after its cause.
    """
    shown = list(messages)
    unsent = [message for message in shown if message.status == Status.PENDING or not message.text]
    if not unsent:
        return shown
    outbox = Outbox(Tenant.objects.get(id=tenant.id))
    reader = FactReader(outbox.tenant, unsent)
    for message in unsent:
        with translation.override(language_of(outbox.tenant, reader.person(message))):
            if message.status == Status.PENDING and outbox.word(message, reader) is None:
                message.last_error = WILL_BE_DROPPED
            if not message.text:
                message.text = outbox.text(message.template, reader.facts_at_the_time(message))
    return shown
