"""Whether a channel works. Every page and answer takes it from here, and every attempt sets it."""

from collections.abc import Collection

from django.db import models
from django.db.models import Value
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from core import clock
from notices.models import MessageChannel
from notices.queries import channels_in_use
from webhooks.courier import Attempt


class ChannelStatus(models.TextChoices):
    IN_USE = "in_use", _("In use")
    FAILING = "failing", _("Failing")
    NOT_IN_USE = "not_in_use", _("Not in use")  # a newer one of its kind is enabled
    DISABLED = "disabled", _("Disabled")


def channel_status(channel: MessageChannel) -> ChannelStatus:
    if not channel.enabled:
        return ChannelStatus.DISABLED
    if channel not in channels_in_use(channel.tenant).values():
        return ChannelStatus.NOT_IN_USE
    return ChannelStatus.FAILING if channel.failing_since else ChannelStatus.IN_USE


def mark_working(channel_ids: Collection[int]) -> None:
    MessageChannel.unscoped.filter(id__in=channel_ids).update(failing_since=None, last_error="")


def mark_failing(channel: MessageChannel, attempt: Attempt) -> None:
    if not attempt.final:  # one bad address says nothing of the channel
        MessageChannel.unscoped.filter(id=channel.id).update(
            failing_since=Coalesce("failing_since", Value(clock.now())), last_error=attempt.error
        )
