"""Lapsed subscribers for the throughput benchmark. Payments renew some, and the worker the rest."""

import time
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

from benchmarks.installation import Installation
from benchmarks.isp import Isp
from benchmarks.load import Run, post
from faults.postgres import Cluster

PAYERS_A_SECOND = 1000  # more than can be used up
AT_MIDNIGHT = 4000  # whose plans end at once, in each round


class Lapsed:
    """Each was imported with a plan that has ended. A payer's wallet is empty."""

    def __init__(
        self, installation: Installation, isp: Isp, folder: Path, seconds: float, rounds: int
    ) -> None:
        self.payers, self.paid = round(PAYERS_A_SECOND * seconds * rounds), 0
        plan = {"name": "Month", "price": 1, "duration": 1, "duration_unit": "months"}
        self.plan_id = isp.call("plans", plan)["id"]
        gateway_id = isp.call("managers", {"username": "gateway", "role": "gateway"})["id"]
        self.token = isp.call(f"managers/{gateway_id}/tokens", {"name": "load"})["token"]
        rows = ["username,balance,plan,expires_at"]
        rows += [f"payer{n},0,Month,2020-01-01" for n in range(self.payers)]
        rows += [f"funded{n},1,Month,2020-01-01" for n in range(AT_MIDNIGHT * rounds)]
        (folder / "lapsed.csv").write_text("\n".join(rows))
        installation.manage("import_subscribers", str(folder / "lapsed.csv"), "--tenant", "isp")

    def payments(self) -> Iterator[bytes]:
        """Each is a subscriber's first, so it also switches their renewal on."""
        for number in range(self.payers):
            self.paid += 1
            receipt = uuid4().hex
            body = {"request_id": receipt, "reference": receipt, "account": f"payer{number}"}
            yield post(
                "payments", f"Bearer {self.token}", {**body, "method": "mpesa", "amount": "1.00"}
            )

    def midnight(self, cluster: Cluster) -> Run:
        """End many plans at once, and time the worker from its first renewal to its last."""
        waiting = "subscriptions WHERE auto_renew AND expires_at <= now()"
        cluster.query(
            f"""UPDATE subscriptions
                SET auto_renew = true, renewal_plan_id = plan_id, expires_at = now()
                WHERE id IN (
                    SELECT s.id FROM subscriptions s JOIN wallets USING (subscriber_id)
                    WHERE plan_id = {self.plan_id} AND balance > 0 LIMIT {AT_MIDNIGHT})""",
            "xradius",
        )
        seen: list[tuple[float, int]] = []
        while not seen or seen[-1][1]:
            time.sleep(0.1)
            [(left,)] = cluster.query(f"SELECT count(*) FROM {waiting}", "xradius")
            if left < AT_MIDNIGHT:
                seen.append((time.perf_counter(), left))
        (first_at, left_then), (last_at, _none) = seen[0], seen[-1]
        return Run(last_at - first_at, [0] * left_then)

    def check_renewed(self, cluster: Cluster) -> None:
        [(renewed,)] = cluster.query(
            "SELECT count(*) FROM subscriptions JOIN subscribers s ON s.id = subscriber_id "
            "WHERE username LIKE 'payer%' AND expires_at > now()",
            "xradius",
        )
        if renewed != self.paid:
            raise SystemExit(f"{self.paid} payments renewed {renewed} subscribers.")
