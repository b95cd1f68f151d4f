"""Backups are encrypted where the server keeps them, and under a passphrase if one is given."""

import gzip
import io
import json
import os
import pty
import subprocess

import pyrage
import pytest
from cryptography.exceptions import InvalidTag
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import reverse

from backups import age, archive
from backups.models import Backup
from backups.restoring import restore
from backups.tasks import make_backups
from core.encrypted_streams import PIECE_BYTES, STORED_PIECE_BYTES
from core.errors import DomainError
from tenants.models import Tenant
from tenants.signals import attention_needed
from tests.backups.test_restore import backup_of, lost_afterwards
from tests.support.api import ok, refusal
from tests.support.world import World

PASSPHRASE = "correct hörse battery"
SIZES = [0, 1, PIECE_BYTES - 1, PIECE_BYTES, PIECE_BYTES + 1, 3 * PIECE_BYTES]


@pytest.fixture(autouse=True)
def _quick_and_apart(monkeypatch, settings, tmp_path):
    monkeypatch.setattr(age, "WORK_FACTOR", 10)
    settings.MEDIA_ROOT = tmp_path / "files"


def encrypted(content):
    file = io.BytesIO()
    with age.encrypt_into(file, PASSPHRASE) as clear:
        clear.write(content)
    return file.getvalue()


@pytest.mark.parametrize("size", SIZES)
def test_another_implementation_of_age_reads_what_we_write(size):
    content = os.urandom(size)
    assert pyrage.passphrase.decrypt(encrypted(content), PASSPHRASE) == content


@pytest.mark.only_on("sqlite")
@pytest.mark.needs("age")
def test_we_read_what_the_age_program_writes(tmp_path):
    content = os.urandom(2 * PIECE_BYTES)
    (tmp_path / "clear").write_bytes(content)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{PASSPHRASE}\n".encode() * 2)
    command = ["age", "--passphrase", "--output", tmp_path / "locked", tmp_path / "clear"]
    # With no terminal of its own, it asks at standard input.
    subprocess.run(command, stdin=terminal, start_new_session=True, check=True, timeout=120)
    os.close(keyboard), os.close(terminal)

    with age.decrypt_from((tmp_path / "locked").open("rb"), PASSPHRASE) as clear:
        assert clear.read() == content


