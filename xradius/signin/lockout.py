"""Names the counters of failed sign-ins that django-axes keeps.

Each tenant and username has two: one for the browsers that have signed in to it before, and one
for all others. So a stranger who guesses locks out strangers, and the manager still gets in.
Those other browsers are also counted by address, whichever names they try.
"""

import hashlib
import json
from collections.abc import Iterable
from datetime import datetime, timedelta

from axes.models import AccessAttempt
from django.conf import settings
from django.db.models import Min, Sum
from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _

from core import clock
from core.text import fold
from tenants.models import Manager, Tenant
from tenants.rate_limits import RateLimit

REMEMBERED_FOR = timedelta(days=365)
KNOWN, UNKNOWN = "known", "unknown"

FAILURES_BY_ADDRESS = RateLimit(
    "sign-ins",
    max_tries=20,
    window=timedelta(minutes=15),
    message=_(
        "Too many sign-ins from your address have failed. Wait 15 minutes, or use a browser "
        "that you have signed in with before."
    ),
)


def counter_for(request: HttpRequest, slug: str, username: str) -> str:
    account = _account(slug, username)
    browser = request.get_signed_cookie(_cookie(account), UNKNOWN, max_age=REMEMBERED_FOR)
    return f"{account}:{browser}"


def is_for_known_browser(counter: str) -> bool:
    return counter.endswith(f":{KNOWN}")


def remember_browser(request: HttpRequest, response: HttpResponseBase, manager: Manager) -> None:
    response.set_signed_cookie(  # the signature covers the cookie's name
        _cookie(_account(manager.tenant.slug, manager.username)),
        KNOWN,
        max_age=REMEMBERED_FOR,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )


def clear(*counters: str) -> None:
    AccessAttempt.objects.filter(username__in=counters).delete()


def clear_for_manager(manager: Manager) -> None:
    account = _account(manager.tenant.slug, manager.username)
    clear(f"{account}:{KNOWN}", f"{account}:{UNKNOWN}")


def lock_out_ends(tenant: Tenant, managers: Iterable[Manager]) -> dict[int, datetime]:
    """By id, when each of those who are locked out on either counter may try again."""
    ids = {
        f"{_account(tenant.slug, manager.username)}:{browser}": manager.id
        for manager in managers
        for browser in (KNOWN, UNKNOWN)
    }
    wait = settings.AXES_COOLOFF_TIME
    # django-axes keeps a row for each address and browser that tried, and adds them up.
    counters = (
        AccessAttempt.objects.filter(username__in=ids, attempt_time__gte=clock.now() - wait)
        .values_list("username")
        .annotate(failures=Sum("failures_since_start"), oldest=Min("attempt_time"))
        .filter(failures__gte=settings.AXES_FAILURE_LIMIT)
        .order_by("oldest")
    )
    return {ids[counter]: oldest + wait for counter, _failures, oldest in counters}


def _account(slug: str, username: str) -> str:
    # Hashed, because people type their password into the username's box.
    return hashlib.sha256(json.dumps([fold(slug), fold(username)]).encode()).hexdigest()[:32]


def _cookie(account: str) -> str:
    return f"browser_{account}"
