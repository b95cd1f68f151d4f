"""A deposit that survives a restart.

    export XRADIUS_URL=http://127.0.0.1:8000 XRADIUS_TOKEN=...
    python durable_deposit.py payment-1042 SUBSCRIBER_ID 250.00

Stop the server, or kill this program, at any moment, and run it again with or without its
arguments. The subscriber is credited once. The intents are kept in ./intents.sqlite3.
"""

import os
import sys

from xradius_client import Client, IntentStore

intents = IntentStore("intents.sqlite3")

with Client(os.environ["XRADIUS_URL"], os.environ["XRADIUS_TOKEN"]) as client:
    for name, outcome in intents.resume(client).items():
        print(f"resumed {name}: {outcome}")

    if sys.argv[1:]:
        payment, user_id, amount = sys.argv[1:]
        result = client.users.deposit(int(user_id), amount, request_id=intents.named(payment))
        print(f"{payment}: {result}")
