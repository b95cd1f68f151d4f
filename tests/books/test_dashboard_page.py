import json
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from core import clock
from tests.books.support import work
from tests.support.console import Markup, Operator, text_of

AFTER_MIDNIGHT_IN_NAIROBI = datetime(2026, 3, 9, 21, 30, tzinfo=UTC)


@pytest.fixture(autouse=True)
def _still_clock():
    with clock.fixed_at(AFTER_MIDNIGHT_IN_NAIROBI):
        yield


def charts(response):
    return [json.loads(a["data-value"]) for tag, a in Markup(response).tags if tag == "canvas"]


def test_the_charts_and_figures_end_with_the_tenants_today(world):
    subscriber = world.subscriber(balance=25_50)
    with clock.fixed_at(AFTER_MIDNIGHT_IN_NAIROBI - timedelta(hours=1)):
        world.activate(subscriber, world.plan())
    home = Operator(world.auditor).open("index")
    cash, sales = charts(home)
    assert cash["labels"][-2:] == ["9 Mar", "10 Mar"]
    assert cash["datasets"][0]["data"] == [0] * 28 + [100, 25.5]
    assert sales["datasets"][0]["data"] == [0] * 28 + [100, 0]
    for figure in ("Money taken $25.50 Today", "30 days $125.50", "Subscribers' balances $25.50"):
        assert figure in text_of(home)


@pytest.mark.parametrize(
    ("until", "last"), [("2026-02-08", "8 Feb"), ("2030-01-01", "10 Mar"), ("0001-01-01", "10 Mar")]
)
def test_earlier_days_can_be_asked_for(world, until, last):
    assert charts(Operator(world.owner).open("index", until=until))[0]["labels"][-1] == last


def test_cashiers_and_resellers_get_no_figure_of_the_whole_tenant(world):
    world.subscriber(balance=777_00)
    for manager in (world.cashier, world.reseller):
        home = Operator(manager).open("index")
        assert (home.status_code, charts(home), "777" in text_of(home)) == (200, [], False)


def test_more_history_takes_no_more_queries(world):
    owner, plan, counts = Operator(world.owner), world.plan(duration=2), []
    for more in (1, 5):
        for _ in range(more):
            reseller = world.manager("reseller", credit_limit=10**6)
            world.activate(world.subscriber(1_00, of=reseller), plan, by=reseller)
            world.cards(2, by=reseller)
        work()
        with CaptureQueriesContext(connection) as queries:
            owner.open("index")
        counts.append(len(queries))
    assert counts[0] == counts[1]
