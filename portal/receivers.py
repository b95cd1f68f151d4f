from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from portal.models import PortalSession, SignInCode, contact_digest, password_digest
from wallets.models import Subscriber


@receiver(post_save, sender=Subscriber)
def end_sessions_and_codes(instance: Subscriber, created: bool, **_signal: Any) -> None:
    """So that enabling a subscriber again, or going back to an old detail, brings none back."""
    if created or instance.walk_in:
        return
    sessions = PortalSession.unscoped.filter(subscriber=instance)
    codes = SignInCode.unscoped.filter(subscriber=instance)
    if instance.enabled:
        contact = contact_digest(instance)
        codes = codes.exclude(contact_digest=contact)
        sessions = sessions.exclude(
            password_digest=password_digest(instance), contact_digest=contact
        )
    sessions.delete()
    codes.delete()
