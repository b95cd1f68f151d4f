"""Every /v1 method, against a real server."""

import pytest

import xradius_client as xr
from faults.proxy import Fate, Proxy
from submissions.payloads import MAX_DIGITS

pytestmark = pytest.mark.only_on("sqlite")


def test_a_reseller_buys_credits_and_orders_jobs(connect, owner, world, intents):
    shop = connect(world.reseller)
    owner.rate_card.set("install", "40.50")
    owner.rate_card.set("survey", 1)
    owner.rate_card.remove("survey")
    assert [(rate.type, str(rate.price)) for rate in shop.rate_card.get().rates] == [
        ("install", "40.50")
    ]

    payload = {"street": "Moi", "at": {"lat": -1.28, "lon": 36.82}}
    with pytest.raises(xr.InsufficientFundsError):
        shop.submissions.create("install", payload, idempotency_key=intents.named("order:1"))
    purchase = shop.credits.purchase(81, idempotency_key="buy:1")
    with pytest.raises(xr.IdempotencyConflictError) as conflict:
        shop.credits.purchase(82, idempotency_key="buy:1")
    assert conflict.value.intent_id == purchase.intent_id
    assert list(owner.credits.purchases(status="pending")) == [purchase]
    assert owner.credits.confirm(purchase.intent_id) == shop.credits.get_purchase(
        purchase.intent_id
    )
    unpaid = shop.credits.purchase(5, idempotency_key="buy:2")
    assert shop.credits.cancel_purchase(unpaid.intent_id).status == "cancelled"
    assert shop.credits.balance().balance == 81
    with pytest.raises(xr.RefusedError, match="offer_changed"):
        shop.submissions.create("install", {}, idempotency_key="order:2", expected_price=40)

    first = intents.resume(shop)["order:1"]
    assert (first.status, first.payload, first.idempotent) == ("queued", payload, False)
    assert shop.submissions.create("install", payload, idempotency_key="order:1").idempotent
    for client, shown in ((shop, first.submission_id), (owner, None)):
        with pytest.raises(xr.IdempotencyConflictError) as conflict:
            client.submissions.create("install", {}, idempotency_key="order:1")
        assert conflict.value.submission_id == shown

    second = shop.submissions.create("install", {}, idempotency_key="order:2")
    done = owner.submissions.finish(first.submission_id, "submitted", {"port": 7})
    assert (shop.submissions.get(first.submission_id), done.result) == (done, {"port": 7})
    assert list(shop.submissions.list(page_size=1)) == [done, second]
    assert list(shop.submissions.list(status="queued")) == [second]
    with pytest.raises(xr.TerminalStateError) as ended:
        shop.submissions.cancel(first.submission_id)
    assert (ended.value.status, shop.credits.balance().balance) == ("submitted", 0)


def test_two_hosts_make_one_order_and_a_lost_cancel_refunds_once(connect, node, world, tmp_path):
    connect().rate_card.set("install", 40)
    world.deposit(world.reseller, 100_00)
    with Proxy(node.port, only=b"POST ") as proxy:
        shop = connect(world.reseller, proxy.url)
        keys = [xr.IntentStore(tmp_path / host).named("order:1") for host in ("here", "there")]
        proxy.script(Fate.DROP_REPLY)
        here, there = (shop.submissions.create("install", {}, idempotency_key=key) for key in keys)
        assert (here, world.balance(world.reseller)) == (there, 60_00)

        proxy.script(Fate.DROP_REPLY, Fate.DROP_REQUEST)
        receipt = shop.submissions.cancel(here.submission_id)
        assert receipt == shop.submissions.cancel(here.submission_id)
    assert (receipt.refunded, world.balance(world.reseller), proxy.fates.total()) == (40, 100_00, 7)


def test_no_payload_that_the_server_takes_makes_the_queue_unreadable(owner, node, world):
    owner.rate_card.set("install", 1)
    world.deposit(world.reseller, 10_00)
    values = [
        "1e999",
        "9" * MAX_DIGITS,
        "9" * MAX_DIGITS + "e0",
        "9" * (MAX_DIGITS - 2) + ".5",
        '"\\u0000"',
        "[" * 99 + "]" * 99,
    ]
    with node.client(world.token(world.reseller)) as other_client:
        for n, value in enumerate(values):
            body = f'{{"idempotencyKey": "{n}", "type": "install", "payload": {{"a": {value}}}}}'
            assert other_client.post("/v1/submissions", content=body).status_code == 201
    assert len(list(owner.submissions.list())) == len(values)
