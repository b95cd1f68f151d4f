"""Backups of other releases. tests/upgrades shows that the last one's restores whole."""

import io

import pytest
from django.db import connection

from backups import archive
from backups.contents import backed_up_models, highest_value
from backups.older_releases import _renumber_new_rows
from backups.restoring import restore
from books.reconciliation import reconcile
from core import triggers
from core.errors import DomainError
from tests.backups.test_restore import lost_backup
from wallets.models import Subscriber, Wallet


def test_a_later_releases_backup_asks_for_an_upgrade(db):
    file, later = lost_backup()[2], io.BytesIO()
    about = archive.verify(file)
    about["migrations"]["wallets"] = "9999_from_the_future"
    archive.write(later, about, archive.tables(file))

    with pytest.raises(DomainError, match="A newer X-Radius made this backup"):
        restore(later)


def test_rows_that_a_migration_adds_move_clear_of_ids_that_another_tenant_has(world):
    """Or the second of two tenants' older backups would be refused with `ids_taken`."""
    old = world.subscriber(balance=1_00)
    in_backup = {
        model._meta.db_table: highest_value(model._base_manager) for model in backed_up_models()
    }
    new = world.subscriber(balance=2_00, username="added by a migration")
    connection.check_constraints()
    triggers.remove()

    _renumber_new_rows(in_backup, dict.fromkeys(in_backup, 50_000_000))

    moved = Subscriber.unscoped.get(username=new.username)
    assert (moved.id > 50_000_000, world.balance(moved), world.balance(old)) == (True, 2_00, 1_00)
    assert Wallet.unscoped.get(subscriber=moved).id > 50_000_000
    connection.check_constraints()
    triggers.install()
    assert reconcile(world.tenant) == []
