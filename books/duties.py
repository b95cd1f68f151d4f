"""The worker's duties for the books. Each has a thread, so a long backup delays no export."""

import books.papers.printouts
import books.uploads  # noqa: F401 - importing these two registers their duties
from books import files
from books.backups.services import write_backup
from books.exports.making import write_export
from books.models import Backup, Export
from books.reconciliation.services import check_next_due
from core.jobs import duty


@duty(idle_seconds=0.5)
def make_exports() -> bool:
    return files.work_on_next(Export, write_export)


@duty(idle_seconds=1)
def make_backups() -> bool:
    return files.work_on_next(Backup, lambda backup, file: write_backup(backup.tenant, file))


@duty(idle_seconds=2)
def reconcile_daily() -> bool:
    return check_next_due()
