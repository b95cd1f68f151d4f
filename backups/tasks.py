"""The worker makes the backups that were ordered."""

from typing import IO

from backups.models import Backup
from backups.services import write_backup
from books import ordered_files
from core.jobs import any_due
from core.tasks import periodic_task


@periodic_task(idle_seconds=1, may_have_work=any_due(Backup))
def make_backups() -> bool:
    return ordered_files.work_on_next(Backup, _write)


def _write(backup: Backup, file: IO[bytes]) -> None:
    write_backup(backup.tenant, file, passphrase=backup.passphrase)
