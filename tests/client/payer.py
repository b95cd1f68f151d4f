"""A program that pays deposits in, for a test to kill: payer.py URL TOKEN PAYMENTS [STORE].

PAYMENTS is a JSON list of [subscriber, amount]. Without a store it is the control, and mints a
key for each attempt.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from xradius_client import Client, IntentStore, Retry

url, token, payments, *store = sys.argv[1:]
retry = Retry(attempts=200, first_wait_seconds=0.002, longest_wait_seconds=5)
client = Client(url, token, timeout_seconds=120)
intents = IntentStore(*store, retry=retry) if store else None


def pay(number, payment):
    if intents:
        return client.users.deposit(*payment, request_id=intents.named(f"payment-{number}"))
    return retry.run(lambda: client.users.deposit(*payment, request_id=str(uuid4())))


if intents:
    print("resumed", len(intents.resume(client)), flush=True)
with ThreadPoolExecutor(4) as pool:
    results = list(pool.map(pay, *zip(*enumerate(json.loads(payments)), strict=True)))
print(json.dumps([result.journal_id for result in results]))
