import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import httpx

from faults.programs import free_port
from faults.proxy import Proxy
from tests.support.database import database_url

ROOT = Path(__file__).resolve().parents[2]
MANAGE = [sys.executable, str(ROOT / "manage.py")]


def eventually(check, seconds=90):
    """What `check` returns, once that is true."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return found


def wait_out_midnight(seconds):
    """For a test whose servers must stay on one of Nairobi's days for so long."""
    now = datetime.now(ZoneInfo("Africa/Nairobi"))
    left = 86400 - (now.hour * 3600 + now.minute * 60 + now.second)
    if left < seconds:
        time.sleep(left + 1)


def manage(*arguments, **environment):
    """Run a command in a process of its own, on the test's database."""
    env = {**os.environ, "DATABASE_URL": database_url(), **environment}
    return subprocess.run([*MANAGE, *arguments], env=env, capture_output=True, text=True)


class Process:
    """A command that runs for a `with` block, in a process group of its own."""

    def __init__(self, command, env, cwd=None):
        self.command, self.env, self.cwd = command, env, cwd

    @classmethod
    def worker(cls, **environment):
        return cls(
            [*MANAGE, "worker"], {**os.environ, "DATABASE_URL": database_url(), **environment}
        )

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile()
        self.process = subprocess.Popen(
            self.command,
            env=self.env,
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            process_group=0,
            # A shell starts its background jobs with SIGINT ignored, and that would be inherited.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        return self

    def __exit__(self, *_error):
        self.kill()
        print(self.output)  # pytest shows it if the test failed
        self._log.close()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def output(self):
        return Path(self._log.name).read_text()


class Node(Process):
    """A process that serves on `port`."""

    def __init__(self, command, env, port, cwd=None):
        super().__init__(command, env, cwd)
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    @classmethod
    def on_test_database(cls, workers=1, **environment):
        port = free_port()
        command = [*MANAGE, "serve", "--port", str(port), "--workers", str(workers)]
        return cls(command, {**os.environ, "DATABASE_URL": database_url(), **environment}, port)

    def __enter__(self):
        super().__enter__()
        try:
            eventually(self._is_up, seconds=600)
        except BaseException:
            self.__exit__()
            raise
        return self

    def _is_up(self):
        assert self.process.poll() is None, self.output
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/healthz", trust_env=False, verify=False).is_success
        return False

    def client(self, token):
        headers = {"Authorization": f"Bearer {token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)


@contextmanager
def node_behind_proxy(**options):
    """A node whose connections to PostgreSQL pass through a proxy that can fail them."""
    url = urlsplit(database_url())
    with Proxy(url.port or 5432, **options) as proxy:
        user = url.netloc.rpartition("@")[0]
        address = url._replace(netloc=f"{user}@127.0.0.1:{proxy.port}", query="sslmode=disable")
        with Node.on_test_database(DATABASE_URL=address.geturl()) as node:
            yield node, proxy
