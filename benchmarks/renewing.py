"""Lapsed subscribers for the throughput benchmark. Payments renew some, and the worker the rest."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from uuid import uuid4

from benchmarks.installation import Installation
from benchmarks.isp import Isp
from benchmarks.load import Run, post
from faults.postgres import Cluster

PAYERS_A_SECOND = 1000  # more than can be used up
EXPIRING_AT_ONCE = 4000  # whose plans end at once, in each round


class LapsedSubscribers:
    """Each was imported with a plan that has ended. A payer's wallet is empty."""

    def __init__(
        self,
        installation: Installation,
        cluster: Cluster,
        folder: Path,
        seconds: float,
        rounds: int,
    ) -> None:
        self.query = partial(cluster.query, database="xradius")
        self.payers, self.paid = round(PAYERS_A_SECOND * seconds * rounds), 0
        installation.add_monthly_plan("Month", price=100)
        rows = ["username,balance,plan,expires_at"]
        rows += [f"payer{n},0,Month,2020-01-01" for n in range(self.payers)]
        rows += [f"funded{n},1,Month,2020-01-01" for n in range(EXPIRING_AT_ONCE * rounds)]
        (folder / "lapsed.csv").write_text("\n".join(rows))
        installation.import_subscribers(folder / "lapsed.csv")

    def payments(self, isp: Isp) -> Iterator[bytes]:
        """Each is a subscriber's first, so it also switches their renewal on."""
        gateway_id = isp.call("managers", {"username": "gateway", "role": "gateway"})["id"]
        token = isp.call(f"managers/{gateway_id}/tokens", {"name": "load"})["token"]
        for number in range(self.payers):
            self.paid += 1
            receipt = uuid4().hex
            body = {"request_id": receipt, "reference": receipt, "account": f"payer{number}"}
            yield post("payments", f"Bearer {token}", {**body, "method": "mpesa", "amount": "1.00"})

    def renew_by_worker(self) -> Run:
        """End many plans at once, and time the worker from its first renewal to its last."""
        waiting = "subscriptions WHERE auto_renew AND expires_at <= now()"
        self.query(
            f"""UPDATE subscriptions
                SET auto_renew = true, renewal_plan_id = plan_id, expires_at = now()
                WHERE id IN (
                    SELECT s.id FROM subscriptions s JOIN wallets USING (subscriber_id)
                    WHERE expires_at < '2021-01-01' AND balance > 0 LIMIT {EXPIRING_AT_ONCE})""",
        )
        seen: list[tuple[float, int]] = []
        while not seen or seen[-1][1]:
            time.sleep(0.1)
            [(left,)] = self.query(f"SELECT count(*) FROM {waiting}")
            if left < EXPIRING_AT_ONCE:
                seen.append((time.perf_counter(), left))
        (first_at, left_then), (last_at, _none) = seen[0], seen[-1]
        return Run(last_at - first_at, [0] * left_then)

    def check_renewed(self) -> None:
        [(renewed,)] = self.query(
            "SELECT count(*) FROM subscriptions JOIN subscribers s ON s.id = subscriber_id "
            "WHERE username LIKE 'payer%' AND expires_at > now()",
        )
        if renewed != self.paid:
            raise SystemExit(f"{self.paid} payments renewed {renewed} subscribers.")
