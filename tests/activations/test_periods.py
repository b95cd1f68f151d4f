from datetime import UTC, datetime, timedelta
from fractions import Fraction
from random import Random
from zoneinfo import ZoneInfo

import pytest

from activations.periods import Run, Span, add_duration, allowance_share_left, total_length

NAIROBI, BERLIN = ZoneInfo("Africa/Nairobi"), ZoneInfo("Europe/Berlin")


def at(text, zone=NAIROBI):
    return datetime.fromisoformat(text).replace(tzinfo=zone).astimezone(UTC)


def end_of(day, zone=NAIROBI):
    return at((datetime.fromisoformat(day) + timedelta(days=1)).isoformat(), zone)


@pytest.mark.parametrize(
    ("last_day", "months", "new_last_day"),
    [
        ("2031-01-30", 1, "2031-02-28"),
        ("2031-01-28", 1, "2031-02-28"),
        ("2032-01-30", 1, "2032-02-29"),
        ("2031-01-30", 2, "2031-03-30"),
        ("2031-01-31", 1, "2031-02-28"),
        ("2031-03-30", 1, "2031-04-30"),
        ("2031-02-28", 1, "2031-03-31"),
        ("2031-04-30", 1, "2031-05-31"),
        ("2031-12-14", 1, "2032-01-14"),
    ],
)
def test_the_end_of_a_day_stays_the_end_of_a_day(last_day, months, new_last_day):
    assert add_duration(end_of(last_day), months, "months", NAIROBI) == end_of(new_last_day)


@pytest.mark.parametrize(("count", "unit"), [(1, "days"), (1, "months")])
def test_so_does_the_end_of_a_day_on_which_midnight_is_skipped(count, unit):
    havana = ZoneInfo("America/Havana")
    start = at("2031-03-09T01:00", havana)
    assert (start - timedelta(seconds=1)).astimezone(havana).day == 8
    assert f"{add_duration(start, count, unit, havana).astimezone(havana):%H:%M}" == "00:00"


def test_each_period_of_a_run_is_as_long_as_a_month_can_be():
    dice = Random(1)
    for _ in range(300):
        zone = dice.choice(["Africa/Nairobi", "Europe/Berlin", "America/Santiago", "Pacific/Apia"])
        day = datetime(2031, 1, 1, dice.choice([0, 0, 2, 13]), tzinfo=ZoneInfo(zone))
        run = Run((day + timedelta(days=dice.randrange(731))).astimezone(UTC), 0, 1, "months", zone)
        for _ in range(14):
            before, run = run.end, run.continued(run.end)
            assert timedelta(days=27, hours=23) <= run.end - before <= timedelta(days=31, hours=1)


def test_a_run_is_counted_from_a_gifts_end():
    run = Run(at("2031-01-31T10:00"), 1, 1, "months", "Africa/Nairobi")
    assert run.continued(run.end).end == at("2031-03-31T10:00")
    assert run.continued(at("2031-03-05T10:00")).end == at("2031-04-05T10:00")


def test_whole_days_that_are_moved_stay_whole_when_the_clocks_change():
    gift = Span(at("2031-03-29", BERLIN), at("2031-04-01", BERLIN))
    assert gift.moved_to(at("2031-02-01", BERLIN), BERLIN).end == at("2031-02-04", BERLIN)


def test_shared_time_counts_once():
    hours = [(1, 4), (2, 3), (3, 6), (8, 9), (7, 5)]
    spans = [Span(at(f"2031-01-01T0{a}:00"), at(f"2031-01-01T0{b}:00")) for a, b in hours]
    assert total_length(spans) == timedelta(hours=6)


def test_use_counts_against_the_oldest_period_first():
    shares = [allowance_share_left(100, total, used=125) for total in (100, 200, 300)]
    assert shares == [0, Fraction(3, 4), 1]
