import json

import pytest

from activations.models import Extension
from books.reconciliation import reconcile
from core import clock
from tests.activations.support import DAY, HOUR, MINUTE, START, Customer, work
from tests.payments.support import pay
from tests.support.api import key, ok, refusal
from tests.support.console import Operator, text_of
from webhooks.models import Delivery
from webhooks.services import add_endpoint

pytestmark = pytest.mark.usefixtures("time")


@pytest.fixture
def plan(world):
    return world.plan(name="Home", price=30_00)


@pytest.fixture
def customer(world, plan, time):
    """They have used 10 of their 30 days."""
    customer = Customer(world, password="secret")
    ok(customer.buy(plan, pay_with="manager"))
    time.advance(10 * DAY)
    yield customer
    assert reconcile(world.tenant) == []


def day(number):
    return START + number * DAY


def give_back(world, first_day, last_day):
    down = {"started_at": day(first_day).isoformat(), "ended_at": day(last_day).isoformat()}
    assert world.api().do("outages", **down).status_code == 202
    work()


def test_a_pause_ends_by_itself_with_no_worker_and_nothing_lost(customer, time):
    assert ok(customer.pause(50 * DAY)) == {"expires_at": day(80).isoformat(), "replay": False}
    time.set(day(60) - MINUTE)
    shown = customer.shown
    assert (shown["status"], shown["active"]) == ("paused", False)
    assert shown["paused_until"] == day(60).isoformat()

    time.set(day(60))
    assert (customer.shown["status"], customer.shown["paused_until"]) == ("active", None)
    assert refusal(customer.unpause()) == (422, "not_paused")
    work()
    assert customer.expiry == day(80)


def test_an_early_end_moves_the_expiry_by_the_time_paused(world, customer, time):
    ok(customer.pause(50 * DAY, by=world.cashier))
    time.advance(3 * DAY + HOUR)

    answer = ok(customer.unpause(by=world.cashier))
    assert answer == {"expires_at": (day(33) + HOUR).isoformat(), "replay": False}
    assert (customer.shown["status"], world.lines.count()) == ("active", 1)


def test_a_replay_long_after_pauses_nothing(world, customer, time):
    path, body = f"users/{customer.id}/pause", {"request_id": "p", "until": day(12).isoformat()}
    first = ok(world.api().post(path, **body))
    time.advance(5 * DAY)

    assert ok(world.api().post(path, **body)) == {**first, "replay": True}
    assert (customer.shown["status"], customer.expiry) == ("active", day(32))


def test_it_lasts_at_most_a_year(world, customer):
    for length in (0 * DAY, -DAY, 367 * DAY):
        assert refusal(customer.pause(length)) == (400, "invalid")
    ok(world.api().do(f"users/{customer.id}/pause"))
    assert customer.shown["paused_until"] == day(375).isoformat()


def test_only_a_running_plan_is_paused(world, customer, time):
    spent = Customer(world)
    assert refusal(spent.pause(DAY)) == (422, "not_running")
    ok(spent.buy(world.plan(quota_bytes=5), pay_with="manager")), spent.use(used_bytes=5)
    assert refusal(spent.pause(DAY)) == (422, "not_running")
    ok(customer.pause(DAY))
    assert refusal(customer.pause(DAY)) == (422, "already_paused")
    time.advance(21 * DAY)
    assert refusal(customer.pause(DAY)) == (422, "not_running")


def test_nothing_is_bought_while_paused_even_in_a_plans_last_minutes(world, customer, time):
    time.set(day(30) - MINUTE)
    ok(customer.pause(DAY))
    pay(world, key(), 30_00, customer.username)
    time.advance(DAY - MINUTE)
    work()
    assert (customer.shown["status"], customer.balance) == ("paused", 30_00)

    time.advance(MINUTE)
    work()
    assert (customer.expiry, customer.balance) == (day(61), 0)


def test_a_sale_ends_the_pause(world, customer, plan, time):
    seen = ok(customer.pause(50 * DAY))["expires_at"]
    time.advance(5 * DAY)
    quoted = ok(world.api().get(f"users/{customer.id}/quote?plan_id={plan.id}"))
    sold = ok(customer.buy(plan, pay_with="manager", expected_expires_at=seen))

    assert sold["expires_at"] == quoted["expires_at"] == day(65).isoformat()
    assert customer.shown["status"] == "active"
    ok(customer.refund())
    assert (customer.shown["status"], customer.expiry) == ("active", day(35))


