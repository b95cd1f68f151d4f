import math

from django.db.models import Q, QuerySet

from payments.providers.backends import BACKENDS, backend_of
from payments.providers.models import Callback, CallbackStatus, Provider, ProviderKind
from tenants.actors import Actor
from tenants.models import Tenant

SILENT_TRIES = 3  # by the worker, at a callback whose booking ends in an error


def ready_providers(tenant: Tenant) -> list[Provider]:
    """Those that can ask for money now."""
    enabled = Provider.of(tenant).filter(enabled=True).order_by("id")
    return [provider for provider in enabled if backend_of(provider).can_check_out]


def paybills(tenant: Tenant) -> QuerySet[Provider]:
    """Those that anyone can pay from their phone's menu, with a username as the account."""
    return Provider.of(tenant).filter(enabled=True, kind=ProviderKind.MPESA).order_by("id")


def takes_whole_units_only(tenant: Tenant) -> bool:
    """Whether an amount to pay must be rounded up, so that every enabled provider takes it."""
    kinds = [kind for kind, backend in BACKENDS.items() if backend.takes_whole_units_only]
    return Provider.of(tenant).filter(enabled=True, kind__in=kinds).exists()


def raised_to_minimum(provider: Provider, amount: int) -> int:
    """`amount`, or the least that this provider takes if that is more."""
    least = backend_of(provider).minimum_amount.scaleb(provider.tenant.currency.exponent)
    return max(amount, math.ceil(least))


def callbacks_to_review(actor: Actor) -> QuerySet[Callback]:
    """Those that were tried and could not be booked, including any that wait for another."""
    is_held_up = Q(status=CallbackStatus.WAITING) & (~Q(problem="") | Q(claims__gt=SILENT_TRIES))
    return Callback.visible_to(actor).filter(Q(status=CallbackStatus.REVIEW) | is_held_up)


def amount_to_ask(tenant: Tenant, price: int, balance: int) -> int:
    """What a wallet lacks for `price`, rounded up to the whole amount that a phone can pay."""
    unit: int = 10**tenant.currency.exponent
    return max(-((balance - price) // unit), 1) * unit
