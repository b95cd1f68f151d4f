import json
from decimal import Decimal

import pytest

from submissions.models import Submission
from submissions.payloads import MAX_DEPTH
from tenants.services import edit_manager
from tests.support.api import ok, refusal
from tests.support.racing import at_once, statuses
from tests.support.submissions import offer

PATH = "/v1/submissions"


def order(api, key="order:1", **fields):
    return api.post(PATH, **{"idempotencyKey": key, "type": "install", "payload": {}, **fields})


def order_raw(api, payload):
    return api.call("POST", PATH, f'{{"idempotencyKey":"k","type":"install","payload":{payload}}}')


def books(world):
    """The jobs, their charges, and the reseller's credits."""
    charges = world.lines.filter(kind="submission")
    return Submission.of(world.tenant).count(), charges.count(), world.balance(world.reseller)


def test_fresh_is_201_and_is_paid_from_the_makers_credits(world, api):
    response = order(api, payload={"floor": 3})

    expected = {"status": "queued", "type": "install", "price": "30.00", "idempotent": False}
    assert (response.status_code, books(world)) == (201, (1, 1, 70_00))
    assert expected.items() <= response.json().items()
    assert ok(api.get(f"{PATH}/" + response.json()["submissionId"]))["payload"] == {"floor": 3}
    assert ok(api.get("/v1/credits/balance")) == {"balance": "70.00", "currency": "USD"}


def test_same_body_in_any_order_is_200_and_charges_nothing(world, api):
    first = ok(order_raw(api, '{"a":1,"b":{"c":[2.50,"é"],"d":null}}'))
    again = api.call(
        "POST",
        PATH,
        '{ "payload": {"b": {"d": null, "c": [25e-1, "\\u00e9"]}, "a": 1.0},\n'
        '  "type": "install", "idempotencyKey": "k" }',
    )
    assert (again.status_code, again.json()) == (200, {**first, "idempotent": True})
    assert books(world) == (1, 1, 70_00)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("1", "2"),
        ("1", '"1"'),
        ("1", "true"),
        ("[1,2]", "[2,1]"),
        ('{"b":null}', "{}"),
        (f"0.{'1' * 40}", f"0.{'1' * 39}2"),
    ],
)
def test_another_body_is_409_with_the_first_id(world, api, first, second):
    made = ok(order_raw(api, f'{{"a":{first}}}'))
    response = order_raw(api, f'{{"a":{second}}}')

    assert refusal(response) == (409, "idempotency_key_conflict")
    assert response.json()["submissionId"] == made["submissionId"]
    assert books(world) == (1, 1, 70_00)


def test_payload_comes_back_exactly(api):
    payload = '{"z":90071992547409.93,"a":1E+400,"nul":"\\u0000","ключ":[12345678901234567890123]}'
    path = f"{PATH}/{order_raw(api, payload).json()['submissionId']}"
    assert f'"payload":{payload}' in api.get(path).text
    listed = json.loads(api.get(PATH).text, parse_float=Decimal)["results"][0]["payload"]
    assert listed["z"] == Decimal("90071992547409.93")


@pytest.mark.parametrize(
    "payload",
    [
        "[]",
        "null",
        '"text"',
        f'{{"a":[{"9" * 5000}e0]}}',
        '{"a":"\\ud800"}',
        '{"a":' * (MAX_DEPTH + 1) + "1" + "}" * (MAX_DEPTH + 1),
    ],
    ids=["list", "null", "text", "long number", "lone surrogate", "too deep"],
)
def test_unusable_payload_is_refused_by_name(world, api, payload):
    response = order_raw(api, payload)
    assert (refusal(response), list(response.json()["fields"])) == ((400, "invalid"), ["payload"])
    assert books(world) == (0, 0, 100_00)


def test_deepest_payload_is_taken(api):
    assert order_raw(api, '{"a":' * MAX_DEPTH + "1" + "}" * MAX_DEPTH).status_code == 201


@pytest.mark.parametrize("credits", [30_00, 1000_00], ids=["last funds", "ample funds"])
def test_32_twins_make_one_row_and_one_charge(transactional_db, world, credits):
    offer(world)
    world.deposit(world.reseller, credits)
    api = world.api(world.reseller)

    answers = at_once([lambda: order(api)] * 32)

    assert statuses(answers) == {201: 1, 200: 31}
    assert len({answer.json()["submissionId"] for answer in answers}) == 1
    assert books(world) == (1, 1, credits - 30_00)


def test_orders_at_once_never_overdraw(transactional_db, world, api):
    answers = at_once(lambda n=n: order(api, f"k{n}") for n in range(8))
    assert (statuses(answers), books(world)) == ({201: 3, 402: 5}, (3, 3, 10_00))


def test_replay_keeps_its_first_price_when_the_rate_has_changed_or_gone(world, api):
    first = ok(order(api, expectedPrice=30))
    offer(world, 500_00)
    assert ok(order(api, expectedPrice=30)) == {**first, "idempotent": True}
    assert world.api().call("DELETE", "/v1/rate-card/install").status_code == 204
    assert ok(order(api)) == {**first, "idempotent": True}
    assert books(world) == (1, 1, 70_00)


def test_replay_shows_the_submission_as_it_now_stands(world, api):
    ok(api.post(f"{PATH}/{ok(order(api))['submissionId']}/cancel"))
    assert (ok(order(api))["status"], books(world)) == ("cancelled", (1, 1, 100_00))


def test_refusal_binds_no_key(world, api):
    assert refusal(order(api, type="tower")) == (422, "unknown_type")
    offer(world, 150_00, "tower")
    assert refusal(order(api, type="tower", expectedPrice=99)) == (422, "offer_changed")
    assert refusal(order(api, type="tower")) == (402, "insufficient_credits")
    assert books(world) == (0, 0, 100_00)

    edit_manager(world.actor(), world.reseller.id, credit_limit=50_00)
    assert (order(api, type="tower").status_code, books(world)) == (201, (1, 1, -50_00))


def test_owner_pays_from_their_own_wallet_too(world, api):
    assert refusal(order(world.api())) == (402, "insufficient_credits")
    world.deposit(world.owner, 30_00)
    assert (order(world.api()).status_code, world.balance(world.owner)) == (201, 0)


def test_key_never_collides_with_the_journal_or_a_purchase(world, api):
    world.deposit(world.subscriber(), 1_00, request_id="shared")
    ok(api.post("/v1/credits/purchase-intent", idempotencyKey="shared", amount=1))
    first = ok(order(api, "shared"))
    ok(order(api, f"sys-submission-{first['submissionId']}-refund"))
    ok(api.post(f"{PATH}/{first['submissionId']}/cancel"))
    assert books(world) == (2, 2, 70_00)


def test_stored_fingerprint_keeps_its_recipe(world, api):
    ok(order_raw(api, '{"b":[1.50,-0.0,100,true],"a":"é"}'))
    meaning = {"type": "install", "payload": '{"a":"é","b":[1.5e0,0,1.0e2,true]}'}
    expected = world.actor(world.reseller).make_intent("submission", "k", **meaning).fingerprint
    assert Submission.of(world.tenant).get().fingerprint == expected
