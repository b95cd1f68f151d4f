"""A webhook endpoint that writes down each event it accepts, and turns a few away."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from faults.history import Json
from faults.programs import HOST

REFUSAL_ODDS = 0.002


class Receiver(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, seed: int) -> None:
        super().__init__((HOST, 0), _Handler)
        self.url = f"http://{HOST}:{self.server_port}"
        self.events: dict[str, tuple[str, Json]] = {}  # tenant and body, by delivery id
        self.refused: set[str] = set()  # never twice, since the backoff soon grows to minutes
        self.rng = random.Random(seed)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: Any) -> None:
        """A sender that is killed leaves half a request, which is no event."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Receiver

    def do_POST(self) -> None:
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        delivery = self.headers["X-GFN-Delivery"]
        refused = delivery not in self.server.refused and self.server.rng.random() < REFUSAL_ODDS
        if refused:
            self.server.refused.add(delivery)
        else:
            self.server.events[delivery] = (self.path.strip("/"), event)
        self.send_response(503 if refused else 200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_: Any) -> None:
        pass
