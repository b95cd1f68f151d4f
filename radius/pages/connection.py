"""On a subscriber's page: whether they are online or why they cannot be, and what they used."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from books.pages.report_parts import GREY, short_day
from core import clock
from core.text import BYTE_UNITS, size_in_largest_unit
from radius import queries
from radius.access import account_reject_reason
from radius.models import DailyUse, RefusedLogin, RejectReason
from radius.pages.sessions import LATEST_FIRST, SubscriberSessions, session_columns
from wallets.pages.subjects import AboutSubscriber
from web.pages import formats, ui
from web.pages.registry import Place, panel

CHART_DAYS = 30
RECENT = 5

REJECT_TEXTS: dict[str, ui.Text] = {
    RejectReason.WRONG_PASSWORD: _("The password was wrong."),
    RejectReason.DISABLED: _("They are disabled."),
    RejectReason.NO_PLAN: _("They have no plan."),
    RejectReason.EXPIRED: _("Their plan has expired."),
    RejectReason.DATA_SPENT: _("Their quota is used up."),
    RejectReason.TIME_SPENT: _("Their online time is used up."),
    RejectReason.WRONG_SERVICE: _("Their plan is for another kind of connection."),
    RejectReason.WRONG_ROUTER: _("Their plan is not for this router."),
    RejectReason.DEVICES: _("The plan allows no more devices at once."),
}


@panel(Place.SUBSCRIBER, order=20)
def connection(page: AboutSubscriber) -> str:
    online = list(queries.sessions(page.actor, subscriber_id=page.subscriber.id, online=True))
    devices = sorted({session.device for session in online})
    if not online:
        state = ui.badge(_("Offline"))
    elif all(session.in_expired_pool for session in online):
        state = ui.badge(_("In the expired pool"), "warn")
    else:
        state = ui.badge(_("Online"), "good")
    facts = ui.facts((_("Now"), state), (_("Devices"), ui.join(devices, ", ")))
    return ui.card(_("Connection"), facts, _can_connect_notice(page, len(devices)), half=True)


def _can_connect_notice(page: AboutSubscriber, devices_online: int) -> str:
    subscriber, plan = page.subscriber, page.subscription.plan
    if not subscriber.password and not subscriber.walk_in:
        why_not = _("They have no password. Edit the subscriber to give them one.")
        return ui.notice(_("Cannot connect."), why_not, tone="warn")
    if reason := account_reject_reason(subscriber, page.subscription, clock.now()):
        return ui.notice(_("Cannot connect."), REJECT_TEXTS[reason], tone="warn")
    if plan and devices_online >= plan.devices:
        return ui.paragraph(_("Another device cannot connect: the plan allows no more at once."))
    if subscriber.walk_in:
        return ui.paragraph(_("They can connect, with their voucher's code."))
    return ui.paragraph(_("They can connect, with the right password."))


def _why_refused(login: RefusedLogin) -> ui.Text:
    return REJECT_TEXTS.get(login.reason, login.get_reason_display())


@panel(Place.SUBSCRIBER, order=29)
def refused_logins(page: AboutSubscriber) -> str:
    logins = list(queries.refused_logins(page.actor, page.subscriber.id))
    columns = [
        ui.Column(_("Reason"), _why_refused),
        ui.time_column(_("Latest"), "refused_at"),
        ui.Column(_("Device"), "device"),
        ui.Column(_("Router"), "router_name"),
        ui.Column(_("Times"), "count", number=True),
    ]
    return ui.card(_("Refused logins"), ui.table(columns, logins)) if logins else ""


@panel(Place.SUBSCRIBER, order=50)
def use_and_sessions(page: AboutSubscriber) -> str:
    theirs = queries.sessions(page.actor, subscriber_id=page.subscriber.id)
    recent = list(theirs.order_by(*LATEST_FIRST)[:RECENT])
    if not recent:
        return ""
    see_all = page.button("sessions", page.subscriber.id, label=_("See all"))
    table = ui.table(session_columns(page), recent)
    return ui.join(
        [_chart(page), ui.card(SubscriberSessions.title, table, header_buttons=[see_all])]
    )


def _chart(page: AboutSubscriber) -> str:
    days = [formats.today() - timedelta(days=ago) for ago in reversed(range(CHART_DAYS))]
    rows = DailyUse.visible_to(page.actor).filter(subscriber=page.subscriber, day__in=days)
    use = {row.day: (row.download_bytes, row.upload_bytes) for row in rows}
    if not use:
        return ""
    downloads, uploads = zip(*(use.get(day, (0, 0)) for day in days), strict=True)
    _most, unit = size_in_largest_unit(max(map(sum, use.values())))
    power = BYTE_UNITS.index(unit)

    def bars(label: str, counts: Sequence[int], shade: int) -> dict[str, Any]:
        heights = [round(count / 1024**power, 2) for count in counts]
        return {"label": label, "data": heights, "backgroundColor": f"var(--color-primary-{shade})"}

    series = [bars(gettext("Download"), downloads, 600), bars(gettext("Upload"), uploads, 300)]
    data = {"labels": [short_day(day) for day in days], "datasets": series}
    grey = {"color": GREY}
    options = {
        "animation": False,
        "maintainAspectRatio": False,
        "plugins": {"legend": {"align": "end", "labels": {"boxWidth": 12, **grey}}},
        "scales": {
            "x": {"stacked": True, "grid": {"display": False}, "ticks": {"maxRotation": 0, **grey}},
            "y": {"stacked": True, "title": {"display": True, "text": unit, **grey}, "ticks": grey},
        },
    }
    totals = {"down": formats.size(sum(downloads)), "up": formats.size(sum(uploads))}
    return ui.card(
        _("Use in the last %d days") % CHART_DAYS,
        ui.paragraph(_("%(down)s down, %(up)s up.") % totals),
        page.include(
            "unfold/components/chart/bar.html",
            data=json.dumps(data),
            options=json.dumps(options),
            height=200,
        ),
    )
