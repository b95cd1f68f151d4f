import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.api import ok, refusal
from tests.support.world import World


def test_a_number_is_read_exactly(world):
    path = f"users/{world.subscriber().id}/deposit"
    exact = world.api().call("POST", path, '{"request_id": "a", "amount": 999999999999.99}')
    finer = world.api().call("POST", path, '{"request_id": "b", "amount": 1.0000000000000000001}')
    assert (ok(exact)["amount"], finer.status_code) == ("999999999999.99", 400)


@pytest.mark.parametrize(("currency", "shown"), [("JPY", "250"), ("KWD", "250.000")])
def test_amounts_come_out_in_the_currencys_own_digits(db, currency, shown):
    world = World(currency=currency)
    answer = ok(world.api().do(f"users/{world.subscriber().id}/deposit", amount=250))
    assert (answer["amount"], answer["currency"]) == (shown, currency)


@pytest.mark.parametrize(
    "body",
    [
        b"{",
        b"[]",
        b"null",
        b"\xff",
        b"[" * 100_000,
        b'{"request_id": "k", "amount": NaN}',
        b'{"request_id": "k", "amount": 1e99999999999999999999}',
        b'{"request_id": "k", "amount": ' + b"9" * 5000 + b"}",
        b'{"request_id": "k", "amount": 1, "amount": 2}',
        b'{"request_id": "k", "amount": 1, "note": "\\u0000"}',
        b'{"request_id": "k", "amount": 1, "note": "\\ud800"}',
        b'{"request_id": "k", "amount": 1, "\\ud800": 1}',
    ],
    ids=range(12),
)
def test_a_broken_body_is_a_400(world, body):
    response = world.api().call("POST", f"users/{world.subscriber().id}/deposit", body)
    assert (response.status_code, response.json()["code"]) == (400, "ERR_VALIDATION")
    assert not world.lines.exists()


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("GET", "nowhere", None, 404, "ERR_NOT_FOUND"),
        ("GET", "users/", None, 404, "ERR_NOT_FOUND"),
        ("GET", f"users/{10**30}", None, 404, "ERR_NOT_FOUND"),
        ("DELETE", "users/1", None, 405, "ERR_VALIDATION"),
        ("OPTIONS", "users", None, 405, "ERR_VALIDATION"),
        ("POST", "users", {"username": "x" * 2**20}, 413, "ERR_VALIDATION"),
        ("GET", "users?page_size=1001", None, 400, "ERR_VALIDATION"),
        ("GET", "users?cursor=x", None, 400, "ERR_VALIDATION"),
        ("GET", "users?search=%00", None, 400, "ERR_VALIDATION"),
        ("GET", "journal?userid=1", None, 400, "ERR_VALIDATION"),
        ("GET", "journal?to=0001-01-01", None, 400, "ERR_VALIDATION"),
    ],
    ids=range(11),
)
def test_every_error_has_one_shape(world, method, path, body, status, code):
    response = world.api().call(method, path, body, HTTP_ACCEPT="text/html")
    error = response.json()
    assert (response.status_code, error["code"]) == (status, code)
    assert error["message"] and error["details"]["reason"]


def test_a_bug_is_a_500_that_tells_nothing_of_it(world, monkeypatch):
    monkeypatch.setattr("wallets.sql.store", lambda *lines: 1 / 0)
    response = world.api().do(f"users/{world.subscriber().id}/deposit", amount=1)
    assert (refusal(response), "division" in response.text) == ((500, "internal"), False)


def test_a_list_goes_oldest_first_by_cursor_and_keeps_its_filter(world):
    wanted = [world.subscriber(full_name="wanted").id for _ in range(4)]
    world.subscriber()
    first = ok(world.api().get("users?page_size=2&search=wanted"))
    second = ok(world.api().get(first["next"]))

    assert [user["id"] for user in first["results"] + second["results"]] == wanted
    assert second["next"] is None


@pytest.mark.parametrize(
    "path", ["users", "managers", "journal", "activations", "invoices", "card-batches"]
)
def test_a_list_makes_no_query_for_each_row(world, path):
    api, counts = world.api(), []
    for _ in range(2):
        world.activate(world.subscriber(1_00), world.plan()), world.card(), world.manager("cashier")
        with CaptureQueriesContext(connection) as queries:
            api.results(path)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_real_server_reads_chunked_bodies_and_refuses_large_ones(world, node):
    with node.client(world.token()) as client:
        made = client.post("/api/v1/users", content=iter([b'{"username":', b' "amina"}']))
        assert (made.status_code, made.json()["username"]) == (201, "amina")
        assert client.post("/api/v1/users", content=b" " * (2**20 + 1)).status_code == 413
