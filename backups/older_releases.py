"""Turns an older release's backup into a current one.

The rows go into a scratch database at the migrations that the backup names, and that database is
migrated like any other. So a data migration is written once, for databases and backups alike.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import F
from django.utils.translation import gettext as _

from backups import archive
from backups.contents import ID_GAP, backed_up_models, current_migrations, highest_value
from backups.loading import load_rows
from backups.services import write_tables
from core.chunks import Progress
from core.db import default_database
from core.encrypted_streams import decrypting, encrypting
from tenants.models import Tenant

# Files of format version 1 do not name their migrations.
_FIRST_RELEASE = dict.fromkeys(
    "activations books cards radius signin submissions tenants wallets webhooks".split(),  # noqa: SIM905
    "0001_initial",
)


@contextmanager
def upgraded_backup(
    file: IO[bytes], header: dict[str, Any], progress: Progress
) -> Iterator[tuple[IO[bytes], dict[str, Any]]]:
    """The backup and its header, upgraded to the current migrations if they are older."""
    migrations = header.get("migrations", _FIRST_RELEASE)
    if migrations == current_migrations():
        yield file, header
        return
    if not MigrationLoader(None).graph.nodes.keys() >= migrations.items():
        raise archive.BadArchive(
            _("A newer X-Radius made this backup. Upgrade X-Radius, then restore it.")
        )
    taken_ids = {
        model._meta.db_table: highest_value(model._base_manager) for model in backed_up_models()
    }
    key = os.urandom(32)  # the copy has secrets in it, and only this process needs to read it
    with _scratch_folder() as folder, (folder / "backup").open("w+b") as upgraded:
        with default_database(_sqlite_at(folder / "database")):
            backup_ids = _load_at_migrations(file, header, list(migrations.items()), progress)
            progress(_("Upgrading the backup"), 0, None)
            executor = MigrationExecutor(connection)
            executor.migrate(executor.loader.graph.leaf_nodes())
            _renumber_new_rows(backup_ids, taken_ids)
            with encrypting(upgraded, key) as clear:
                contents = write_tables(Tenant.objects.get(), clear, progress)
        upgraded.seek(0)
        yield decrypting(upgraded, key), {**header, "rows": contents.rows}


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """An empty folder. Restores never overlap, so anything in it is from one that was killed."""
    folder = Path(settings.MEDIA_ROOT).parent / "restoring"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def _sqlite_at(path: Path) -> dict[str, Any]:
    options = {"init_command": "PRAGMA synchronous = OFF"}
    return {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}


def _load_at_migrations(
    file: IO[bytes], header: dict[str, Any], migrations: list[tuple[str, str]], progress: Progress
) -> dict[str, int]:
    """Make the backup's tables and fill them. Returns the highest id in each."""
    state = MigrationExecutor(connection).migrate(migrations)
    tables = [m for m in state.apps.get_models() if m._meta.db_table in header["rows"]]
    try:
        with transaction.atomic():
            load_rows(file, header, tables, progress)
    except IntegrityError:
        message = _("A row points outside the backup. Nothing was restored.")
        raise archive.BadArchive(message) from None
    return {model._meta.db_table: highest_value(model._base_manager) for model in tables}


@transaction.atomic
def _renumber_new_rows(backup_ids: dict[str, int], taken_ids: dict[str, int]) -> None:
    """Renumber the rows that migrations added, so that their ids are not another tenant's.

    Other tenants may be in the real database already, or may be restored into it later.
    """
    for model in backed_up_models():
        table = model._meta.db_table
        last_old_id, last_id = backup_ids.get(table, 0), highest_value(model._base_manager)
        if last_id == last_old_id:
            continue
        shift = taken_ids[table] + last_id + ID_GAP
        for other in backed_up_models():
            for field in other._meta.fields:
                if field is model._meta.pk or field.related_model is model:
                    new_rows = other._base_manager.filter(**{f"{field.attname}__gt": last_old_id})
                    new_rows.update(**{field.attname: F(field.attname) + shift})
