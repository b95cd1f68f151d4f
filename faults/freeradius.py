"""A real FreeRADIUS on loopback, for the tests, the benchmarks and the town."""

import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from faults.programs import HOST, free_port, require_program, wait_until


@dataclass
class FreeRadius:
    port: int  # for logins. Accounting has the next
    folder: Path
    process: subprocess.Popen[bytes] | None = None
    prefix: Sequence[str] = ()  # a command that runs it, such as nsenter

    def install(self, configuration: str, clients: str = "") -> None:
        self.folder.mkdir(exist_ok=True)
        (self.folder / "xradius.conf").write_text(configuration)
        (self.folder / "clients.conf").write_text(clients)

    @contextmanager
    def running(self) -> Iterator[None]:
        """It is killed at the end, and may be run again."""
        with (self.folder / "log").open("w") as output:
            self.process = process = subprocess.Popen(
                [
                    *self.prefix,
                    require_program("freeradius"),
                    "-f",
                    "-d",
                    self.folder,
                    "-n",
                    "xradius",
                ],
                stdout=output,
                stderr=output,
                env={"TZ": "Asia/Kathmandu"},  # Neither our zone nor the tenant's, and no proxy.
            )
        try:
            wait_until(
                lambda: process.poll() is not None or "Ready to process" in self.log, "FreeRADIUS"
            )
            if process.poll() is not None:
                raise RuntimeError(f"FreeRADIUS stopped:\n{self.log}")
            yield
        finally:
            process.kill()
            process.wait()

    @property
    def log(self) -> str:
        return (self.folder / "log").read_text(errors="replace")

    @property
    def spool(self) -> Path:
        return self.folder / "spool"

    @property
    def spooled(self) -> str:
        """The accounting that waits for X-Radius."""
        while True:
            with suppress(FileNotFoundError):  # its reader has just renamed a file
                files = list(self.spool.glob("detail*"))
                return "".join(file.read_text(errors="replace") for file in files)


def free_port_pair() -> int:
    """Return a UDP port that is free, as is the next one. The kernel gives neither to a sender."""
    while True:
        port = free_port()
        with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=one.type) as two:
            try:
                one.bind((HOST, port))
                two.bind((HOST, port + 1))
            except OSError:
                continue
            return port
