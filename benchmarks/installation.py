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

import django
import httpx

from faults.programs import HOST, free_port, kill_process_tree, process_tree, wait_until

ROOT = Path(__file__).resolve().parents[1]
MANAGE = [sys.executable, str(ROOT / "manage.py")]

_ADD_PLAN = """
from activations.plans import add_plan
from tenants.actors import Actor
from tenants.services import tenant_named
system = Actor.system(tenant_named("isp"))
add_plan(system, name={name!r}, price={price}, duration=1, duration_unit="months")
"""


@dataclass
class Server:
    port: int
    pid: int

    def processes(self, *, of_worker: bool = False) -> list[int]:
        """The ids of its web processes or, if asked, of its background worker."""
        return [
            pid
            for pid in process_tree(self.pid)[1:]
            if (b"\0worker\0" in Path(f"/proc/{pid}/cmdline").read_bytes()) == of_worker
        ]

    def memory_mb(self, *, of_worker: bool = False, field: str = "VmRSS") -> float:
        """The resident size of the largest of those."""
        sizes = [
            int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
            for pid in self.processes(of_worker=of_worker)
        ]
        return max(sizes) / 1024

    def wait_until_loaded(self, workers: int) -> None:
        """A server listens before its web processes have loaded, so make several requests."""
        for _request in range(4 * workers):
            httpx.get(f"http://{HOST}:{self.port}/healthz", timeout=120, trust_env=False)


def cpu_seconds(pids: Sequence[int]) -> float:
    """The CPU time of those processes that still run, and of the children they have waited for."""
    stats = [path for pid in pids if (path := Path(f"/proc/{pid}/stat")).exists()]
    fields = [path.read_text().rpartition(")")[2].split() for path in stats]
    return sum(int(ticks) for row in fields for ticks in row[11:15]) / os.sysconf("SC_CLK_TCK")


@contextmanager
def running_server(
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
            kill_process_tree(process)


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

    def timed(self, step: str, *command: str, max_mb: float = inf) -> Any:
        """Print a command's time, from its start, and its peak memory. Returns its JSON."""
        started_at = monotonic()
        with subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE) as process:
            output = process.stdout.read() if process.stdout else b""
            _pid, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"{step} failed: {output[:2000]!r}")
        seconds, megabytes = monotonic() - started_at, usage.ru_maxrss // 1024
        print(f"  {step:<20}{seconds:6.1f} s{megabytes:6} MB", flush=True)
        if megabytes > max_mb:
            raise SystemExit(f"{step} took more than {max_mb} MB.")
        return json.loads(output)

    def run_python(self, source: str) -> None:
        subprocess.run([*self._manage, "shell", "-v0", "-c", source], env=self.env, check=True)

    def set_up_django(self) -> None:
        """Let this process use the installation's models. Import them only afterwards."""
        os.environ.update(self.env, DJANGO_SETTINGS_MODULE="xradius.settings")
        django.setup()

    def add_monthly_plan(self, name: str, price: int) -> None:
        """Add a plan to the tenant `isp`. The price is in minor units."""
        self.run_python(_ADD_PLAN.format(name=name, price=price))

    def import_subscribers(self, file: Path, slug: str = "isp") -> None:
        self.manage("import_subscribers", str(file), "--tenant", slug)

    def create_tenant(self) -> str:
        """Make the tenant `isp`, and return the owner's token."""
        return str(self.manage("create_tenant", "isp", "--currency", "USD")["token"])

    def create_kenyan_tenant(self, slug: str = "isp") -> str:
        """Make a tenant that can take M-Pesa and read local phones. Returns the owner's token."""
        in_kenya = ("--currency", "KES", "--timezone", "Africa/Nairobi")
        return str(self.manage("create_tenant", slug, *in_kenya)["token"])

    @contextmanager
    def serving(self, workers: int) -> Iterator[Server]:
        port = free_port()
        command = [*self._manage, "serve", "--port", str(port), "--workers", str(workers)]
        # A node's worker takes its code from the current folder.
        with running_server(command, port, self.env, self._code) as server:
            yield server
