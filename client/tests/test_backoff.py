import time
from email.utils import formatdate

import pytest

from client.tests.stub import ME, Stub, ok, refusal
from xradius_client import RateLimitedError, ServerError


def test_waits_double_up_to_a_limit(waits):
    with pytest.raises(ServerError):
        Stub(refusal(500), attempts=10).client.me()
    ceilings = [0.5, 1, 2, 4, 8, 16, 30, 30, 30]
    assert all(top / 2 <= wait <= top for wait, top in zip(waits, ceilings, strict=True))


def test_clients_that_fail_together_do_not_come_back_together(waits):
    for _ in range(10):
        Stub(refusal(500), ok(ME)).client.me()
    assert len(set(waits)) == 10


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_waited_out(status, waits):
    stub = Stub(refusal(status, headers={"Retry-After": "7"}), ok(ME))
    assert stub.client.me().username == "till"
    assert 7 < waits[0] <= 7.5


def test_retry_after_may_be_a_date(waits):
    when = int(time.time()) + 25
    stub = Stub(refusal(503, headers={"Retry-After": formatdate(when, usegmt=True)}), ok(ME))
    stub.client.me()
    assert when - time.time() < waits[0] <= 25.5


@pytest.mark.parametrize("header", ["", "soon", "-1", "nan"])
def test_an_unreadable_retry_after_leaves_the_usual_wait(header, waits):
    Stub(refusal(503, headers={"Retry-After": header}), ok(ME)).client.me()
    assert 0.25 <= waits[0] <= 0.5


def test_a_long_retry_after_raises_rather_than_blocks_or_comes_back_early(waits):
    stub = Stub(refusal(429, headers={"Retry-After": "600"}), ok(ME))
    with pytest.raises(RateLimitedError) as raised:
        stub.client.me()
    assert (raised.value.retry_after, len(stub.requests), waits) == (600, 1, [])
