"""Signs a manager in, and changes what they sign in with."""

from typing import Any

from django.conf import settings
from django.contrib.auth import authenticate, login
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.views.decorators.debug import sensitive_variables

from core.db import write_transaction
from core.errors import Invalid, Throttled
from core.text import fold
from tenants import audit
from tenants.actors import Actor
from tenants.models import Channel, Manager, Tenant
from tenants.roles import Action
from tenants.services import save_manager, with_hashed_password
from web.callers import caller_address, caller_network
from web.hosts import tenant_slug_of
from xradius.signin import lockout, totp
from xradius.signin.backend import admin_ui_managers


def implied_tenant_slug(request: HttpRequest) -> str:
    """The tenant that the host names, or else the only one that there is, or else nothing."""
    if slug := tenant_slug_of(request):
        return slug
    slugs = list(Tenant.objects.values_list("slug", flat=True)[:2])
    return slugs[0] if len(slugs) == 1 else ""


def verify_credentials(
    request: HttpRequest, slug: str, username: str, password: str, code: str
) -> Manager:
    """The manager whose password and code these are. A wrong guess counts towards a lock-out."""
    of_tenant = admin_ui_managers().filter(tenant__slug=fold(slug))
    claimed = of_tenant.filter(username_key=fold(username)).first()
    counter = lockout.counter_for(request, slug, username)
    proven = _authenticate(request, counter, manager=claimed, password=password, otp_token=code)
    if isinstance(proven, Manager):
        lockout.clear(counter)
        return proven
    if not getattr(request, "axes_locked_out", False):
        raise Invalid(_("Those details are not right. Check them and try again."))
    if claimed and getattr(request, "axes_failures_since_start", None):  # by this very guess
        audit.record(
            Actor.system(claimed.tenant),
            "manager.locked_out",
            claimed,
            address=caller_address(request),
        )
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    message = _("Too many failed tries. Wait %d minutes, or ask an owner to let you in.")
    raise Throttled(message % (seconds // 60), seconds=seconds)


def sign_in(request: HttpRequest, slug: str, username: str, password: str, code: str) -> Manager:
    manager = verify_credentials(request, slug, username, password, code)
    audit.record(
        Actor.of(manager, Channel.UI), "manager.signed_in", manager, address=caller_address(request)
    )
    login(request, manager)
    request.session.clear_expired()
    return manager


def set_password(actor: Actor, manager: Manager, password: str) -> None:
    """Ends the manager's sessions, since each is bound to the password that began it."""
    details = with_hashed_password({"password": password})
    with write_transaction():
        actor.tenant.locked()
        manager.refresh_from_db()  # or a rename meanwhile would be half undone
        save_manager(actor, manager, details)


def let_back_in(actor: Actor, manager: Manager, *, remove_totp: bool = False) -> None:
    """An owner lifts a manager's lock-out. They cannot turn off their own second step this way."""
    actor.require(Action.MANAGE)
    unlock(actor, manager)
    if remove_totp and manager.id != actor.manager_id:
        totp.unenrol(actor, manager)


def unlock(actor: Actor, manager: Manager) -> None:
    with write_transaction():
        lockout.clear_for_manager(manager)
        audit.record(actor, "manager.unlocked", manager)


@sensitive_variables()
def _authenticate(request: HttpRequest, counter: str, **credentials: Any) -> object:
    """Django's `authenticate`, under the limit for each address if the browser is not known."""
    if lockout.is_for_known_browser(counter):
        return authenticate(request, counter=counter, **credentials)
    # Counted before the password is checked, so that guesses sent at once cannot all slip in.
    lockout.FAILURES_BY_ADDRESS.spend(caller_network(request))
    try:
        proven = authenticate(request, counter=counter, **credentials)
    except Invalid:  # the password was right, and the code is still to come
        lockout.FAILURES_BY_ADDRESS.give_back(caller_network(request))
        raise
    if proven:
        lockout.FAILURES_BY_ADDRESS.give_back(caller_network(request))
    return proven
