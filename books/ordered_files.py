"""Orders a file under a key, has the worker make it, serves it, and deletes it when it expires."""

import logging
from collections.abc import Callable
from datetime import timedelta
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext as _

from books.models import FileStatus, OrderedFile
from core import clock
from core.errors import NotAllowedNow, NotFound, Throttled
from core.jobs import RENEWABLE_LEASE, ClaimLost, claim, holding_claim, renewing_lease
from core.once import Intent, Outcome, at_most_once
from tenants import audit
from tenants.actors import Actor

logger = logging.getLogger(__name__)

KEPT_FOR = timedelta(days=7)
RECHECK_AFTER = timedelta(days=1)  # for an expired file that is kept because it is the newest
MAX_PENDING = 100  # for each manager
MAX_ATTEMPTS = 5

F = TypeVar("F", bound=OrderedFile)


def order(actor: Actor, table: type[F], intent: Intent, **columns: Any) -> Outcome[F]:
    def effect() -> F:
        record = table.unscoped.create(**intent.columns(), **columns, due_at=clock.now())
        live = table.of(actor.tenant).filter(due_at__isnull=False, actor_id=actor.manager_id)
        if live.filter(status=FileStatus.PENDING).count() > MAX_PENDING:
            raise Throttled(_("Too many of your files are still being made."), seconds=30)
        return record

    return at_most_once(table, intent, effect)


def download(actor: Actor, table: type[OrderedFile], record_id: int) -> tuple[IO[bytes], str]:
    """A ready file, open, and the name to save it under. The download goes in the audit log."""
    record = table.find(actor, record_id)
    if record.status == FileStatus.PENDING:
        raise NotAllowedNow(_("This file is still being made. Try again shortly."), "file_pending")
    if record.status == FileStatus.FAILED:
        message = _("This file could not be made. The server's log says why, such as a full disk.")
        raise NotAllowedNow(message, "file_failed")
    if record.expired or not default_storage.exists(record.stored_as):
        raise NotFound(_("This file is no longer kept. Order another."), "file_expired")
    audit.record(actor, f"{table._meta.model_name}.downloaded", record)
    day = record.created_at.astimezone(actor.tenant.zone).date()
    name = f"{actor.tenant.slug}-{record}-{day}.{record.extension}"
    return default_storage.open(record.stored_as), name


def work_on_next(table: type[F], write: Callable[[F, IO[bytes]], object]) -> bool:
    """Make the file that has been due the longest, or delete it if its time is up."""
    record = claim(table.unscoped.all(), RENEWABLE_LEASE)
    if record is None:
        return False
    # Delete any files that earlier attempts left behind.
    for earlier in range(1, min(record.claims, MAX_ATTEMPTS + 1)):
        if (path := _path(record, earlier)) != record.stored_as:
            default_storage.delete(path)
    if record.status == FileStatus.READY and record.is_kept_as_newest:
        with holding_claim(record, due_at=clock.now() + RECHECK_AFTER):
            pass
    elif record.status == FileStatus.READY:
        default_storage.delete(record.stored_as)
        _end_without_file(record, FileStatus.READY)
    elif record.claims > MAX_ATTEMPTS:
        _end_without_file(record, FileStatus.FAILED)
    else:
        try:
            _make_and_store(record, write)
        except (ClaimLost, OperationalError, InterfaceError):
            raise  # the job is another worker's, or comes due again
        except Exception:
            logger.exception("%s %d could not be made", table._meta.model_name, record.pk)
            default_storage.delete(_path(record, record.claims))
            _end_without_file(record, FileStatus.FAILED)
    return True


def _make_and_store(record: F, write: Callable[[F, IO[bytes]], object]) -> None:
    with renewing_lease(record), TemporaryFile() as file:
        write(record, file)
        record.size_bytes = file.tell()
        record.stored_as = default_storage.save(_path(record, record.claims), File(file))
    record.status, record.expires_at = FileStatus.READY, clock.now() + KEPT_FOR
    try:
        with holding_claim(record, due_at=record.expires_at):
            record.save(update_fields=["status", "stored_as", "size_bytes", "expires_at"])
            _expire_oldest(record)
    except ClaimLost:
        default_storage.delete(record.stored_as)
        raise


def _expire_oldest(record: OrderedFile) -> None:
    """Have the worker delete the files that this one takes the place of."""
    record.stored_files().filter(expires_at__lte=clock.now()).update(due_at=clock.now())
    theirs = record.stored_files().filter(actor_id=record.actor_id).order_by("-pk")
    surplus = list(theirs.values_list("pk", flat=True)[record.most_kept :])
    theirs.filter(pk__in=surplus).update(expires_at=clock.now(), due_at=clock.now())


def _end_without_file(record: OrderedFile, status: FileStatus) -> None:
    record.status, record.stored_as = status, ""
    with holding_claim(record, due_at=None):
        record.save(update_fields=["status", "stored_as"])


def _path(record: OrderedFile, claim_number: int) -> str:
    name = f"{record.tenant_id}-{record.pk}-{claim_number}.{record.extension}"
    return f"{record._meta.db_table}/{name}"
