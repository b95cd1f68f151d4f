"""Tells owners on Home when background work is not being done."""

from django.utils.translation import gettext as _

from tenants.roles import Action
from web.pages import formats, ui
from web.pages.base import Page
from web.pages.registry import Place, panel
from xradius.heartbeats import WorkerState, worker_health


@panel(Place.HOME, order=1, action=Action.MANAGE)
def worker_not_working(home: Page) -> str:
    health = worker_health()
    advice = _("Ask whoever runs the server to read its log, and to restart X-Radius.")
    if health.state == WorkerState.WORKING:
        if not health.stalled_tasks:
            return ""
        said = _("Some background work keeps failing or does not finish: %s.")
        return ui.notice(said % ", ".join(health.stalled_tasks), advice, tone="warn")
    if health.last_heard_at is None:
        said = _("No background worker has run yet.")
    elif health.state == WorkerState.SILENT:
        said = _("The background worker has not been heard from since %s.")
        said %= formats.when(health.last_heard_at)
    else:
        said = _("The background worker keeps ending soon after it starts.")
    held_up = _("Automatic renewals, messages, payment prompts and disconnects depend on it.")
    return ui.notice(said, held_up, advice, tone="bad")
