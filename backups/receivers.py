from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from backups.models import Backup
from books.models import FileStatus
from tenants.signals import attention_needed


@receiver(post_save, sender=Backup)
def finish_order(instance: Backup, **_signal: Any) -> None:
    """Runs in the transaction that marks an order ready or failed."""
    if instance.status != FileStatus.PENDING and instance.passphrase:
        Backup.unscoped.filter(id=instance.id).update(passphrase="")
    if instance.status == FileStatus.FAILED:
        attention_needed.send(
            sender=None, tenant=instance.tenant, reason="backup_failed", record_id=instance.id
        )
