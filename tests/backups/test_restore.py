"""Backups in this process. test_move.py carries one to the other database."""

import gzip
import io
import json
import re
import stat
from contextlib import contextmanager
from datetime import timedelta

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.db import transaction

from backups import archive
from backups.contents import ID_GAP, backed_up_models, is_left_out
from backups.restoring import restore
from backups.resuming import resume
from backups.services import write_backup
from backups.tasks import make_backups
from books.models import Dismissal
from books.reconciliation import reconcile
from books.tasks import make_exports
from cards.tasks import make_cards
from core import clock
from core.errors import DomainError
from core.signals import series_opened
from submissions.models import Submission
from tenants.actors import Actor
from tenants.models import Tenant
from tests.books.trade import trade
from tests.radius.router import body, report
from tests.support.api import ok, refusal
from tests.support.database import dump
from tests.support.world import World
from wallets.models import Subscriber
from xradius.signin.models import Authenticator


@contextmanager
def lost_afterwards():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def backup_of(tenant):
    file = io.BytesIO()
    write_backup(tenant, file)
    return file


def lost_backup(**details):
    with lost_afterwards():
        world = World(**details)
        subscriber = world.subscriber(balance=10_00)
        return world, subscriber, backup_of(world.tenant)


def fill_every_table(world):
    api = world.api()
    ok(api.post("webhook-endpoints", url="https://hooks.example.com/x"))
    did = trade(world)
    packet = report(did.ann.username, "Stop", 60, 5, 50)
    assert (
        world.api(world.radius).call("POST", "radius/accounting", body(packet)).status_code == 204
    )
    assert refusal(api.do("cards/redeem", code="0" * 16, user_id=did.ann.id))[0] == 404
    ok(api.do("exports", kind="users", note="tab\t line\n back\\slash \\N"))
    ok(api.do("backups"))
    Dismissal.unscoped.create(tenant=world.tenant, line=did.deposit)
    Authenticator.unscoped.create(tenant=world.tenant, manager=world.owner, secret="A", last_step=1)
    Submission.of(world.tenant).update(payload='{"z":0.10000000000000000001,"a":"\\u0000"}')
    return did


def test_every_model_is_backed_up_or_left_out_by_name():
    assert {model for model in apps.get_models() if not is_left_out(model)} == set(
        backed_up_models()
    )


def test_every_row_comes_back_as_it_was_under_a_new_encryption_key(db, settings):
    with lost_afterwards():
        world = World()
        fill_every_table(world)
        file, before = backup_of(world.tenant), dump(world.tenant)
    settings.XRADIUS_ENCRYPTION_KEY = "another key altogether"

    restore(file)

    after = dump(world.tenant)
    assert after["audit_log"].pop()["action"] == "tenant.restored"
    assert after == {**before, "tenants": [{**before["tenants"][0], "paused": True}]}
    assert reconcile(world.tenant) == []


def test_a_backup_holds_nothing_of_another_tenant(world):
    world.subscriber(username="ours")
    alone = gzip.decompress(backup_of(world.tenant).getvalue()).splitlines()
    fill_every_table(World())

    beside = gzip.decompress(backup_of(world.tenant).getvalue()).splitlines()

    assert beside[1:-1] == alone[1:-1]
    assert b'"ours"' in b"".join(alone)


def test_a_restored_tenant_is_paused_until_it_is_resumed(db):
    with lost_afterwards():
        world = World()
        did, api = trade(world), world.api()
        export = ok(api.post("exports", kind="users", request_id="made"))["id"]
        make_exports()
        ok(api.do("backups"))
        last_line, file = world.lines.last().id, backup_of(world.tenant)
    restore(file)

    def deposit():
        return api.post(f"users/{did.ann.id}/deposit", amount=1, request_id="k")

    assert refusal(deposit()) == (503, "tenant_paused")
    assert refusal(api.get(f"exports/{export}/download")) == (404, "file_expired")
    assert (make_cards(), make_backups()) == (False, False)

    resumed = resume(Actor.system(world.tenant))

    assert (resumed.next_invoice_number, resumed.live_tokens, resumed.unused_cards) == (7, 2, 4)
    assert ok(deposit())["journal_id"] > last_line + ID_GAP
    assert ok(api.post("exports", kind="users", request_id="made"))["replay"]
    assert (make_cards(), make_backups()) == (True, True)
    with pytest.raises(DomainError, match="not paused"):
        resume(Actor.system(world.tenant))


def test_tenants_of_one_installation_move_into_another_one_by_one(db):
    with lost_afterwards():
        worlds = [World(), World()]
        for world in worlds * 2:
            world.subscriber(balance=1_00)
        backups = [backup_of(world.tenant) for world in worlds]

    for world, file in zip(worlds, backups, strict=True):
        restore(file)
        resume(Actor.system(world.tenant))
        world.subscriber(balance=1_00)

    assert [(w.lines.count(), reconcile(w.tenant)) for w in worlds] == [(3, []), (3, [])]


