from datetime import timedelta
from io import BytesIO

import pytest

from core import clock
from core.errors import NotFound
from files.tasks import forget_uploads
from files.uploads import LIFETIME, MAX_UPLOADS_PER_MANAGER, open_upload, store_upload


@pytest.fixture(autouse=True)
def folder(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return tmp_path / "uploads"


def test_upload_is_encrypted_private_and_its_uploaders_alone(world, folder):
    ticket = store_upload(world.actor().manager_id, BytesIO(b"bo,hunter2"))
    [file] = folder.iterdir()
    assert b"hunter2" not in file.read_bytes()
    assert file.stat().st_mode & 0o077 == 0
    with open_upload(world.owner.id, ticket) as opened:
        assert opened.read() == b"bo,hunter2"
    for manager, given in [(world.manager("owner"), ticket), (world.owner, "../x")]:
        with pytest.raises(NotFound):
            open_upload(world.actor(manager).manager_id, given)


def test_upload_expires_and_the_worker_deletes_it(world, folder):
    forget_uploads()
    ticket = store_upload(world.actor().manager_id, BytesIO(b"x"))
    forget_uploads()
    assert len(list(folder.iterdir())) == 1
    with clock.fixed_at(clock.now() + LIFETIME):
        with pytest.raises(NotFound):
            open_upload(world.actor().manager_id, ticket)
        forget_uploads()
    assert not list(folder.iterdir())


def test_upload_made_while_the_clock_ran_ahead_is_not_kept_for_a_year(world, folder):
    with clock.fixed_at(clock.now() + timedelta(days=365)):
        store_upload(world.owner.id, BytesIO(b"x"))
    forget_uploads()
    assert not list(folder.iterdir())


def test_manager_keeps_only_their_latest_uploads(world, folder):
    others = store_upload(world.cashier.id, BytesIO(b"x"))
    for seconds in range(MAX_UPLOADS_PER_MANAGER + 2):
        with clock.fixed_at(clock.now() + timedelta(seconds=seconds)):
            latest = store_upload(world.owner.id, BytesIO(b"x"))
    assert len(list(folder.iterdir())) == MAX_UPLOADS_PER_MANAGER + 1
    open_upload(world.cashier.id, others).close()
    open_upload(world.owner.id, latest).close()
