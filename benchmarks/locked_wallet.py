"""Deposits while one subscriber's wallet stays locked, and deposits for it keep coming."""

import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg

from benchmarks.isp import Isp
from benchmarks.load import Run, drive, post

LOCKED_SECONDS = 5
LOCKED_DEPOSITS = 20  # for the locked wallet, spread over that time


def deposit_beside_locked_wallet(isp: Isp, database_url: str) -> Run:
    """The other wallets' deposits. Those for the locked one must succeed once it is free."""
    reseller_id, token = isp.resellers[0]  # who goes on serving their other subscribers
    details = {"username": f"locked-{uuid4().hex}", "manager_id": reseller_id}
    user_id = isp.call("users", details)["id"]
    isp.expected[f"users/{user_id}"] = LOCKED_DEPOSITS
    isp.expected[f"managers/{reseller_id}"] -= LOCKED_DEPOSITS

    def deposit(number: int) -> None:
        time.sleep(number * LOCKED_SECONDS / LOCKED_DEPOSITS)
        request = post(f"users/{user_id}/deposit", token, {"request_id": uuid4().hex, "amount": 1})
        drive(isp.server.port, iter([request]), LOCKED_SECONDS, connections=1)

    with (
        ThreadPoolExecutor(LOCKED_DEPOSITS + 1) as threads,
        psycopg.connect(database_url) as holder,
    ):
        holder.execute("SELECT FROM wallets WHERE subscriber_id = %s FOR UPDATE", [user_id])
        threads.submit(holder.execute, f"SELECT pg_sleep({LOCKED_SECONDS}); ROLLBACK".encode())
        waiting = threads.map(deposit, range(LOCKED_DEPOSITS))
        others = drive(isp.server.port, isp.deposits(), LOCKED_SECONDS)
        list(waiting)
    return others