def test_another_plan_replaces_a_paused_one_only_when_confirmed(world, customer):
    ok(customer.pause(DAY))
    answer = customer.buy(world.plan(duration=90), pay_with="manager")

    assert refusal(answer) == (422, "plan_change_unconfirmed")
    assert customer.shown["status"] == "paused"


@pytest.mark.parametrize(("waited", "credit"), [(40, "50.00"), (50, "50.00"), (75, "25.00")])
def test_every_unexpired_period_moves_for_its_credit(world, customer, plan, time, waited, credit):
    ok(customer.buy(plan, pay_with="manager")), ok(customer.pause(50 * DAY))
    time.advance(waited * DAY)

    assert ok(customer.change_to(world.plan(), pay_with="manager"))["credited"] == credit


def test_a_refund_brings_back_a_period_where_the_pause_has_moved_it(world, customer, time):
    ok(customer.change_to(world.plan(price=20_00))), ok(customer.pause(100 * DAY))
    time.advance(40 * DAY)
    ok(customer.unpause()), ok(customer.refund())

    assert (customer.shown["status"], customer.expiry) == ("active", day(70))


def test_paused_time_is_not_kept_as_a_gift_after_a_refund(customer, plan, time):
    ok(customer.buy(plan, pay_with="manager")), ok(customer.pause(50 * DAY)), ok(customer.give(1))
    time.advance(5 * DAY)

    ok(customer.refund())
    assert (customer.shown["status"], customer.expiry) == ("paused", day(81))
    ok(customer.refund())
    assert (customer.shown["status"], customer.expiry) == ("paused", day(61))


def test_a_refund_that_leaves_nothing_ends_the_pause(customer):
    ok(customer.pause(50 * DAY)), ok(customer.refund())
    assert (customer.shown["status"], customer.shown["paused_until"]) == ("no_plan", None)


def test_paused_time_earns_no_outage_and_time_that_it_moved_does(world, customer, time):
    ok(customer.pause(50 * DAY))
    time.set(day(40))
    give_back(world, 9, 39)
    assert (customer.shown["status"], customer.expiry) == ("paused", day(81))

    ok(customer.unpause())
    time.set(day(50))
    give_back(world, 39, 43)
    assert customer.expiry == day(64)


def test_pauses_are_announced_and_are_not_listed_as_gifts(world, customer, time):
    add_endpoint(world.actor(), url="https://example.com/hook")
    ok(customer.pause(DAY)), ok(customer.unpause()), ok(customer.pause(DAY))
    time.advance(DAY)
    work(), work()

    sent = [json.loads(row.body) for row in Delivery.unscoped.order_by("id")]
    assert [event["type"] for event in sent] == ["subscription.paused", "subscription.unpaused"] * 2
    assert sent[2]["data"]["until"] == day(11).isoformat()
    assert sent[3]["data"]["expires_at"] == day(31).isoformat()
    assert {event["data"]["user_id"] for event in sent} == {customer.id}
    assert ok(world.api().get("extensions"))["results"] == []
    assert world.api().get(f"extensions/{Extension.unscoped.first().id}").status_code == 404


def test_a_cashier_pauses_to_the_end_of_a_day_and_starts_it_again(world, customer):
    cashier = Operator(world.cashier)
    assert "A pause must end in the future" in text_of(
        cashier.submit("pause", customer.id, until="2031-03-01")
    )
    page = text_of(cashier.submit("pause", customer.id, until="2031-03-20"))
    assert "Home is paused until 20 Mar 2031" in page
    assert customer.subscription.paused_until == clock.end_of(day(17).date(), world.tenant.zone)
    assert "a sale ends the pause" in text_of(cashier.open("renew", customer.id))
    assert customer.username in text_of(cashier.open("subscribers", status="paused"))

    assert "Home runs until 2 Apr 2031" in text_of(cashier.submit("unpause", customer.id))
