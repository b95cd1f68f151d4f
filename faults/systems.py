"""The two set-ups that the harness runs, each with the faults that apply to it.

A fault is a method that breaks something, and then repairs only what an operator would.
"""

import contextlib
import resource
import signal
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from typing import Any, Self

from faults.nodes import CHECKOUT, Installation, Node, Service
from faults.programs import process_tree, signal_process_tree, suspended, wait_until
from faults.proxy import Fate, Proxy
from faults.replication import DATABASE, Pair

BAD_NETWORK = dict.fromkeys(set(Fate) - {Fate.PASS}, 0.01)
OUTAGE_SECONDS = 12  # longer than a caller may be kept waiting
CRASH_LOOP_SECONDS = 6  # a node stops on purpose if a web process dies twice within this time

Fault = Callable[[], None]


class System:
    """Two nodes, each behind a lossy network, and one more worker."""

    def __init__(self, rng: Random, python_path: Sequence[Path] = (CHECKOUT,)) -> None:
        self.rng = rng
        self.web_memory_bytes = 0  # the most that any web process has had resident
        self._python_path = python_path
        self._replaced_at = 0.0

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="xradius-")))
            url = self._provide_database(stack, folder)
            self.installation = Installation(folder, url)
            self.installation.install(*self._python_path)
            self.nodes = [stack.enter_context(Node(self.installation, name)) for name in "ab"]
            for node in self.nodes:
                node.wait_until_healthy()
            self.worker = stack.enter_context(Service(self.installation, "worker", "worker"))
            self.services = [*self.nodes, self.worker]
            self.networks = [
                stack.enter_context(
                    Proxy(node.port, seed=self.rng.getrandbits(32), odds=BAD_NETWORK)
                )
                for node in self.nodes
            ]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, Exception):
            error.add_note(self.log_tails())
        self._stack.close()

    def log_tails(self) -> str:
        trouble = []
        for service in self.services:
            lines = service.log.read_text(errors="replace").splitlines()
            trouble.append(f"The end of {service.log.name}:")
            trouble += [line for line in lines if " INFO " not in line][-10:]
        return "\n".join(trouble)

    def watch_memory(self) -> None:
        """Start sampling peak memory. Only a process's growth just before a kill is missed."""
        closing = threading.Event()

        def watch() -> None:
            while not closing.wait(0.5):
                peaks = (node.web_memory_bytes() for node in self.nodes)
                self.web_memory_bytes = max(self.web_memory_bytes, *peaks)

        self._stack.callback(closing.set)
        threading.Thread(target=watch, daemon=True).start()

    def faults(self) -> dict[Fault, int]:
        """Each fault, and its share of a run."""
        return {self.kill_node: 8, self.kill_node_process: 8, self.kill_worker: 6}

    def query(self, statement: str) -> list[tuple[Any, ...]]:
        raise NotImplementedError

    def deadlocks(self) -> int:
        return 0

    def kill_node(self) -> None:
        node = self.rng.choice(self.nodes)
        node.kill()
        node.start()
        node.wait_until_healthy()

    def kill_node_process(self) -> None:
        """Kill a node's web process or its worker, which the node must replace by itself."""
        node = self.rng.choice(self.nodes)
        time.sleep(max(self._replaced_at + CRASH_LOOP_SECONDS - time.monotonic(), 0))
        before = process_tree(node.process.pid)
        signal_process_tree(self.rng.choice(before[1:]), signal.SIGKILL)
        wait_until(
            lambda: set(process_tree(node.process.pid)) - set(before), "a process to be replaced"
        )
        self._replaced_at = time.monotonic()

    def kill_worker(self) -> None:
        self.worker.kill()
        self.worker.start()

    def _provide_database(self, stack: contextlib.ExitStack, folder: Path) -> str:
        raise NotImplementedError


