"""Setting up channels, trying them, and rewording the texts."""

import asyncio
from copy import copy
from datetime import timedelta
from typing import TypedDict, Unpack

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core import clock
from core.db import write_transaction
from core.errors import Invalid, NotAllowedNow, NotFound
from core.text import UNPRINTABLE
from core.validation import assign_and_validate
from notices.channel_status import mark_failing, mark_working
from notices.gateways import gateway_at
from notices.mail import MailServer, is_email_address
from notices.models import (
    MAX_TEXT_LENGTH,
    MAX_URL_LENGTH,
    QUOTA_REMINDERS,
    ChannelKind,
    MessageChannel,
    Wording,
)
from notices.previews import preview
from notices.queries import newest_wording
from notices.reminders import skip_reminders
from notices.resending import retry_now
from notices.sending import Envelope, send
from notices.texts import PLACEHOLDER, TEMPLATES
from tenants import audit
from tenants.actors import Actor
from tenants.models import Language, Tenant
from tenants.phones import country_of, normalise_phone
from tenants.rate_limits import RateLimit
from tenants.roles import Action
from tenants.services import require_for_edit

MAX_CHANNELS = 20
TEST_MESSAGES = RateLimit(
    "message trials",
    max_tries=10,
    window=timedelta(minutes=10),
    message=gettext_lazy("Too many test messages were sent. Wait a few minutes."),
)


class ChannelDetails(TypedDict, total=False):
    url: str
    enabled: bool


def add_channel(actor: Actor, *, kind: str, url: str, enabled: bool = True) -> MessageChannel:
    actor.require(Action.MANAGE)
    channel = MessageChannel(tenant=actor.tenant)
    assign_and_validate(channel, {"kind": kind, "url": url, "enabled": enabled})
    channel.name = _validate_url_and_get_name(channel)
    with write_transaction():
        tenant = actor.tenant.locked()
        if MessageChannel.of(tenant).count() >= MAX_CHANNELS:
            message = _("A tenant has at most %d channels. Change the URL of one of them.")
            raise NotAllowedNow(message % MAX_CHANNELS, "too_many_channels")
        channel.save()
        _apply_channel_change(actor, tenant)
        audit.record(actor, "message_channel.created", channel, kind=kind, enabled=enabled)
    return channel


def edit_channel(
    actor: Actor, channel_id: int, **details: Unpack[ChannelDetails]
) -> MessageChannel:
    """Waiting messages go by the new URL, or by another channel if this one is disabled."""
    require_for_edit(actor, Action.MANAGE, only_revokes=details == {"enabled": False})
    with write_transaction():
        tenant = actor.tenant.locked()
        channel = MessageChannel.find(actor, channel_id)
        before = copy(channel)
        if changed := assign_and_validate(channel, details):
            if "url" in changed:
                channel.name = _validate_url_and_get_name(channel)
                channel.failing_since, channel.last_error = None, ""
            if changed.get("enabled"):
                channel.enabled_at = clock.now()
            channel.save()
            _apply_channel_change(actor, tenant)
            audit.record_change(actor, "message_channel.changed", before, channel, changed)
    return channel


def send_test_message(
    actor: Actor, channel_id: int, *, to: str, template: str | None = None, language: str = ""
) -> str:
    """Send a text's example now, and wait for the answer. Returns what went wrong, if anything.

    With no template it is the owner's newest wording or, if there is none, a plain sentence.
    """
    actor.require(Action.MANAGE)
    channel, tenant = MessageChannel.find(actor, channel_id), Tenant.objects.get(id=actor.tenant.id)
    if channel.kind == ChannelKind.SMS:
        to = normalise_phone(to, country_of(tenant))
        if not to.startswith("+"):
            raise Invalid.field("to", _("Give a phone number with its country code."))
    elif not is_email_address(to):
        raise Invalid.field("to", _("Give an email address."))
    if template is None and (wording := newest_wording(tenant)):
        template, language = wording.template, language or wording.language
    if template:
        text = preview(tenant, template, language or tenant.language).example
    else:
        text = _("This is a test message from %s.") % tenant.name
    TEST_MESSAGES.spend(tenant.id)
    with write_transaction():
        audit.record(actor, "message_channel.tested", channel, to=to)
    attempt = asyncio.run(send(channel, Envelope(tenant.name, to, _("Test message"), text)))
    with write_transaction():
        if attempt.error:
            mark_failing(channel, attempt)
        else:
            mark_working([channel.id])
            retry_now(tenant)
    return attempt.error


def set_wording(actor: Actor, *, template: str, language: str, text: str) -> None:
    """Use `text` from now on, for waiting messages too. An empty one restores the standard text."""
    actor.require(Action.MANAGE)
    if template not in TEMPLATES or language not in Language.values:
        raise NotFound(_("There is no such text."))
    text = "\n".join(text.strip().splitlines())
    if text:
        check_wording(template, text)
    with write_transaction():
        named = {"tenant": actor.tenant.locked(), "template": template, "language": language}
        wording = Wording.unscoped.filter(**named).first() or Wording(**named)
        before = copy(wording)
        if wording.text != text:
            wording.text = text
            wording.save()
            audit.record_change(actor, "message_text.changed", before, wording, {"text": text})


def check_wording(template: str, text: str) -> None:
    """Refuse a text that is too long, or whose placeholders could not be filled in."""
    allowed, used = TEMPLATES[template].placeholders, set(PLACEHOLDER.findall(text))
    if len(text) > MAX_TEXT_LENGTH:
        raise Invalid.field("text", _("A text has at most %d characters.") % MAX_TEXT_LENGTH)
    if UNPRINTABLE.search(text.replace("\n", "")):
        raise Invalid.field("text", _("Control characters are not allowed."))
    if used - set(allowed) or set("{}") & set(PLACEHOLDER.sub("", text)):
        names = ", ".join(f"{{{name}}}" for name in allowed)
        raise Invalid.field("text", _("Braces can hold only one of these: %s") % names)
    for name in set(TEMPLATES[template].required) - used:
        raise Invalid.field("text", _("This text must hold %s.") % f"{{{name}}}")


def _validate_url_and_get_name(channel: MessageChannel) -> str:
    try:
        if len(channel.url) > MAX_URL_LENGTH or not channel.url.isprintable():
            raise ValueError(_("A URL is one line of at most %d characters.") % MAX_URL_LENGTH)
        if channel.kind == ChannelKind.SMS:
            return gateway_at(channel.url).name
        return MailServer.at(channel.url).host
    except ValueError as error:
        raise Invalid.field("url", str(error)) from None


def _apply_channel_change(actor: Actor, tenant: Tenant) -> None:
    """Under the tenant's lock, after any change to its channels."""
    has_channels = MessageChannel.of(tenant).filter(enabled=True).exists()
    if has_channels and not tenant.has_message_channels:
        for event in QUOTA_REMINDERS:  # nothing records when data ran low
            skip_reminders(tenant, event)
    Tenant.objects.filter(id=tenant.id).update(has_message_channels=has_channels)
    actor.tenant.has_message_channels = has_channels
    retry_now(tenant)  # and each picks its channel again
