"""A closed-loop HTTP load, light enough to share two cores with the server that it measures."""

import json
import re
import selectors
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from faults.programs import HOST

CONNECTIONS = 16
ANSWER_TIMEOUT_SECONDS = 30
_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def post(path: str, authorization: str, body: Any) -> bytes:
    """A call of the API."""
    return post_to(f"/api/v1/{path}", body, f"Authorization: {authorization}\r\n")


def post_to(path: str, body: Any, header_lines: str = "") -> bytes:
    text = json.dumps(body)
    return (
        f"POST {path} HTTP/1.1\r\nHost: {HOST}\r\n{header_lines}"
        f"Content-Type: application/json\r\nContent-Length: {len(text)}\r\n\r\n{text}"
    ).encode()


@dataclass
class Run:
    seconds: float
    latencies: list[float]

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def percentile_ms(self, percent: int) -> float:
        return sorted(self.latencies)[(len(self.latencies) - 1) * percent // 100] * 1000


def _is_complete(answer: bytearray) -> bool:
    head_end = answer.find(b"\r\n\r\n")
    if head_end < 0:
        return False
    if length := _LENGTH.search(answer, 0, head_end):
        return len(answer) >= head_end + 4 + int(length[1])
    return answer.endswith(b"0\r\n\r\n")


def drive(
    port: int, requests: Iterator[bytes], seconds: float, connections: int = CONNECTIONS
) -> Run:
    """Keep `connections` requests in flight until the time or the requests run out.

    Every request that is taken is answered, and anything but a 200 ends the benchmark.
    """
    latencies: list[float] = []
    waiting: dict[Any, tuple[float, bytearray]] = {}
    started_at = perf_counter()

    def send_next(connection: socket.socket | None) -> None:
        request = next(requests, None) if perf_counter() < started_at + seconds else None
        if request:
            sent_at = perf_counter()
            if connection is None:
                connection = socket.create_connection((HOST, port))
                selector.register(connection, selectors.EVENT_READ)
            connection.sendall(request)
            waiting[connection] = sent_at, bytearray()
        elif connection:
            hang_up(connection)

    def hang_up(connection: socket.socket) -> None:
        selector.unregister(connection)
        connection.close()

    with selectors.DefaultSelector() as selector:
        for _ in range(connections):
            send_next(None)
        while waiting:
            if not (ready := selector.select(ANSWER_TIMEOUT_SECONDS)):
                raise SystemExit(f"{len(waiting)} requests got no answer.")
            for key, _events in ready:
                connection = key.fileobj
                sent_at, answer = waiting[connection]
                received = connection.recv(1 << 16)
                answer += received
                if received and not _is_complete(answer):
                    continue
                if not answer.startswith(b"HTTP/1.1 200"):
                    raise SystemExit(f"Not a 200: {bytes(answer[:600])!r}")
                latencies.append(perf_counter() - sent_at)
                del waiting[connection]
                if b"Connection: close" in answer[:500]:  # as gunicorn's sync workers do
                    hang_up(connection)
                    connection = None
                send_next(connection)
    return Run(perf_counter() - started_at, latencies)
