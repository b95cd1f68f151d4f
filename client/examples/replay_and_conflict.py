"""One key, three calls: a fresh order (201), its replay (200) and a conflict (409).

    XRADIUS_URL=http://127.0.0.1:8000 XRADIUS_TOKEN=... python replay_and_conflict.py

Use the owner's token of a test tenant: this sets a rate and buys credits.
"""

import os
from uuid import uuid4

from xradius_client import Client, IdempotencyConflictError

key = f"order:{uuid4()}"  # in real code, the id of your own order

with Client(os.environ["XRADIUS_URL"], os.environ["XRADIUS_TOKEN"]) as client:
    client.rate_card.set("example-install", 40)
    client.credits.confirm(client.credits.purchase(40, idempotency_key=key).intent_id)
    before = client.credits.balance().balance

    order = {"street": "12 Moi Avenue", "floor": 3}
    first = client.submissions.create("example-install", order, idempotency_key=key)
    print(f"fresh:    {first.submission_id} idempotent={first.idempotent}")

    again = client.submissions.create("example-install", order, idempotency_key=key)
    print(f"replay:   {again.submission_id} idempotent={again.idempotent}")

    try:
        client.submissions.create("example-install", order | {"floor": 4}, idempotency_key=key)
    except IdempotencyConflictError as conflict:
        print(f"conflict: {conflict.submission_id} {conflict.reason}")

    print(f"charged:  {before - client.credits.balance().balance}")