def refused(file):
    before = [model._base_manager.count() for model in backed_up_models()]
    with pytest.raises(DomainError) as error:
        restore(file)
    assert [model._base_manager.count() for model in backed_up_models()] == before
    return error.value.reason


def rewritten(file, change):
    """The backup with `change` applied to its tables, under a right checksum."""
    about, other = archive.verify(file), io.BytesIO()
    tables = {
        t.name: archive.ArchivedTable(t.name, t.columns, list(t.rows)) for t in archive.tables(file)
    }
    change(tables)
    archive.write(other, about, tables.values())
    return other


def test_a_tenant_that_is_there_already_is_refused(world):
    assert refused(backup_of(world.tenant)) == "tenant_taken"


def test_taken_ids_are_refused_and_nothing_is_left_behind(world):
    _lost, subscriber, file = lost_backup()
    Subscriber.unscoped.create(id=subscriber.id, tenant=world.tenant, username="x")

    assert refused(file) == "ids_taken"


def test_a_damaged_file_is_refused(db):
    assert refused(io.BytesIO(lost_backup()[2].getvalue()[:-9])) == "bad_backup"


def test_a_file_with_other_columns_is_refused(db):
    file = rewritten(lost_backup()[2], lambda tables: tables["wallets"].columns.append("new"))

    assert refused(file) == "bad_backup"


def test_a_row_that_points_into_another_tenant_is_refused(world):
    def point_abroad(tables):
        subscribers = tables["subscribers"]
        subscribers.rows[0][subscribers.columns.index("manager_id")] = world.owner.id

    assert refused(rewritten(lost_backup()[2], point_abroad)) == "bad_backup"
    assert Tenant.objects.count() == 1


def back_up(world, output):
    call_command("backup", "--tenant", world.tenant.slug, "--output", output, "--json")


def test_the_command_writes_a_private_file_over_an_old_one(world, tmp_path, capsys):
    output = tmp_path / "backup"
    output.write_text("old")
    output.chmod(0o644)

    back_up(world, output)

    assert json.loads(capsys.readouterr().out)["rows"]["managers"] == 1
    assert (stat.S_IMODE(output.stat().st_mode), list(tmp_path.iterdir())) == (0o600, [output])
    assert archive.verify(io.BytesIO(output.read_bytes()))["tenant"] == world.tenant.slug


def test_a_folder_that_takes_no_file_is_named_as_it_was_given(world):
    with pytest.raises(CommandError, match="'/proc/backup'"):
        back_up(world, "/proc/backup")


def test_a_backup_that_fails_leaves_the_old_file_as_it_was(world, tmp_path, monkeypatch):
    output = tmp_path / "backup"
    output.write_text("old")
    monkeypatch.setattr(archive, "MAX_LINE_BYTES", 10)

    for target in (output, tmp_path, tmp_path / "no" / "folder"):
        with pytest.raises(CommandError) as error:
            back_up(world, target)
        assert error.value.returncode == 2

    assert (output.read_text(), list(tmp_path.iterdir())) == ("old", [output])


def test_each_resume_of_one_backup_opens_another_series_unless_nothing_traded(db):
    with lost_afterwards():
        world = World()
        subscriber, plan = world.subscriber(), world.plan()
        world.activate(subscriber, plan)
        file = backup_of(world.tenant)
        lost = world.activate(subscriber, plan).invoice
    opened, numbers = [], []

    def note(tenant, previous_series, **_signal):
        opened.append((previous_series, tenant.series))

    series_opened.connect(note)  # until `note` is collected
    for minutes, nothing_traded in enumerate([False, False, True]):
        with lost_afterwards(), clock.fixed_at(clock.now() + timedelta(minutes=minutes)):
            restore(file)
            resumed = resume(Actor.system(world.tenant), nothing_traded=nothing_traded)
            invoice = world.activate(subscriber, plan).invoice
            numbers.append((invoice.series, invoice.number))
            assert invoice.series == resumed.series

    first, second, moved = numbers
    assert (lost.series, lost.number) == moved < first < second
    assert opened == [(1, first[0]), (1, second[0])]


def test_a_seal_survives_a_restore_and_a_feed_reader_is_told_of_the_new_series(db, capsys):
    with lost_afterwards():
        world = World()
        subscriber, api = world.subscriber(balance=1_00), world.api()
        call_command("reconcile", "--tenant", world.tenant.slug, "--json")
        [seal] = set(re.findall(r'"seal": "([^"]+)"', capsys.readouterr().out))
        file = backup_of(world.tenant)
    restore(file)
    resume(Actor.system(world.tenant))
    world.deposit(subscriber, 2_00)

    call_command("reconcile", "--tenant", world.tenant.slug, "--seal", seal)
    stale = api.get("feed?after=2&series=1")

    assert (refusal(stale), stale.json()["details"]["position"]) == ((409, "series_changed"), 1)
