"""Finding, starting and waiting for the programs that the harness runs."""

import contextlib
import os
import pwd
import random
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
# Below the range that outgoing connections draw on, so that a killed server gets its port back.
_PORTS = iter(random.SystemRandom().sample(range(20_000, 32_000), 12_000))


def find_program(name: str) -> str | None:
    """Look on PATH, then where Debian keeps PostgreSQL (newest first) and its daemons."""
    versions = Path("/usr/lib/postgresql").glob("[0-9]*")
    newest_first = sorted(versions, key=lambda folder: float(folder.name), reverse=True)
    folders = [*os.get_exec_path(), *(str(folder / "bin") for folder in newest_first), "/usr/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders))


def require_program(name: str) -> str:
    path = find_program(name)
    if path is None:
        raise FileNotFoundError(f"{name} is not installed. .ci/run lists Debian's packages.")
    return path


def free_port() -> int:
    for port in _PORTS:
        with contextlib.suppress(OSError), socket.create_server((HOST, port)):
            return port
    raise OSError("No port is free on loopback.")


def unprivileged() -> dict[str, Any]:
    """Arguments for `subprocess`: PostgreSQL and PgBouncer refuse to run as root."""
    if os.geteuid() != 0:
        return {}
    account = pwd.getpwnam("nobody")
    return {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}


def unprivileged_folder(prefix: str) -> Path:
    """Make a temporary folder that a program started with `unprivileged()` can write to."""
    folder = Path(tempfile.mkdtemp(prefix=prefix))
    if account := unprivileged():
        os.chown(folder, account["user"], account["group"])
    return folder


def process_tree(pid: int) -> list[int]:
    """A process and all that descend from it, parents first. Linux only."""
    children: list[str] = []
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            children += (thread / "children").read_text().split()
    return [pid, *(member for child in children for member in process_tree(int(child)))]


def signal_process_tree(pid: int, number: int) -> None:
    for member in process_tree(pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, number)


@contextlib.contextmanager
def suspended(process: subprocess.Popen[bytes]) -> Iterator[None]:
    process.send_signal(signal.SIGSTOP)  # first, so that it starts no more children
    signal_process_tree(process.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        signal_process_tree(process.pid, signal.SIGCONT)


def kill_process_tree(process: subprocess.Popen[bytes]) -> None:
    """Kill a process and its descendants. All are suspended first, so that none can react."""
    if process.poll() is None:
        with suspended(process):
            members = process_tree(process.pid)
            signal_process_tree(process.pid, signal.SIGKILL)
        process.wait()
        wait_until(lambda: not any(map(_is_alive, members)), "killed processes to end")


def _is_alive(pid: int) -> bool:
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition: Callable[[], object], what: str, *, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds:g} s for {what}.")
        time.sleep(0.1)
