"""The worker finds the sessions that must end, and disconnects them."""

from functools import cache

from core.jobs import any_due
from core.tasks import periodic_task
from radius.disconnects import send_disconnects
from radius.models import Session
from radius.sender import DisconnectSender
from radius.watching import SessionWatcher

# One of each for the life of the worker, made in its own process.
_watcher, _sender = cache(SessionWatcher), cache(DisconnectSender)


@periodic_task(idle_seconds=1)
def mark_outdated_sessions() -> bool:
    return _watcher().mark_outdated_sessions()


@periodic_task(idle_seconds=0.25, may_have_work=any_due(Session, "disconnect_due_at"))
def disconnect_sessions() -> bool:
    return send_disconnects(_sender())
