"""A webhook receiver that applies each delivery once. It adds up deposits in ./takings.sqlite3.

    XRADIUS_WEBHOOK_SECRET=whsec_... python webhook_receiver.py 9000

The secret comes from `client.webhook_endpoints.create("http://127.0.0.1:9000/")`. The server sends
to a loopback address only if it was started with XRADIUS_WEBHOOK_ALLOWED_HOSTS=127.0.0.1.
"""

import os
import sqlite3
import sys
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, HTTPServer

from xradius_client import Delivery, InvalidWebhookError, verify_webhook

SECRET = os.environ["XRADIUS_WEBHOOK_SECRET"]
MAX_BODY_BYTES = 4 << 20

db = sqlite3.connect("takings.sqlite3")
db.executescript("""
    CREATE TABLE IF NOT EXISTS deliveries (id TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS takings AS SELECT '0' AS total;
""")


def apply_once(delivery: Delivery) -> str:
    # The id and the effect commit together, so a crash cannot keep one without the other.
    with db:
        if not db.execute("INSERT OR IGNORE INTO deliveries VALUES (?)", [delivery.id]).rowcount:
            return "skipped"
        if delivery.type == "deposit.created":
            [total] = db.execute("SELECT total FROM takings").fetchone()
            total = Decimal(total) + Decimal(delivery.data["amount"])
            db.execute("UPDATE takings SET total = ?", [str(total)])
        return "applied"


class Receiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        if not 0 <= length <= MAX_BODY_BYTES:
            self.send_error(413)
            return
        try:
            delivery = verify_webhook(SECRET, self.rfile.read(length), self.headers)
        except InvalidWebhookError:
            self.send_error(401)
            return
        print(apply_once(delivery), delivery.type, delivery.id, flush=True)
        self.send_response(204)  # to a repeat too, or the server would keep sending it
        self.end_headers()


with HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver) as server:
    print(f"listening on port {server.server_port}", flush=True)
    server.serve_forever()
