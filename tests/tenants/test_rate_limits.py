from datetime import timedelta

import pytest

from core import clock
from core.errors import Throttled
from tenants.models import RateCounter
from tenants.rate_limits import RateLimit
from tenants.tasks import prune_rate_counters
from tests.support.racing import at_once

WINDOW = timedelta(minutes=10)
LIMIT = RateLimit("test", max_tries=3, window=WINDOW, message="Slow down.")


def allowed(*who):
    try:
        LIMIT.spend(*who)
    except Throttled:
        return False
    return True


def test_each_caller_has_their_own_tries_until_the_window_ends(db):
    start = clock.now()
    with clock.fixed_at(start):
        assert [allowed(1, "a") for _ in range(4)] == [True, True, True, False]
        assert (allowed(1, "b"), allowed(2, "a")) == (True, True)
    with (
        clock.fixed_at(start + WINDOW - timedelta(seconds=30)),
        pytest.raises(Throttled) as refusal,
    ):
        LIMIT.spend(1, "a")
    assert (refusal.value.message, refusal.value.seconds) == ("Slow down.", 30)
    with clock.fixed_at(start + WINDOW):
        assert [allowed(1, "a") for _ in range(4)] == [True, True, True, False]


def test_tries_made_at_once_cannot_pass_the_limit(transactional_db):
    assert sorted(at_once([lambda: allowed("a")] * 10)) == [False] * 7 + [True] * 3


def test_a_try_can_be_given_back_and_a_count_cleared(db):
    for _ in range(3):
        LIMIT.spend("a")
    LIMIT.give_back("a")
    assert [allowed("a"), allowed("a")] == [True, False]
    LIMIT.clear("a")
    assert not LIMIT.is_used_up("a")


def test_a_clock_that_ran_ahead_locks_nobody_out_for_a_year(db):
    with clock.fixed_at(clock.now() + timedelta(days=365)):
        for _ in range(3):
            LIMIT.spend("a")
    assert [allowed("a") for _ in range(4)] == [True, True, True, False]


def test_counters_hold_no_phone_number_and_go_when_they_end(db):
    LIMIT.spend("+254722000111")
    assert "722000111" not in str(list(RateCounter.objects.values()))
    assert not prune_rate_counters()
    with clock.fixed_at(clock.now() + WINDOW):
        assert prune_rate_counters()
    assert not RateCounter.objects.exists()
