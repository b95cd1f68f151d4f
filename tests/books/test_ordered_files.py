"""The life of an ordered file, whatever happens to the worker."""

import stat
from datetime import timedelta

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.db import OperationalError

from backups.tasks import make_backups
from books import ordered_files
from books.models import Export
from books.tasks import make_exports
from core import clock, jobs
from core.jobs import ClaimLost, claim
from tests.support.api import ok, refusal
from tests.support.node import eventually


@pytest.fixture
def stored(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return lambda: [path for path in tmp_path.rglob("*") if path.is_file()]


def order(world, key="k"):
    return world.api().post("exports", kind="users", request_id=key)


def status(world):
    return Export.of(world.tenant).get().status


def after(wait):
    return clock.fixed_at(clock.now() + wait)


def content_of(file):
    with default_storage.open(file.relative_to(settings.MEDIA_ROOT)) as opened:
        return opened.read()


def test_a_file_is_private_and_expires_but_its_key_stays_bound(world, stored):
    api = world.api()
    path = f"exports/{ok(order(world))['id']}"
    assert refusal(api.get(f"{path}/download")) == (422, "file_pending")
    assert (make_exports(), make_exports()) == (True, False)

    [file] = stored()
    response = api.get(f"{path}/download")
    assert b"".join(response.streaming_content) == content_of(file) != file.read_bytes()
    assert (stat.S_IMODE(file.stat().st_mode), response["Cache-Control"]) == (0o600, "no-store")
    assert ok(api.get(path))["size_bytes"] == len(content_of(file))
    assert api.results("audit-log")[-1]["action"] == "export.downloaded"

    with after(ordered_files.KEPT_FOR):
        assert refusal(api.get(f"{path}/download")) == (404, "file_expired")
        assert (make_exports(), make_exports(), stored()) == (True, False, [])
    assert (ok(api.get(path))["expired"], ok(order(world))["replay"]) == (
        True,
        True,
    )


def test_a_worker_that_dies_after_storing_leaves_no_second_file(world, stored, monkeypatch):
    order(world)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ordered_files, "holding_claim", lambda *_job, **_due: die())
        make_exports()
    assert (status(world), len(stored()), make_exports()) == ("pending", 1, False)

    with after(jobs.RENEWABLE_LEASE):
        make_exports()

    assert (status(world), len(stored())) == ("ready", 1)


def die():
    raise KeyboardInterrupt


def test_a_slow_worker_that_was_overtaken_takes_its_file_away(world, stored):
    def overtaken(_export, file):
        file.write(b"late")
        with after(jobs.RENEWABLE_LEASE):
            make_exports()

    order(world)
    with pytest.raises(ClaimLost):
        ordered_files.work_on_next(Export, overtaken)

    [file] = stored()
    assert (status(world), b"username" in content_of(file)) == ("ready", True)


def test_a_file_that_cannot_be_made_fails_and_leaves_nothing(world, stored):
    def full_disk(_export, _file):
        raise OSError("No space left on device")

    export_id = ok(order(world))["id"]
    ordered_files.work_on_next(Export, full_disk)

    assert (status(world), stored()) == ("failed", [])
    assert refusal(world.api().get(f"exports/{export_id}/download")) == (422, "file_failed")


def test_a_database_fault_is_tried_again_but_not_for_ever(world):
    def away(_export, _file):
        raise OperationalError

    order(world)
    for attempt in range(ordered_files.MAX_ATTEMPTS):
        with after(timedelta(hours=attempt)), pytest.raises(OperationalError):
            ordered_files.work_on_next(Export, away)
    assert status(world) == "pending"
    with after(timedelta(days=1)):
        ordered_files.work_on_next(Export, away)
    assert status(world) == "failed"


def test_long_work_keeps_its_lease(transactional_db, world, monkeypatch):
    monkeypatch.setattr(jobs, "RENEW_SECONDS", 0.01)
    order(world)
    job = claim(Export.unscoped.all(), timedelta(0))
    first_due = job.due_at

    with jobs.renewing_lease(job):
        eventually(lambda: Export.unscoped.get().due_at >= first_due + jobs.RENEWABLE_LEASE)

    assert claim(Export.unscoped.all(), jobs.RENEWABLE_LEASE) is None


def test_too_many_waiting_orders_are_throttled_but_a_bound_key_replays(world, monkeypatch):
    monkeypatch.setattr(ordered_files, "MAX_PENDING", 1)

    assert [order(world, key).status_code for key in "aba"] == [202, 429, 200]
    make_exports()
    assert order(world, "b").status_code == 202


def test_past_the_cap_a_managers_oldest_files_go_and_nobody_elses(world, stored, monkeypatch):
    monkeypatch.setattr(Export, "most_kept", 2)
    ok(world.api(world.cashier).do("exports", kind="users"))
    for key in "abcd":
        order(world, key)
    while make_exports():
        pass
    expired = [export["expired"] for export in world.api().results("exports")]
    assert (expired, len(stored())) == ([False, True, True, False, False], 3)


def test_the_newest_backup_is_never_deleted_by_age(world, stored):
    api = world.api()

    def expired():
        while make_backups():
            pass
        return [backup["expired"] for backup in api.results("backups")]

    ids = [ok(api.do("backups"))["id"] for _ in range(2)]
    assert expired() == [False, False]
    for days in range(365, 375):
        with after(timedelta(days=days)):
            assert (expired(), len(stored())) == ([True, False], 1)
            assert api.get(f"backups/{ids[1]}/download").getvalue()
    with after(timedelta(days=376)):
        ok(api.do("backups"))
        assert (expired(), len(stored())) == ([True, True, False], 1)
