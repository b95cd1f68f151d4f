"""Writes a private file whole or not at all, and leaves nothing behind if its process is killed."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import IO

PARTIAL_PREFIX = ".xradius-partial-"


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that becomes `path` once it is whole and on disk, and never before.

    It has no name until then. On a file system that cannot do that, it has a hidden name, and
    the next call for the same folder deletes it if its process has died.
    """
    folder, partial = path.parent, path.with_name(PARTIAL_PREFIX + token_hex(8))
    _delete_abandoned(folder)
    try:
        handle = _open_nameless(folder) or os.open(
            partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600
        )
    except OSError as error:  # Report the output's name, and not the temporary file's.
        raise OSError(error.errno, error.strerror, str(path)) from None
    with os.fdopen(handle, "wb") as file:
        try:
            with suppress(OSError):  # with no locks, nobody can take it for abandoned either
                fcntl.flock(handle, fcntl.LOCK_EX)
            yield file
            file.flush()
            os.fsync(handle)
            if not partial.exists():
                # The kernel ignores `src_dir_fd` here, but Python follows the link only with it.
                os.link(f"/proc/self/fd/{handle}", partial, src_dir_fd=handle)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and Path("/proc/self/fd").is_dir():
        with suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return None


def _delete_abandoned(folder: Path) -> None:
    """A process holds the lock on its partial file for as long as it lives."""
    for partial in folder.glob(f"{PARTIAL_PREFIX}*"):
        with suppress(OSError), partial.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            partial.unlink()
