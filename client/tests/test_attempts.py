"""How many attempts each method makes on each kind of failure."""

import inspect

import httpx
import pytest

import xradius_client as xr
from client.tests.calls import CALLS, call, method, public_methods
from client.tests.examples import KEYED, READS
from client.tests.stub import ME, Stub, broken, cut_short, ok, page, refusal

# What happens, what is raised, whether a safe call is repeated, and how an intent is left.
FAILURES = {
    "connection refused": (broken(httpx.ConnectError), xr.TransportError, True, "open"),
    "connection dropped": (broken(httpx.RemoteProtocolError), xr.TransportError, True, "open"),
    "time-out": (broken(httpx.ReadTimeout), xr.TransportError, True, "open"),
    "reply cut short": (cut_short, xr.TransportError, True, "open"),
    "429": (refusal(429), xr.RateLimitedError, True, "open"),
    "500": (refusal(500), xr.ServerError, True, "open"),
    "503": (refusal(503, "timeout", "ERR_TIMEOUT"), xr.ServerTimeoutError, True, "open"),
    "a proxy's 502": (page(502), xr.ServerError, True, "open"),
    "a proxy's 404": (page(404), xr.NotFoundError, False, "open"),
    "a misconfigured node": (
        refusal(400, "host_not_allowed"),
        xr.InvalidRequestError,
        False,
        "open",
    ),
    "a redirect": (page(307), xr.ApiError, False, "open"),
    "400": (refusal(400), xr.InvalidRequestError, False, "failed"),
    "401": (refusal(401), xr.UnauthenticatedError, False, "open"),
    "402": (refusal(402), xr.InsufficientFundsError, False, "open"),
    "403": (refusal(403), xr.ForbiddenError, False, "open"),
    "404": (refusal(404), xr.NotFoundError, False, "failed"),
    "409": (refusal(409), xr.ConflictError, False, "failed"),
    "413": (refusal(413), xr.InvalidRequestError, False, "failed"),
    "422": (refusal(422), xr.RefusedError, False, "open"),
}


def test_the_table_lists_every_method():
    assert set(public_methods(Stub().client)) == {*CALLS, "close"}


@pytest.mark.parametrize("name", CALLS)
def test_only_reads_and_cancel_are_repeated_and_only_on_temporary_failures(name, tmp_path):
    for failure, (answer, error, temporary, _) in FAILURES.items():
        stub = Stub(answer, attempts=3)
        with pytest.raises(xr.XRadiusError) as raised:
            call(stub.client, name, folder=tmp_path)
        attempts = 3 if temporary and name in READS else 1
        assert (raised.type, len(stub.requests)) == (error, attempts), failure


@pytest.mark.parametrize("name", KEYED)
def test_an_intent_repeats_the_same_bytes_and_ends_only_on_a_final_refusal(name, intents):
    for failure, (answer, error, temporary, state) in FAILURES.items():
        stub = Stub(answer, me=ok(ME))
        with pytest.raises(xr.XRadiusError) as raised:
            call(stub.client, name, key=intents.named(failure))
        intent = intents.get(failure)
        assert (raised.type, intent.state) == (error, state), failure
        sent = [request.content for request in stub.requests]
        assert sent == [intent.body] * (5 if temporary else 1), failure


def test_the_only_posts_that_are_repeated_are_cancels_and_reads(tmp_path):
    stub = Stub(refusal(400))
    for name in READS:
        with pytest.raises(xr.InvalidRequestError):
            call(stub.client, name, folder=tmp_path)
    assert {request.url.path for request in stub.requests if request.method != "GET"} == {
        "/v1/submissions/1/cancel",
        "/v1/credits/purchase-intent/1/cancel",
        "/api/v1/requests/lookup",
        "/api/v1/statements/check",
    }


@pytest.mark.parametrize("name", KEYED)
def test_the_key_is_required_and_sent_as_given(name):
    stub = Stub(refusal(400))
    parameters = inspect.signature(method(stub.client, name)).parameters
    key = parameters.get("request_id") or parameters["idempotency_key"]
    assert key.default is key.empty

    with pytest.raises(xr.InvalidRequestError):
        call(stub.client, name, key=" Ké ")
    [body] = stub.bodies
    assert body["request_id" if key.name == "request_id" else "idempotencyKey"] == " Ké "


@pytest.mark.parametrize("key", [None, "", "  ", 1042])
@pytest.mark.parametrize("name", KEYED)
def test_a_missing_key_is_not_left_for_the_server_to_mint(name, key):
    stub = Stub(refusal(400))
    with pytest.raises(ValueError, match="Nothing was sent"):
        call(stub.client, name, key=key)
    assert stub.requests == []
