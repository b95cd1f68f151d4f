"""A throwaway PostgreSQL cluster on loopback, for tests, benchmarks and the harness."""

import shutil
import signal
import subprocess
from typing import Any, Self

import psycopg
from psycopg import sql

from faults.programs import (
    HOST,
    free_port,
    require_program,
    unprivileged,
    unprivileged_folder,
    wait_until,
)


class Cluster:
    """Runs for the length of a `with` block. Keywords are server settings: `fsync="off"`."""

    def __init__(self, **settings: str | int) -> None:
        self.port = free_port()
        self.settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "dynamic_shared_memory_type": "mmap",  # in the folder, so that a crash leaks nothing
            **settings,
        }
        self.server: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.folder = unprivileged_folder("xradius-postgres-")
        self.log = self.folder / "postgres.log"
        try:
            self._create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://postgres@{HOST}:{self.port}/{database}"

    def create_database(self, name: str) -> str:
        """Create an empty database, and return its URL."""
        self.query(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)).as_string())
        return self.url(name)

    def query(self, statement: str, database: str = "postgres") -> list[tuple[Any, ...]]:
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement.encode())
            return cursor.fetchall() if cursor.description else []

    def start(self) -> None:
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        with self.log.open("ab") as log:
            self.server = subprocess.Popen(
                [require_program("postgres"), "-D", "data", *options],
                cwd=self.folder,
                stdout=log,
                stderr=log,
                **unprivileged(),
            )
        wait_until(self._answers, "PostgreSQL to start")

    def stop(self) -> None:
        """End every process at once, with no checkpoint: the next start recovers from a crash."""
        if self.server:
            self.server.send_signal(signal.SIGQUIT)
            self.server.wait()
            self.server = None

    def _create(self) -> None:
        self._run("initdb", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")

    def _run(self, program: str, *options: str) -> None:
        done = subprocess.run(
            [require_program(program), "--pgdata=data", "--username=postgres", *options],
            cwd=self.folder,
            capture_output=True,
            text=True,
            **unprivileged(),
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed:\n{done.stderr}")

    def _answers(self) -> bool:
        if self.server and self.server.poll() is not None:
            raise RuntimeError(f"PostgreSQL stopped:\n{self.log.read_text()[-2000:]}")
        try:
            return bool(self.query("SELECT 1"))
        except psycopg.OperationalError:
            return False
