"""What a backup leaves behind, and what it shows of itself after a restore."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command

from backups import age
from backups.management import passphrases
from backups.models import Backup
from backups.restoring import restore
from backups.tasks import make_backups
from tests.backups.test_restore import back_up, lost_afterwards
from tests.support.api import ok
from tests.support.console import Operator, text_of
from tests.support.world import World

KILLED_WHILE_WRITING = """
import os, sys
from pathlib import Path
from files.atomic import atomic_file
if sys.argv[2] == "named":
    vars(os).pop("O_TMPFILE", None)
with atomic_file(Path(sys.argv[1])) as file:
    file.write(b"secrets")
    file.flush()
    os._exit(9)
"""


def kill_while_writing(output, how):
    command = [sys.executable, "-c", KILLED_WHILE_WRITING, output, how]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 9


def skip_without_nameless_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except (AttributeError, OSError):
        pytest.skip(f"{folder} has no nameless files")


def test_a_killed_backup_leaves_no_file(tmp_path):
    skip_without_nameless_files(tmp_path)
    kill_while_writing(tmp_path / "backup", "nameless")
    assert list(tmp_path.iterdir()) == []


def test_where_a_file_needs_a_name_the_next_backup_deletes_the_killed_ones(world, tmp_path):
    kill_while_writing(tmp_path / "monday", "named")
    assert len(list(tmp_path.iterdir())) == 1

    back_up(world, tmp_path / "tuesday")

    assert [path.name for path in tmp_path.iterdir()] == ["tuesday"]


@pytest.mark.parametrize("passphrase", ["", "a long passphrase"])
def test_a_restored_backup_lists_itself_as_made(db, monkeypatch, passphrase):
    monkeypatch.setattr(age, "WORK_FACTOR", 2)
    with lost_afterwards():
        world = World()
        backup_id = ok(world.api().do("backups", passphrase=passphrase))["id"]
        make_backups()
        file = io.BytesIO(world.api().get(f"backups/{backup_id}/download").getvalue())

    restore(file, passphrase=passphrase)

    page = text_of(Operator(world.owner).open("backups"))
    assert ("Failed" in page, "Being made" in page, "No longer kept" in page) == (
        False,
        False,
        True,
    )


def test_the_page_makes_a_backup_in_clear_only_when_told_to(world):
    owner = Operator(world.owner)
    assert owner.submit("backup_order").status_code == 400
    assert not Backup.unscoped.exists()
    owner.submit("backup_order", in_clear="on")
    assert Backup.unscoped.get().encrypted is False


@pytest.mark.parametrize(("options", "is_encrypted"), [([], True), (["--no-passphrase"], False)])
def test_at_a_terminal_the_command_asks_for_a_passphrase(
    world, tmp_path, monkeypatch, options, is_encrypted
):
    monkeypatch.setattr(age, "WORK_FACTOR", 2)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr(passphrases, "getpass", lambda _prompt: "a long passphrase")
    output = tmp_path / "backup"

    call_command("backup", "--tenant", world.tenant.slug, "--output", output, *options)

    assert age.is_encrypted(io.BytesIO(output.read_bytes())) == is_encrypted
