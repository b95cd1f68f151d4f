"""A primary with a synchronous standby, behind PgBouncer in transaction mode."""

import contextlib
import shutil
import signal
import subprocess
from typing import Self

import psycopg

from faults.postgres import Cluster
from faults.programs import (
    HOST,
    free_port,
    kill_process_tree,
    require_program,
    unprivileged,
    unprivileged_folder,
    wait_until,
)

DATABASE = "xradius"


class Member(Cluster):
    """A server of the pair: a copy of `primary` that follows it, or else the first primary."""

    def __init__(self, primary: Cluster | None = None) -> None:
        super().__init__(
            synchronous_standby_names="walreceiver",  # a standby's name unless it is given one
            checkpoint_timeout="1min",  # a crash replays all that came since
            wal_keep_size="1GB",
            wal_retrieve_retry_interval="200ms",
        )
        self._primary = primary

    def crash(self) -> None:
        assert self.server
        kill_process_tree(self.server)

    def _create(self) -> None:
        if self._primary is None:
            super()._create()
        else:
            source = [f"--host={HOST}", f"--port={self._primary.port}"]
            self._run("pg_basebackup", *source, "--write-recovery-conf", "-c", "fast", "--no-sync")


class PgBouncer:
    def __init__(self, target_port: int) -> None:
        self.port = free_port()
        self.url = f"postgresql://postgres@{HOST}:{self.port}/{DATABASE}"
        self._target_port = target_port

    def __enter__(self) -> Self:
        self._folder = unprivileged_folder("xradius-pgbouncer-")
        (self._folder / "users").write_text('"postgres" ""\n')
        self._configure()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        self.process = subprocess.Popen(
            [require_program("pgbouncer"), "--quiet", "pgbouncer.ini"],
            cwd=self._folder,
            **unprivileged(),
        )
        wait_until(self._answers, "PgBouncer to start")

    def kill(self) -> None:
        kill_process_tree(self.process)

    def point_at(self, port: int) -> None:
        self._target_port = port
        self._configure()
        self.process.send_signal(signal.SIGHUP)

    def _configure(self) -> None:
        lines = [
            "[databases]",
            f"{DATABASE} = host={HOST} port={self._target_port}",
            "[pgbouncer]",
            f"listen_addr = {HOST}",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = trust",
            "auth_file = users",
            "pool_mode = transaction",
            "max_client_conn = 500",
            "server_login_retry = 1",
        ]
        (self._folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")

    def _answers(self) -> bool:
        with contextlib.suppress(psycopg.OperationalError):
            psycopg.connect(self.url).close()
            return True
        return False


class Pair:
    def __enter__(self) -> Self:
        self._retired_logs = ""
        with contextlib.ExitStack() as stack:
            self._stack = stack
            self.primary = stack.enter_context(Member())
            self._add_standby()
            self.primary.create_database(DATABASE)
            self.pgbouncer = stack.enter_context(PgBouncer(self.primary.port))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def wait_for_standby(self) -> None:
        """Wait until the standby has all that the primary has, and commits wait for it again."""
        [(position,)] = self.primary.query("SELECT pg_current_wal_flush_lsn()::text")
        caught_up = (
            "SELECT 1 FROM pg_stat_replication"
            f" WHERE sync_state = 'sync' AND flush_lsn >= '{position}'"
        )
        wait_until(lambda: self.primary.query(caught_up), "the standby to catch up")

    def fail_over(self) -> None:
        """Lose the primary for good, under load, and give the promoted standby a standby."""
        self.wait_for_standby()
        lost, self.primary = self.primary, self.standby
        # Unlike SIGKILL, this leaves no shared memory behind. It too cuts every commit short.
        lost.stop()
        self._retired_logs += lost.log.read_text()
        shutil.rmtree(lost.folder / "data")
        self.primary.query("SELECT pg_promote()")
        self.pgbouncer.point_at(self.primary.port)
        self._add_standby()

    def deadlocks(self) -> int:
        return (self._retired_logs + self.primary.log.read_text()).count("deadlock detected")

    def _add_standby(self) -> None:
        self.standby = self._stack.enter_context(Member(self.primary))
        self.wait_for_standby()
