"""Brings a tenant back from a backup, paused."""

from datetime import datetime
from typing import IO

from django.utils.translation import gettext as _

from backups import age, archive
from backups.contents import ID_GAP, backed_up, highest, rows_of
from backups.loading import load_rows
from backups.models import Backup
from backups.older_releases import in_current_shape
from backups.services import Contents
from books.models import FileStatus, OrderedFile
from core.bulk_load import skip_ids
from core.chunks import Progress, no_progress
from core.db import write_transaction
from core.errors import Conflict, Invalid
from core.signals import tenant_restored
from core.statistics import analyse
from tenants import audit
from tenants.actors import Actor
from tenants.checks import references
from tenants.models import Tenant

RESTORED = "tenant.restored"


def restore(file: IO[bytes], progress: Progress = no_progress, *, passphrase: str = "") -> Contents:
    """Load a backup of any release, whole or not at all. Every id, token and bound key is kept."""
    progress(_("Checking the file"), 0, None)
    if age.is_encrypted(file):
        if not passphrase:
            message = _("This backup is encrypted. Give its passphrase with --passphrase-file.")
            raise Invalid(message, "passphrase_required")
        file = age.decrypt_from(file, passphrase)
    about = archive.verify(file)
    if Tenant.objects.filter(slug=about["tenant"]).exists():
        message = _("There is a tenant called %s here already. Restore into an empty database.")
        raise Conflict(message % about["tenant"], "tenant_taken")
    with in_current_shape(file, about, progress) as (file, about), write_transaction():
        load_rows(file, about, backed_up(), progress)
        progress(_("Checking the rows"), 0, None)
        tenant = Tenant.objects.get(id=about["tenant_id"])
        analyse(backed_up())
        if loose := next(references(tenant), None):
            message = _("Row %(id)s of %(table)s points outside the backup. Nothing was restored.")
            raise archive.BadArchive(message % {"id": loose.id, "table": loose.table})
        tenant.paused = True
        tenant.save(update_fields=["paused"])
        _forget_stored_files(tenant)
        # Now rather than at `resume`, since even a paused tenant's sign-ins take ids.
        for model in backed_up():
            skip_ids(model, highest(rows_of(model, tenant)) + ID_GAP)
        tenant_restored.send(sender=Tenant, tenant=tenant)
        taken_at = datetime.fromisoformat(about["taken_at"])
        audit.record(Actor.system(tenant), RESTORED, tenant, taken_at=taken_at)
    return Contents(tenant.slug, taken_at, about["rows"])


def _forget_stored_files(tenant: Tenant) -> None:
    """The orders stay as records of their keys, but their files and passphrases stayed behind."""
    for model in backed_up():
        if issubclass(model, OrderedFile):
            model.of(tenant).filter(status=FileStatus.READY).update(stored_as="", due_at=None)
    waiting = Backup.of(tenant).filter(status=FileStatus.PENDING, encrypted=True)
    waiting.update(status=FileStatus.FAILED, due_at=None)
