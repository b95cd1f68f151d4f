import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx
import pytest
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from cards.batches import order_batch
from core import clock
from tests.support.node import Node
from xradius.logs import Formatter

SCRAPER = {"Authorization": "Bearer scraper"}


def samples(page):
    families = text_string_to_metric_families(page)
    return {(s.name, *sorted(s.labels.values())): s.value for f in families for s in f.samples}


@pytest.mark.only_on("sqlite")
def test_node_logs_and_counts_the_intents_of_all_its_processes(transactional_db, world):
    subscriber, card, token = world.subscriber(), world.card(), world.token()
    path = f"/api/v1/users/{subscriber.id}"
    with Node.on_test_database(workers=2, XRADIUS_METRICS_TOKEN="scraper") as node:

        def post(path, **body):
            with node.client(token) as client:  # a new connection, which either process may take
                return client.post(path, json=body).status_code

        with ThreadPoolExecutor(4) as pool:
            for n in range(20):
                pool.submit(post, f"{path}/deposit", request_id=f"k{n % 15}", amount=1)
        assert post(f"{path}/deposit", request_id="k0", amount=2) == 409
        assert post(f"{path}/withdraw", request_id='say "no"', amount=99) == 402
        items = [{"user_id": subscriber.id, "request_id": key, "amount": 1} for key in "ab"]
        assert post("/api/v1/deposits", deposits=items) == 200
        redemption = {"request_id": f"r-{card.code}", "code": card.code, "user_id": subscriber.id}
        assert post("/api/v1/cards/redeem", **redemption) == 200
        page = httpx.get(f"{node.url}/metrics", headers=SCRAPER, trust_env=False).text
        log = node.output

    counts = {key[1:]: n for key, n in samples(page).items() if key[0] == "xradius_intents_total"}
    assert counts == {
        ("effect", "manager_journal"): 17,
        ("manager_journal", "replay"): 5,
        ("conflict", "manager_journal"): 1,
        ("manager_journal", "refusal"): 1,
        ("card_redemptions", "effect"): 1,
    }
    where = f"table=manager_journal tenant={world.tenant.id}"
    effects = re.findall(f"effect {where} request_id=(.*)", log)  # one line for a shared commit
    keys = [key for line in effects for key in json.loads(f"[{line}]")]
    assert sorted(keys) == sorted([*(f"k{n}" for n in range(15)), "a", "b"])
    assert f'conflict {where} request_id="k0"\n' in log
    assert f'refusal {where} request_id="say \\"no\\""\n' in log
    assert f'effect {where} request_id="a","b"\n' in log
    assert token not in log
    assert card.code not in log


def test_metrics_tell_how_long_work_has_waited(world, settings):
    settings.METRICS_TOKEN = "scraper"
    start = clock.now()
    with clock.fixed_at(start):
        order_batch(world.actor(), request_id="k", count=1, value=1_00)
    with clock.fixed_at(start + timedelta(seconds=90)):
        found = samples(Client().get("/metrics", headers=SCRAPER).text)
    assert found["xradius_jobs_due", "card_batches"] == 1
    assert found["xradius_jobs_oldest_due_seconds", "card_batches"] == 90
    assert found["xradius_jobs_oldest_due_seconds", "webhook_deliveries"] == 0
    assert found["xradius_database_up",] == 1


def test_metrics_are_not_public(world, settings):
    settings.METRICS_TOKEN = ""
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = "scraper"
    assert Client().get("/metrics").status_code == 401
    assert world.api().get("/metrics").status_code == 401


@pytest.mark.parametrize(
    ("before", "secret", "after"),
    [
        ("Bearer ", "xr_" + "aB-_" * 10 + "xyz", "."),
        ("signed with ", "whsec_MfKQ9r8G+/Yqrw==", "."),
        ("code ", "1234 5678 9012 ", "3456"),
        ("postgres://", "xradius:hunter2", "@db/xradius"),
        ("refused", "\nDETAIL:  Failing row contains (1, hunter2).", "\nnext line"),
    ],
)
def test_secret_that_an_error_quotes_is_masked(before, secret, after):
    error = ValueError(before + secret + after)
    line = Formatter().format(logging.makeLogRecord({"exc_info": (ValueError, error, None)}))
    assert secret.strip() not in line
    assert before in line
    assert after in line
