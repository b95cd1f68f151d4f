from typing import Any

from django.dispatch import receiver

from tenants.models import Manager
from tenants.signals import password_set
from xradius.signin import lockout


@receiver(password_set)
def lift_lock_out(manager: Manager, **_signal: Any) -> None:
    """The failed tries were guesses at a password that no longer exists."""
    lockout.clear_for_manager(manager)
