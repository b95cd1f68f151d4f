import stat
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import httpx
import pytest

import xradius_client as xr
from client.tests.stub import ME, PAID, Stub, broken, ok, page, refusal

DOWN = broken(httpx.ConnectError)


def server(*answers):
    return Stub(*answers, me=ok(ME))


def pay(stub, intents, name="payment-1", user_id=7, amount="250.00"):
    return stub.client.users.deposit(user_id, amount, request_id=intents.named(name))


def leave_open(intents, *names):
    for name in names:
        with pytest.raises(xr.TransportError):
            pay(server(DOWN), intents, name)


def test_the_bytes_are_on_disk_before_anything_is_sent(intents):
    seen = []

    def look(answer):
        return lambda request: (
            seen.append(xr.IntentStore(intents.path).pending()) or answer(request)
        )

    stub = Stub(look(ok(PAID)), me=look(ok(ME)))
    pay(stub, intents)
    assert [intent.body for [intent] in seen] == [stub.requests[0].content] * 2


def test_the_key_is_a_fresh_uuid_on_api_v1_and_the_name_on_v1(intents):
    stub = server(ok(PAID), ok(PAID), refusal(402))
    pay(stub, intents, "a")
    pay(stub, intents, "b")
    with pytest.raises(xr.InsufficientFundsError):
        stub.client.submissions.create("install", {}, idempotency_key=intents.named("order:1"))
    first, second, order = stub.bodies
    assert uuid.UUID(first["request_id"]) != uuid.UUID(second["request_id"])
    assert order["idempotencyKey"] == "order:1"


def test_a_finished_intent_is_answered_from_the_file_as_a_replay(intents):
    first = pay(server(ok(PAID)), intents)
    offline = Stub(DOWN)
    again = pay(offline, xr.IntentStore(intents.path), amount=Decimal(250))
    assert (first.replay, again.replay) == (False, True)
    assert (again.journal_id, again.new_balance, offline.requests) == (9, 250, [])


def test_a_failed_intent_raises_the_same_error_without_sending(intents):
    stub = server(refusal(409, "duplicate_reference"), ok(PAID))
    for _ in range(2):
        with pytest.raises(xr.ConflictError, match="duplicate_reference"):
            pay(stub, intents)
    assert (len(stub.requests), intents.pending()) == (1, [])


@pytest.mark.parametrize("answer", [ok(PAID), refusal(402), refusal(409)])
def test_the_same_name_with_other_content_is_an_error(answer, intents):
    leave_open(intents, "payment-1")
    intents.resume(server(answer).client)
    stub = server(ok(PAID))
    key = intents.named("payment-1")
    for other in (
        lambda: pay(stub, intents, amount=251),
        lambda: pay(stub, intents, user_id=8),
        lambda: stub.client.users.withdraw(7, 250, request_id=key),
        lambda: stub.client.credits.purchase(250, idempotency_key=key),
    ):
        with pytest.raises(xr.IntentMismatchError, match="Nothing was sent"):
            other()
    assert stub.requests == []


def test_the_order_of_a_payloads_keys_is_not_content(intents):
    stub = server(refusal(402))
    for payload in ({"a": 1, "b": {"c": 2, "d": 3}}, {"b": {"d": 3, "c": 2}, "a": 1}):
        with pytest.raises(xr.InsufficientFundsError):
            stub.client.submissions.create("install", payload, idempotency_key=intents.named("o"))
    assert stub.requests[0].content == stub.requests[1].content


@pytest.mark.parametrize("status", [401, 402, 403, 422])
def test_an_intent_refused_for_now_goes_on_under_the_same_key(status, intents):
    stub = server(broken(httpx.ReadTimeout), refusal(status), ok(PAID))
    with pytest.raises(xr.ApiError):
        pay(stub, intents)
    assert pay(stub, xr.IntentStore(intents.path)).journal_id == 9
    assert [request.content for request in stub.requests] == [intents.get("payment-1").body] * 3


def test_a_captive_portals_page_is_not_recorded_as_success(intents):
    with pytest.raises(xr.TransportError):
        pay(server(page(200)), intents)
    assert intents.get("payment-1").state == "open"


def test_resume_finishes_in_order_and_one_error_does_not_stop_the_rest(intents):
    leave_open(intents, "d", "c", "b", "a")
    stub = server(refusal(402), *[refusal(500)] * 5, refusal(409), ok(PAID))
    outcomes = xr.IntentStore(intents.path, retry=intents.retry).resume(stub.client)
    assert [(name, type(outcome)) for name, outcome in outcomes.items()] == [
        ("d", xr.InsufficientFundsError),
        ("c", xr.ServerError),
        ("b", xr.ConflictError),
        ("a", xr.models.MoneyResult),
    ]
    assert [intent.name for intent in intents.pending()] == ["d", "c"]


def test_resume_stops_when_the_server_goes_away(intents):
    leave_open(intents, "a", "b", "c")

    def go_down(request):
        stub.me = DOWN
        return DOWN(request)

    stub = server(go_down)
    with pytest.raises(xr.TransportError):
        intents.resume(stub.client)
    assert (len(stub.requests), len(intents.pending())) == (5, 3)


def test_a_wrong_base_url_does_not_end_an_intent(intents):
    leave_open(intents, "payment-1")
    with pytest.raises(xr.NotFoundError):
        pay(Stub(refusal(404)), intents)
    assert intents.get("payment-1").state == "open"


def test_another_managers_token_neither_sends_nor_ends_an_intent(intents):
    leave_open(intents, "payment-1")
    other = Stub(refusal(409, "request_id_conflict"), me=ok(ME | {"id": 2}))
    assert isinstance(intents.resume(other.client)["payment-1"], xr.IntentMismatchError)
    assert (other.requests, intents.get("payment-1").state) == ([], "open")


def test_an_abandoned_intent_is_not_resumed_but_keeps_its_key(intents):
    leave_open(intents, "payment-1")
    key = intents.get("payment-1").key
    intents.abandon("payment-1")
    stub = server(refusal(402))
    assert intents.resume(stub.client) == {}
    with pytest.raises(xr.InsufficientFundsError):
        pay(stub, intents)
    assert (stub.bodies[0]["request_id"], intents.get("payment-1").state) == (key, "open")


def test_only_an_open_intent_can_be_abandoned(intents):
    pay(server(ok(PAID)), intents)
    for name in ("payment-1", "unknown"):
        with pytest.raises(LookupError):
            intents.abandon(name)
    assert intents.get("payment-1").state == "done"


def test_twins_that_share_a_new_file_share_one_key(tmp_path):
    stub = server(ok(PAID))
    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(lambda _: pay(stub, xr.IntentStore(tmp_path / "new")), range(16)))
    assert {result.journal_id for result in results} == {9}
    assert len({body["request_id"] for body in stub.bodies}) == 1


@pytest.mark.parametrize("name", [None, "", " ", 1042])
def test_an_intent_needs_a_name(name, intents):
    with pytest.raises(ValueError, match="needs a name"):
        intents.named(name)


def test_the_file_is_private(intents):
    assert stat.S_IMODE(intents.path.stat().st_mode) == 0o600


def test_the_saved_bytes_keep_their_spelling_between_versions(intents):
    # Content is compared as bytes, so another spelling would disown every saved intent.
    key = intents.named("é")
    with pytest.raises(xr.InsufficientFundsError):
        server(refusal(402)).client.credits.purchase("2.50", idempotency_key=key)
    assert intents.get("é").body == b'{"amount": "2.5", "idempotencyKey": "\\u00e9"}'
