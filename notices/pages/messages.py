"""What has been sent to subscribers and owners, and how it went."""

from collections.abc import Sequence

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from notices.models import Message, MessageChannel, MessageEvent, MessageStatus
from notices.previews import WILL_BE_DROPPED, with_display_texts
from notices.queries import listed_messages
from tenants.roles import Action
from wallets.pages import naming
from wallets.pages.subjects import AboutSubscriber
from web.pages import formats, ui
from web.pages.base import Page, url
from web.pages.filters import ChoiceFilter, FilterSet, IntegerFilter
from web.pages.list_page import ListPage
from web.pages.paging import NEWEST_FIRST
from web.pages.registry import Menu, Place, Section, page, panel

RECENT_MESSAGES = 3
TONES: dict[str, ui.Tone] = {
    MessageStatus.SENT: "good",
    MessageStatus.FAILED: "bad",
    MessageStatus.UNKNOWN: "warn",
    MessageStatus.DROPPED: "neutral",
}


def _status(message: Message) -> str:
    badge = ui.badge(message.get_status_display(), TONES.get(message.status, "info"))
    will_go = message.status == MessageStatus.PENDING and message.last_error != WILL_BE_DROPPED
    next_try = will_go and message.due_at
    when = _("Goes at %s.") % formats.when(next_try) if next_try else ""
    return ui.two_lines(badge, ui.join([message.last_error and _(message.last_error), when]))


def _columns() -> list[ui.Column]:
    return [
        ui.Column(
            _("Message"),
            lambda row: row.get_event_display(),
            below=[ui.time_column(_("When"))],
            sort=NEWEST_FIRST,
        ),
        ui.Column(_("Text"), lambda row: ui.isolated(row.text)),
        ui.Column(_("Status"), _status),
    ]


class MessageFilters(FilterSet):
    event = ChoiceFilter(label=_("Message"), choices=MessageEvent.choices)
    status = ChoiceFilter(
        label=_("Status"),
        choices=[c for c in MessageStatus.choices if c[0] != MessageStatus.SKIPPED],
    )
    subscriber = IntegerFilter(
        label=_("Subscriber"), min_value=1, max_value=2**63 - 1, widget=forms.HiddenInput
    )


@page("messages/", "messages")
class Messages(ListPage):
    title = _("Messages")
    icon = "sms"
    menu = Menu(Section.CHECKS, 45)
    filterset_class = MessageFilters
    empty = _("Nothing has been sent yet.")
    other_buttons = ["message_setup"]
    intro = _("Receipts and reminders, by SMS or email.")

    def rows(self) -> QuerySet[Message]:
        return listed_messages(self.actor).select_related("subscriber", "manager")

    def prefetch(self, rows: list[Message]) -> None:
        with_display_texts(self.actor.tenant, rows)

    def columns(self) -> Sequence[ui.Column]:
        def recipient(row: Message) -> str:
            if row.subscriber:
                return naming.subscriber_link(self.actor, row.subscriber)
            return row.manager.username if row.manager else self.actor.tenant.name

        address = ui.Column(_("Address"), lambda row: ui.left_to_right(row.recipient))
        event, *rest = _columns()
        return [event, ui.Column(_("Recipient"), recipient, below=[address]), *rest]


@panel(Place.SUBSCRIBER, order=60)
def latest_messages(page: AboutSubscriber) -> str:
    theirs = listed_messages(page.actor).filter(subscriber=page.subscriber).order_by("-id")
    see_all = page.button("messages", label=_("See all"), subscriber=page.subscriber.id)
    latest = with_display_texts(page.actor.tenant, theirs[:RECENT_MESSAGES])
    return ui.results(Messages.title, _columns(), latest, see_all)


@panel(Place.HOME, order=64, action=Action.MANAGE)
def failing_channels(home: Page) -> str:
    failing = MessageChannel.visible_to(home.actor).filter(enabled=True).exclude(failing_since=None)
    if not (channel := failing.order_by("id").last()):
        return ""
    said = _("Messages are not getting through to %s.") % channel.name
    return ui.notice(said, ui.link(_("See why"), url("messages")), tone="warn")
