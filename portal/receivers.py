from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from portal.models import PortalSession, password_digest
from wallets.models import Subscriber


@receiver(post_save, sender=Subscriber)
def end_sessions(instance: Subscriber, created: bool, **_signal: Any) -> None:
    """So that enabling a subscriber again, or going back to an old password, brings none back."""
    if not created:
        sessions = PortalSession.unscoped.filter(subscriber=instance)
        if instance.enabled:
            sessions = sessions.exclude(password_digest=password_digest(instance))
        sessions.delete()
