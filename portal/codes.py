"""Signs a subscriber in by a code that is sent to their phone or email.

Nothing here answers differently for an account that exists. A code works only in the browser that
asked for it, so a stranger can neither replace it nor use up its tries.
"""

import secrets
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext_lazy as _

from core import clock
from core.db import write_transaction
from core.errors import Throttled, Unauthenticated
from core.text import fold
from notices.sign_in_codes import send_sign_in_code
from portal.models import SignInCode, contact_digest
from portal.sessions import DOUBLE_TAP, has_had_link, known_browser
from tenants.actors import Actor
from tenants.models import Tenant
from tenants.phones import country_of, normalise_phone
from tenants.rate_limits import RateLimit
from tenants.roles import Action
from wallets.models import Subscriber
from wallets.search import subscribers_with_phone
from web.callers import caller_network

CODE_DIGITS = 6
CODE_LASTS = timedelta(minutes=10)
MAX_TRIES = 5

_DAY, _WAIT = timedelta(days=1), _("Too many tries. Wait a few minutes.")

# These count every request, and say when they refuse one.
ASKS_FOR_A_NAME = RateLimit("codes.name", max_tries=3, window=CODE_LASTS, message=_WAIT)
ASKS_FROM_A_NETWORK = RateLimit("codes.network", max_tries=30, window=CODE_LASTS, message=_WAIT)

# These count only what is sent, so they refuse in silence. One address can use up a third of a
# phone's codes and a tenth of the tenant's.
SENT_TO_A_PHONE_FOR_A_CALLER = RateLimit("codes.pair", max_tries=5, window=_DAY, message=_WAIT)
SENT_TO_A_PHONE = RateLimit("codes.phone", max_tries=15, window=_DAY, message=_WAIT)
SENT_FOR_A_CALLER = RateLimit("codes.caller", max_tries=200, window=_DAY, message=_WAIT)
SENT_BY_A_TENANT = RateLimit("codes.tenant", max_tries=2000, window=_DAY, message=_WAIT)


def send_code(request: HttpRequest, tenant: Tenant, browser: str, typed: str) -> None:
    """Send a code for the account that `typed` names, if it names one. `browser` may enter it.

    A browser that has signed in to the account, or has had its pay link, is counted apart. So
    strangers cannot use up its codes.
    """
    Actor.system(tenant).require(Action.MANAGE)  # refuses while the tenant is paused
    subscriber = _subscriber_named(tenant, typed)
    known = subscriber and _known_caller(request, tenant, subscriber)
    caller = known or caller_network(request)
    with write_transaction():
        ASKS_FOR_A_NAME.spend(tenant.id, fold(typed), caller)
        ASKS_FROM_A_NETWORK.spend(tenant.id, caller)
        codes = SignInCode.of(tenant)
        codes.filter(expires_at__lte=clock.now()).delete()
        codes.filter(browser=browser).exclude(subscriber=subscriber).delete()
        if subscriber and subscriber.enabled:
            with suppress(Throttled), transaction.atomic():
                _send(tenant, subscriber, browser, caller, is_known=bool(known))


def _subscriber_named(tenant: Tenant, typed: str) -> Subscriber | None:
    """By username, or by a phone that only one account has."""
    named = Subscriber.of(tenant).filter(username_key=fold(typed), walk_in=False).first()
    with_phone = subscribers_with_phone(tenant, typed)
    return named or (with_phone[0] if len(with_phone) == 1 else None)


def _known_caller(request: HttpRequest, tenant: Tenant, subscriber: Subscriber) -> str | None:
    by_link = f"link {subscriber.id}" if has_had_link(request, subscriber) else None
    return known_browser(request, tenant, subscriber.username_key) or by_link


def _send(
    tenant: Tenant, subscriber: Subscriber, browser: str, caller: str, *, is_known: bool
) -> None:
    """In a savepoint, which a limit rolls back."""
    code = f"{secrets.randbelow(10**CODE_DIGITS):0{CODE_DIGITS}}"
    expires_at = clock.now() + CODE_LASTS
    if not send_sign_in_code(tenant, subscriber, code, expires_at=expires_at):
        return
    recipient = normalise_phone(subscriber.phone, country_of(tenant)) or fold(subscriber.email)
    SENT_TO_A_PHONE_FOR_A_CALLER.spend(tenant.id, recipient, caller)
    SENT_TO_A_PHONE.spend(tenant.id, recipient, is_known)
    SENT_FOR_A_CALLER.spend(tenant.id, caller)
    SENT_BY_A_TENANT.spend(tenant.id, is_known)
    SignInCode.unscoped.update_or_create(
        tenant=tenant,
        browser=browser,
        defaults={
            "subscriber": subscriber,
            "digest": _digest(browser, code),
            "contact_digest": contact_digest(subscriber),
            "tries": 0,
            "expires_at": expires_at,
        },
    )


def use_code(tenant: Tenant, browser: str, code: str) -> Subscriber:
    """The subscriber whom this browser's code opens, or one refusal for every cause."""
    codes = SignInCode.of(tenant).filter(browser=browser, expires_at__gt=clock.now())
    with write_transaction():
        # The update locks the row, so concurrent guesses get no more tries.
        has_try = codes.filter(tries__lt=MAX_TRIES).update(tries=F("tries") + 1)
        sent = codes.select_related("subscriber").first() if has_try else None
        if sent and _opens(sent, code):
            # A double tap sends it twice, so it lasts a moment longer for this browser.
            codes.update(expires_at=min(sent.expires_at, clock.now() + DOUBLE_TAP))
            sent.subscriber.tenant = tenant
            return sent.subscriber
    raise Unauthenticated("The code is wrong, or no longer works.", "wrong_code")


def forget_code(tenant: Tenant, browser: str) -> None:
    with write_transaction():
        SignInCode.of(tenant).filter(browser=browser).delete()


def _opens(sent: SignInCode, code: str) -> bool:
    return (
        constant_time_compare(sent.digest, _digest(sent.browser, code))
        and sent.subscriber.enabled
        and sent.contact_digest == contact_digest(sent.subscriber)
    )


def _digest(browser: str, code: str) -> str:
    return salted_hmac(f"sign-in code {browser}", code, algorithm="sha256").hexdigest()
