"""The rate card: what each type of job costs."""

from django.utils.translation import gettext as _

from core.db import write_transaction
from core.errors import NotAllowedNow
from core.validation import assign_and_validate
from submissions.models import Rate
from tenants import audit
from tenants.actors import Actor
from tenants.roles import Action

MAX_RATES = 1000


def set_rate(actor: Actor, *, type: str, price: int) -> Rate:
    """Add a type or reprice it. Submissions already made keep their price."""
    actor.require(Action.MANAGE)
    rate = Rate(tenant=actor.tenant)
    assign_and_validate(rate, {"type": type, "price": price})
    with write_transaction():
        actor.tenant.locked()  # or two owners could add the same type at once
        rates = Rate.of(actor.tenant)
        if before := rates.filter(type=type).first():
            rate.id = before.id
        elif rates.count() >= MAX_RATES:
            raise NotAllowedNow(
                _("A rate card holds at most %d types.") % MAX_RATES, "too_many_rates"
            )
        if not before or before.price != price:
            rate.save()
            audit.record(actor, "rate.set", rate, price=actor.tenant.currency.text(price))
    return rate


def remove_rate(actor: Actor, *, type: str) -> None:
    """Stop offering a type. Its submissions stay as they are."""
    actor.require(Action.MANAGE)
    with write_transaction():
        actor.tenant.locked()
        rate = rate_of(actor, type)
        if rate is None:
            raise Rate.not_found()
        audit.record(actor, "rate.removed", rate)
        rate.delete()


def rate_of(actor: Actor, type: str) -> Rate | None:
    # PostgreSQL cannot even compare with a NUL, and no type holds one.
    return Rate.of(actor.tenant).filter(type=type).first() if type.isprintable() else None