class OnSqlite(System):
    def faults(self) -> dict[Fault, int]:
        return super().faults() | {self.fill_disk: 8}

    def query(self, statement: str) -> list[tuple[Any, ...]]:
        with contextlib.closing(sqlite3.connect(self._path, timeout=60)) as connection, connection:
            return connection.execute(statement).fetchall()

    def fill_disk(self) -> None:
        """Let no file grow past a point within the write-ahead log, so that writes are torn."""
        limit_bytes = self.rng.randrange(100_000)
        errors_before = self._count_disk_errors()
        for service in self.services:
            service.limit_file_size(limit_bytes)
        wait_until(lambda: self._count_disk_errors() > errors_before, "the full disk to be noticed")
        time.sleep(1)
        for service in self.services:
            service.limit_file_size(resource.RLIM_INFINITY)

    def _count_disk_errors(self) -> int:
        return sum(node.log.read_text().count("disk I/O error") for node in self.nodes)

    def _provide_database(self, stack: contextlib.ExitStack, folder: Path) -> str:
        self._path = folder / "xradius.sqlite3"
        return f"sqlite:///{self._path}"


class OnPostgres(System):
    """The nodes reach a primary and its synchronous standby through PgBouncer."""

    def faults(self) -> dict[Fault, int]:
        return super().faults() | {
            self.drop_commit_replies: 6,
            self.cut_database_links: 2,
            self.crash_primary: 4,
            self.promote_standby: 2,
            self.kill_pgbouncer: 2,
            self.hang_primary: 1,
            self.lose_standby: 1,
            self.hang_pgbouncer: 1,
        }

    def query(self, statement: str) -> list[tuple[Any, ...]]:
        return self._pair.primary.query(statement, DATABASE)

    def deadlocks(self) -> int:
        return self._pair.deadlocks()

    def drop_commit_replies(self) -> None:
        port, seed = self._pair.primary.port, self.rng.getrandbits(32)
        with Proxy(port, seed=seed, odds={Fate.DROP_REPLY: 0.3}, only=b"COMMIT\0") as link:
            self._pair.pgbouncer.point_at(link.port)
            wait_until(lambda: link.fates[Fate.DROP_REPLY] >= 20, "commits")
            self._pair.pgbouncer.point_at(port)

    def cut_database_links(self) -> None:
        """Break PgBouncer's connections to the primary at any statement, before or after it."""
        port, seed = self._pair.primary.port, self.rng.getrandbits(32)
        odds = {Fate.DROP_REQUEST: 0.03, Fate.DROP_REPLY: 0.03}
        with Proxy(port, seed=seed, odds=odds) as link:
            self._pair.pgbouncer.point_at(link.port)
            wait_until(lambda: link.fates[Fate.DROP_REPLY] >= 20, "statements")
            self._pair.pgbouncer.point_at(port)

    def crash_primary(self) -> None:
        self._pair.primary.crash()
        time.sleep(1)
        self._pair.primary.start()
        self._pair.wait_for_standby()

    def promote_standby(self) -> None:
        self._pair.fail_over()

    def kill_pgbouncer(self) -> None:
        self._pair.pgbouncer.kill()
        time.sleep(1)
        self._pair.pgbouncer.start()

    def hang_primary(self) -> None:
        """PgBouncer still takes connections, and queues their statements."""
        assert self._pair.primary.server
        with suspended(self._pair.primary.server):
            time.sleep(OUTAGE_SECONDS)

    def lose_standby(self) -> None:
        """Reads go on, but every COMMIT waits, and keeps its locks while it does."""
        self._pair.standby.crash()
        time.sleep(OUTAGE_SECONDS)
        self._pair.standby.start()
        self._pair.wait_for_standby()

    def hang_pgbouncer(self) -> None:
        """Nothing answers the nodes, not even when they connect."""
        with suspended(self._pair.pgbouncer.process):
            time.sleep(OUTAGE_SECONDS)

    def _provide_database(self, stack: contextlib.ExitStack, folder: Path) -> str:
        self._pair = stack.enter_context(Pair())
        return self._pair.pgbouncer.url
