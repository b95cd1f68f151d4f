from datetime import date
from decimal import Decimal

import httpx
import pytest

from client.tests.stub import PAID, Stub, ok, refusal
from xradius_client import Client, NotFoundError


@pytest.mark.parametrize(
    ("amount", "sent"),
    [
        (250, "250"),
        ("250.00", "250"),
        (Decimal("2.5E+2"), "250"),
        (Decimal("0.10"), "0.1"),
        (Decimal("90071992547409.93"), "90071992547409.93"),
        ("1.00000000000000000000000000000001", "1.00000000000000000000000000000001"),
    ],
)
def test_amounts_are_sent_exactly(amount, sent):
    stub = Stub(ok(PAID))
    stub.client.users.deposit(7, amount, request_id="k")
    assert stub.bodies == [{"amount": sent, "request_id": "k"}]


@pytest.mark.parametrize("amount", [0.1, True, "1,5", "1_000", "ten", ""])
def test_an_amount_that_is_not_exact_or_not_a_number_is_not_sent(amount):
    stub = Stub(ok(PAID))
    for attempt in (
        lambda: stub.client.users.deposit(7, amount, request_id="k"),
        lambda: stub.client.deposits.create([{"user_id": 7, "amount": amount, "request_id": "k"}]),
        lambda: stub.client.plans.update(1, price=amount),
    ):
        with pytest.raises((TypeError, ValueError), match="Nothing was sent"):
            attempt()
    assert stub.requests == []


def test_an_id_cannot_reach_another_path():
    stub = Stub(refusal(404))
    with pytest.raises(NotFoundError):
        stub.client.users.deposit("7/withdraw?", 5, request_id="k")
    assert stub.requests[0].url.raw_path == b"/api/v1/users/7%2Fwithdraw%3F/deposit"
    with pytest.raises(ValueError, match="Nothing was sent"):
        stub.client.submissions.cancel("..")


def test_expecting_no_expiry_differs_from_expecting_nothing():
    stub = Stub(refusal(404))
    for offer in ({}, {"expected_expires_at": None}):
        with pytest.raises(NotFoundError):
            stub.client.users.activate(7, 1, request_id="k", **offer)
    assert [body.get("expected_expires_at", "absent") for body in stub.bodies] == ["absent", None]


def test_filters_are_sent_by_the_servers_names():
    stub = Stub(ok({"results": [], "next": None}))
    assert list(stub.client.journal.list(user_id=7, from_=date(2026, 4, 3))) == []
    assert dict(stub.requests[0].url.params) == {"user_id": "7", "from": "2026-04-03"}


def test_the_server_may_live_under_a_prefix():
    paths = []
    network = httpx.MockTransport(
        lambda request: paths.append(request.url.path) or ok({"ok": True})(request)
    )
    Client("https://isp.test/billing/", "token\n", http_transport=network).health()
    assert paths == ["/billing/healthz"]


@pytest.mark.parametrize(
    ("url", "token"),
    [("billing.test", "s3cret"), ("https://billing.test", ""), ("https://b.test", "s3cret\nx")],
)
def test_a_bad_address_or_token_is_refused_at_once_without_showing_the_token(url, token):
    with pytest.raises(ValueError, match="must") as raised:
        Client(url, token)
    assert "s3cret" not in str(raised.value)