@pytest.mark.parametrize("size", SIZES)
def test_a_stored_file_reads_back_from_any_position(size):
    content = os.urandom(size)
    name = default_storage.save("folder/file", ContentFile(content))

    with default_storage.open(name) as file:
        file.seek(size // 2)
        assert (file.read(), file.seek(0), file.read()) == (content[size // 2 :], 0, content)
    assert default_storage.size(name) == size


def test_a_stored_file_that_is_cut_at_a_piece_or_under_another_key_does_not_read(settings):
    name = default_storage.save("folder/file", ContentFile(bytes(2 * PIECE_BYTES)))
    cut = default_storage.save("folder/cut", ContentFile(bytes(2 * PIECE_BYTES)))
    path = settings.MEDIA_ROOT / cut
    path.write_bytes(path.read_bytes()[:-STORED_PIECE_BYTES])

    with default_storage.open(cut) as file, pytest.raises(InvalidTag):
        file.read()
    settings.XRADIUS_ENCRYPTION_KEY = "another key"
    with default_storage.open(name) as file, pytest.raises(InvalidTag):
        file.read()


def made(world, **details):
    order = ok(world.api().post("backups", request_id="k", **details))
    assert make_backups()
    return world.api().get(f"backups/{order['id']}/download")


def test_what_the_server_keeps_is_encrypted_even_with_no_passphrase(world, settings):
    world.subscriber(password="hunter2")

    download = b"".join(made(world).streaming_content)

    [kept] = settings.MEDIA_ROOT.glob("*/*")
    assert b"hunter2" in gzip.decompress(download)
    assert download[10:30] not in kept.read_bytes()


def test_an_ordered_backup_restores_only_with_its_passphrase_which_is_not_kept(db):
    with lost_afterwards():
        world = World()
        download = made(world, passphrase=PASSPHRASE)
        file, api = io.BytesIO(b"".join(download.streaming_content)), world.api()
        assert download["Content-Disposition"].endswith('.jsonl.gz.age"')
        assert (Backup.unscoped.get().passphrase, api.results("backups")[0]["encrypted"]) == (
            "",
            True,
        )
        assert ok(api.post("backups", request_id="k", passphrase=PASSPHRASE))["replay"]
        for other in ({}, {"passphrase": "another passphrase"}):
            assert refusal(api.post("backups", request_id="k", **other))[0] == 409
        assert refusal(api.do("backups", passphrase="short")) == (400, "invalid")

    damaged = io.BytesIO(file.getvalue()[:-1])
    for source, passphrase, reason in [
        (file, "", "passphrase_required"),
        (file, "wrong", "wrong_passphrase"),
        (damaged, PASSPHRASE, "bad_backup"),
    ]:
        with pytest.raises(DomainError) as error:
            restore(source, passphrase=passphrase)
        assert (error.value.reason, Tenant.objects.count()) == (reason, 0)
    assert restore(file, passphrase=PASSPHRASE).tenant == world.tenant.slug
    own = Backup.unscoped.get()
    assert (own.status, own.due_at) == ("ready", None)  # never made again without its passphrase


def test_a_backup_does_not_hold_the_passphrase_of_one_that_waits(world):
    ok(world.api().do("backups", passphrase="a plain passphrase"))
    assert b"a plain passphrase" not in gzip.decompress(backup_of(world.tenant).getvalue())


def test_a_failed_backup_forgets_its_passphrase_and_calls_for_attention(world, monkeypatch):
    reasons = []

    def note(reason, **_signal):
        reasons.append(reason)

    attention_needed.connect(note)  # until `note` is collected
    monkeypatch.setattr(archive, "MAX_LINE_BYTES", 10)

    assert refusal(made(world, passphrase=PASSPHRASE)) == (422, "file_failed")
    assert (Backup.unscoped.get().passphrase, reasons) == ("", ["backup_failed"])


@pytest.mark.parametrize("saved", ["{}", "{}\n", "\ufeff{}\r\nsecond line"])
def test_the_commands_take_the_passphrase_from_a_file(db, tmp_path, capsys, saved):
    backup, secret = tmp_path / "backup", tmp_path / "passphrase"
    secret.write_bytes(saved.format(PASSPHRASE).encode())
    with lost_afterwards():
        slug = World().tenant.slug
        call_command("backup", "--tenant", slug, "--output", backup, "--passphrase-file", secret)
    assert pyrage.passphrase.decrypt(backup.read_bytes(), PASSPHRASE).startswith(b"\x1f\x8b")
    with pytest.raises(CommandError, match="--passphrase-file"):
        call_command("restore", backup)
    capsys.readouterr()

    call_command("restore", backup, "--passphrase-file", secret, "--json")

    assert json.loads(capsys.readouterr().out)["tenant"] == slug


def test_the_page_takes_a_passphrase_typed_twice_and_says_how_to_restore(world):
    browser = Client()
    browser.force_login(world.owner, "xradius.signin.backend.ManagerBackend")
    form = browser.get(reverse("admin:backup_order")).url

    mistyped = browser.post(form, {"passphrase": PASSPHRASE, "repeated": PASSPHRASE[:-1]})
    assert (mistyped.status_code, Backup.unscoped.exists()) == (400, False)
    done = browser.post(form, {"passphrase": PASSPHRASE, "repeated": PASSPHRASE}, follow=True)

    assert Backup.unscoped.get().passphrase == PASSPHRASE
    assert f"xradius resume --tenant {world.tenant.slug}" in done.text
