"""Deposits while one subscriber's wallet stays locked, and deposits for it keep coming."""

import time
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg

from benchmarks.isp import Isp
from benchmarks.load import Run, drive

LOCKED_SECONDS = 5
FOR_THE_LOCKED = 20  # deposits, spread over that time


def beside_a_locked_wallet(isp: Isp, database_url: str) -> Run:
    """The other wallets' deposits. Those for the locked one must succeed once it is free."""
    user_id = isp.call("users", {"username": f"locked-{uuid4().hex}"})["id"]
    isp.expected[f"users/{user_id}"] = FOR_THE_LOCKED

    def deposit(number: int) -> None:
        time.sleep(number * LOCKED_SECONDS / FOR_THE_LOCKED)
        isp.call(f"users/{user_id}/deposit", {"request_id": str(uuid4()), "amount": 1})

    with ThreadPoolExecutor(FOR_THE_LOCKED) as callers:
        with psycopg.connect(database_url) as holder:
            holder.execute("SELECT FROM wallets WHERE subscriber_id = %s FOR UPDATE", [user_id])
            waiting = callers.map(deposit, range(FOR_THE_LOCKED))
            others = drive(isp.server.port, isp.deposits(), LOCKED_SECONDS)
        list(waiting)
    return others
