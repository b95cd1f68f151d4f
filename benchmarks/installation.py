"""An installation of X-Radius for a benchmark: default settings, on a database of its own."""

import json
import os
import re
import socket
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from pathlib import Path
from tempfile import TemporaryFile
from time import monotonic
from typing import Any

from faults.programs import HOST, family, free_port, kill_family, wait_until

ROOT = Path(__file__).resolve().parents[1]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


@dataclass
class Server:
    port: int
    pid: int

    def processes(self, *, of_worker: bool = False) -> list[int]:
        """The ids of its web processes or, if asked, of its background worker."""
        return [
            pid
            for pid in family(self.pid)[1:]
            if (b"\0worker\0" in Path(f"/proc/{pid}/cmdline").read_bytes()) == of_worker
        ]

    def memory_mb(self, *, of_worker: bool = False, field: str = "VmRSS") -> float:
        """The resident size of the largest of those."""
        sizes = [
            int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
            for pid in self.processes(of_worker=of_worker)
        ]
        return max(sizes) / 1024


@contextmanager
def listening(
    command: Sequence[str], port: int, env: dict[str, str], cwd: Path = ROOT
) -> Iterator[Server]:
    """Run a server. Its log goes to a file, so that it pays for its logging."""

    def is_up() -> bool:
        if process.poll() is not None:
            log.seek(0)
            raise SystemExit(log.read().decode())
        with socket.socket() as probe:
            return probe.connect_ex((HOST, port)) == 0

    with TemporaryFile() as log:
        process = subprocess.Popen(command, env=env, cwd=cwd, stdout=log, stderr=log)
        try:
            wait_until(is_up, "the server to start")
            yield Server(port, process.pid)
        finally:
            kill_family(process)


class Installation:
    def __init__(self, folder: Path, database_url: str = "", code: Path = ROOT) -> None:
        self._code, self._manage = code, [sys.executable, str(code / "manage.py")]
        self.folder = folder
        self.env = {
            **os.environ,
            "XRADIUS_DATA_DIR": str(folder),
            "DATABASE_URL": database_url,
            "XRADIUS_WEBHOOK_ALLOWED_HOSTS": HOST,  # where the benchmarks' receivers listen
        }

    def manage(self, *arguments: str) -> Any:
        """The JSON of a command that must succeed."""
        command = [*self._manage, *arguments, "--json"]
        return json.loads(subprocess.check_output(command, env=self.env))

    def timed(self, step: str, *command: str, most_mb: float = inf) -> Any:
        """Print a command's time, from its start, and its peak memory. Returns its JSON."""
        started_at = monotonic()
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE) as process:
            output = process.stdout.read() if process.stdout else b""
            _pid, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{step} failed: {output[:2000]!r}")
        seconds, megabytes = monotonic() - started_at, usage.ru_maxrss // 1024
        print(f"  {step:<20}{seconds:6.1f} s{megabytes:6} MB", flush=True)
        if megabytes > most_mb:
            raise SystemExit(f"{step} took more than {most_mb} MB.")
        return json.loads(output)

    def open_tenant(self, then: str = "") -> str:
        """Make the tenant `isp`, run the Python in `then`, and return the owner's token."""
        token = self.manage("create_tenant", "isp", "--currency", "USD")["token"]
        if then:
            subprocess.run([*self._manage, "shell", "-v0", "-c", then], env=self.env, check=True)
        return str(token)

    def open_kenyan_tenant(self, slug: str = "isp") -> str:
        """Make a tenant that can take M-Pesa and read local phones. Returns the owner's token."""
        in_kenya = ("--currency", "KES", "--timezone", "Africa/Nairobi")
        return str(self.manage("create_tenant", slug, *in_kenya)["token"])

    @contextmanager
    def serving(self, workers: int) -> Iterator[Server]:
        port = free_port()
        command = [*self._manage, "serve", "--port", str(port), "--workers", str(workers)]
        # A node's worker takes its code from the current folder.
        with listening(command, port, self.env, self._code) as server:
            yield server
