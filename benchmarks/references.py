"""The baselines: django-hordak over HTTP, and a deposit's bare SQL."""

import json
import os
import random
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from benchmarks.installation import ROOT, Server, running_server
from benchmarks.isp import RESELLERS, SUBSCRIBERS
from benchmarks.load import CONNECTIONS, post
from faults.postgres import Cluster
from faults.programs import HOST, free_port, require_program

HORDAK_BIN = ROOT / ".venv/hordak/bin"
HORDAK_APP = Path(__file__).with_name("hordak_reference")

# On a copy of the benchmark's own tables. Wallet 1 is the owner's; the resellers' follow, and then
# the subscribers', dealt out among them in turn.
BARE_DEPOSIT = rf"""
\set reseller random(0, {RESELLERS - 1})
\set subscriber 1 + :reseller + {RESELLERS} * random(0, {SUBSCRIBERS // RESELLERS - 1})
BEGIN;
UPDATE wallets SET balance = balance - 100 WHERE id = 2 + :reseller RETURNING balance AS paid \gset
UPDATE wallets SET balance = balance + 100 WHERE subscriber_id = :subscriber
    RETURNING id AS wallet, balance AS got \gset
INSERT INTO manager_journal (tenant_id, actor_id, request_id, fingerprint, note, created_at, kind,
    amount, source_account, source_id, source_balance, destination_account, destination_id,
    destination_balance, subscriber_id, method, reference)
VALUES (1, 2 + :reseller, gen_random_uuid(), repeat('f', 64), '', now(), 'deposit',
    100, 'manager', 2 + :reseller, :paid, 'user', :wallet, :got, :subscriber, 'cash', '');
COMMIT;
"""


def pgbench_rate(url: str, threads: int, seconds: float) -> float:
    options = f"-n -M prepared -c {CONNECTIONS} -j {threads} -T {max(round(seconds), 1)} -f -"
    command = [require_program("pgbench"), *options.split(), url]
    report = subprocess.check_output(command, input=BARE_DEPOSIT, text=True)
    return float(re.findall(r"tps = ([\d.]+)", report)[0])


class Hordak:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.sent, self.random = cluster, 0, random.Random(1)
        self.env = {**os.environ, "DATABASE_URL": cluster.create_database("hordak")}
        set_up = [HORDAK_BIN / "python", HORDAK_APP / "manage.py", f"{RESELLERS}", f"{SUBSCRIBERS}"]
        self.made = json.loads(subprocess.check_output(set_up, env=self.env))

    @contextmanager
    def serving(self, workers: int) -> Iterator[Server]:
        port = free_port()
        command = [f"{HORDAK_BIN}/gunicorn", f"--bind={HOST}:{port}", f"--workers={workers}"]
        command += ["--preload", f"--chdir={HORDAK_APP}", "manage:application"]
        with running_server(command, port, self.env) as server:
            yield server

    def deposits(self) -> Iterator[bytes]:
        while True:
            self.sent += 1
            account, token = (self.random.choice(self.made[k]) for k in ("subscribers", "tokens"))
            body = {"request_id": str(uuid4()), "amount": "1.00"}
            yield post(f"users/{account}/deposit", f"Token {token}", body)

    def check_balances(self) -> None:
        totals = self.cluster.query("SELECT sum(debit), sum(credit) FROM hordak_leg", "hordak")
        if totals != [(self.sent, self.sent)]:
            raise SystemExit(f"hordak booked {totals} of {self.sent} deposits.")
