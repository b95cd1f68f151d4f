"""Times one worker on a backlog of webhooks, on a PostgreSQL of its own, with fsync on.

    python -m benchmarks.webhooks [--events N ...] [--silent N ...]

One receiver answers at once. Each silent endpoint has the same backlog, and never answers.
"""

import argparse
import asyncio
import re
import tempfile
import time
from pathlib import Path

from benchmarks.installation import MANAGE, Installation
from faults.postgres import Cluster

QUEUE = """
from tenants.actors import Actor
from tenants.models import Manager
from webhooks.outbox import OutboxEvent, announce
from webhooks.services import add_endpoint
owner = Actor.of(Manager.unscoped.get())
for path in ["silent"] * {silent} + ["prompt"]:
    add_endpoint(owner, url="http://127.0.0.1:{port}/" + path)
for n in range({events}):
    announce(owner.tenant, OutboxEvent("deposit.created", dict(journal_id=n), []))
"""


async def measure(cluster: Cluster, folder: str, events: int, silent: int) -> None:
    arrivals: dict[bytes, float] = {}

    async def receive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        head = await reader.readuntil(b"\r\n\r\n")
        if head.startswith(b"POST /prompt"):
            [delivery_id] = re.findall(rb"webhook-id: (\S+)", head)
            arrivals[delivery_id] = time.monotonic()
            writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        await reader.read()
        writer.close()

    server = await asyncio.start_server(receive, "127.0.0.1", 0, backlog=512)
    queue = QUEUE.format(events=events, silent=silent, port=server.sockets[0].getsockname()[1])
    installation = Installation(Path(folder), cluster.create_database(f"sent_{events}_{silent}"))
    installation.create_tenant()
    installation.run_python(queue)
    worker = await asyncio.create_subprocess_exec(*MANAGE, "worker", env=installation.env)
    try:
        async with asyncio.timeout(60 + events / 5):
            while len(arrivals) < events:
                await asyncio.sleep(0.1)
    finally:
        worker.terminate()
        await worker.wait()
        server.close()
    seconds = max(arrivals.values()) - min(arrivals.values())
    print(f"{events:,} events, {silent} silent endpoints: {events / seconds:.0f} a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--silent", type=int, nargs="+", default=[0, 20])
    options = parser.parse_args()
    with Cluster() as cluster, tempfile.TemporaryDirectory() as folder:
        for events in options.events:
            for silent in options.silent:
                asyncio.run(measure(cluster, folder, events, silent))


if __name__ == "__main__":
    main()
