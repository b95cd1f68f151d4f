"""Whether a subscriber is online or why they cannot be, their sessions, and a chart of use."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils.formats import date_format
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core import clock
from core.text import BYTE_UNITS, in_units
from radius.access import Obstacle, obstacle_for
from radius.models import SILENT_AFTER, DailyUse, Session
from radius.sessions import REBOOT, RECONNECTED
from xradius.console import formats, ui
from xradius.console.registry import Place, page, panel
from xradius.console.subjects import AboutSubscriber
from xradius.console.views import ListPage

CHART_DAYS = 30
RECENT = 5
LATEST_FIRST = ("-started_at", "-id")

WHY_NOT = {
    Obstacle.NO_LOGIN: _("They have no password. Edit the subscriber to give them one."),
    Obstacle.DISABLED: _("They are disabled."),
    Obstacle.NO_PLAN: _("They have no plan."),
    Obstacle.EXPIRED: _("Their plan has expired."),
    Obstacle.NO_QUOTA: _("Their quota is used up."),
}
ENDINGS = {
    "": _("Ended"),
    "User-Request": _("Logged out"),
    "Session-Timeout": _("Time limit"),
    "Idle-Timeout": _("Idle"),
    "Lost-Carrier": _("Link lost"),
    REBOOT: _("Router restarted"),
    RECONNECTED: _("Reconnected"),
}


def _sessions(page: AboutSubscriber) -> QuerySet[Session]:
    return Session.visible_to(page.actor).filter(subscriber=page.subscriber)


@panel(Place.SUBSCRIBER, order=20)
def connection(page: AboutSubscriber) -> str:
    now, plan = clock.now(), page.subscription.plan
    online = _sessions(page).filter(Session.online_at(now))
    devices = list(online.order_by("device").values_list("device", flat=True).distinct())
    state = ui.badge(_("Online"), "good") if devices else ui.badge(_("Offline"))
    if obstacle := obstacle_for(page.subscriber, page.subscription, now):
        verdict = ui.notice(_("Cannot connect."), WHY_NOT[obstacle], tone="warn")
    elif plan and len(devices) >= plan.devices:
        verdict = ui.paragraph(_("Another device cannot connect: the plan allows no more at once."))
    else:
        verdict = ui.paragraph(_("They can connect, with the right password."))
    facts = ui.facts((_("Now"), state), (_("Devices"), ui.join(devices, ", ")))
    return ui.card(_("Connection"), facts, verdict, half=True)


@panel(Place.SUBSCRIBER, order=50)
def use_and_sessions(page: AboutSubscriber) -> str:
    recent = list(_sessions(page).order_by(*LATEST_FIRST)[:RECENT])
    if not recent:
        return ""
    see_all = page.button("sessions", page.subscriber.id, label=_("See all"))
    sessions = ui.card(Sessions.title, ui.table(COLUMNS, recent), actions=[see_all])
    return ui.join([_chart(page), sessions])


def _chart(page: AboutSubscriber) -> str:
    days = [formats.today() - timedelta(days=ago) for ago in reversed(range(CHART_DAYS))]
    rows = DailyUse.visible_to(page.actor).filter(subscriber=page.subscriber, day__in=days)
    use = {row.day: (row.download_bytes, row.upload_bytes) for row in rows}
    if not use:
        return ""
    downloads, uploads = zip(*(use.get(day, (0, 0)) for day in days), strict=True)
    _most, unit = in_units(max(map(sum, use.values())))
    power = BYTE_UNITS.index(unit)

    def bars(label: str, counts: Sequence[int], shade: int) -> dict[str, Any]:
        heights = [round(count / 1024**power, 2) for count in counts]
        return {"label": label, "data": heights, "backgroundColor": f"var(--color-primary-{shade})"}

    series = [bars(gettext("Download"), downloads, 600), bars(gettext("Upload"), uploads, 300)]
    data = {"labels": [date_format(day, gettext("j M")) for day in days], "datasets": series}
    grey = {"color": "#9ca3af"}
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


def _state(session: Session) -> ui.Text:
    if session.ended_at:
        return ENDINGS.get(session.end_cause, session.end_cause)
    if session.last_seen_at > clock.now() - SILENT_AFTER:
        return ui.badge(_("Online"), "good")
    return ui.badge(_("Gone silent"), "warn")


def _length(session: Session) -> str:
    hours, minutes = divmod(session.seconds // 60, 60)
    return _("%(hours)d h %(minutes)02d min") % {"hours": hours, "minutes": minutes}


COLUMNS = [
    ui.Column(_("Started"), lambda row: ui.time(row.started_at)),
    ui.Column(_("State"), _state),
    ui.Column(_("Device"), lambda row: ui.two_lines(row.device, row.address)),
    ui.Column(_("Router"), lambda row: ui.two_lines(row.router_name, row.router_address)),
    ui.Column(_("Download"), lambda row: formats.size(row.download_bytes), number=True),
    ui.Column(_("Upload"), lambda row: formats.size(row.upload_bytes), number=True),
    ui.Column(_("Length"), _length, number=True),
]


@page("subscribers/<int:subscriber_id>/sessions/", "sessions")
class Sessions(AboutSubscriber, ListPage):
    title = _("Sessions")
    icon = "wifi"
    order = LATEST_FIRST
    empty = _("No router has reported a session of theirs.")

    def rows(self, filters: dict[str, Any]) -> QuerySet[Session]:
        return _sessions(self)

    def columns(self, rows: list[Any]) -> Sequence[ui.Column]:
        return COLUMNS
