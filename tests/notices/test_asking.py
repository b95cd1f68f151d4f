"""Someone who knows only their SMS, and pays what it says, is online."""

import re
from datetime import timedelta

import pytest

from activations.loans import lend
from activations.models import Subscription
from activations.pauses import pause, unpause
from activations.plans import edit_plan
from activations.tasks import extend_for_outages
from core import clock
from demo.standins.daraja import DarajaStandIn
from radius.connections import connection_of
from tenants.models import Tenant
from tests.notices.support import NOON, PHONE, messages
from tests.payments.support import pay
from tests.support.api import key, ok
from tests.support.console import Operator
from tests.support.providers import connect
from tests.support.world import World

GIB = 2**30


@pytest.fixture
def world(db):
    return World(currency="KES")


@pytest.fixture
def plan(world):
    return world.plan(name="Home", price=100_00, quota_bytes=GIB)


@pytest.fixture
def amina(world, sms, plan):
    """Her plan ends in 30 days."""
    subscriber = world.subscriber(username="amina", phone=PHONE, password="secret")
    world.activate(subscriber, plan)
    return subscriber


@pytest.fixture
def paybill(world):
    with DarajaStandIn() as daraja:
        return connect(world, daraja).shortcode


@pytest.fixture
def portal(world):
    Tenant.objects.filter(id=world.tenant.id).update(portal_enabled=True)


def day(number, hours=0):
    return NOON + timedelta(days=number, hours=hours)


def last(sms):
    return sms.texts[-1].partition(": ")[2]


def connection(world, subscriber):
    return connection_of(world.actor(), subscriber.id)


def pay_as_told(world, sms):
    amount, account = re.search(r"Pay KES ([\d.]+) .*ccount:? (\w+)", last(sms)).groups()
    pay(world, key(), int(amount.replace(".", "")), account)


def act(world, subscriber, service, **details):
    service(world.actor(), request_id=key(), subscriber_id=subscriber.id, **details)


def spend_data(subscriber):
    Subscription.unscoped.filter(subscriber=subscriber).update(used_bytes=GIB)


def test_a_reminder_says_how_much_and_how_to_pay(world, amina, paybill, portal, sms, run_worker):
    world.deposit(amina, 30_50, method="goodwill")
    run_worker(day(28))
    assert last(sms) == (
        "Your plan Home ends on 2 Apr 2031, 12:00. Pay KES 70.00 to renew it. "
        f"Paybill {paybill}, account amina. {connection(world, amina).pay_url}"
    )


def test_a_reminder_reads_well_with_no_paybill_and_no_portal(world, amina, sms, run_worker):
    run_worker(day(30))
    assert last(sms) == (
        "Your plan Home has ended. Pay KES 100.00 to get back online. "
        "Contact us to pay. Account: amina."
    )


@pytest.mark.parametrize("switched_off", [False, True])
def test_whoever_pays_short_is_told_the_rest_and_is_online_once_they_pay_it(
    world, amina, sms, run_worker, switched_off
):
    if switched_off:
        for switch in (True, False):
            ok(world.api().patch(f"users/{amina.id}/subscription", auto_renew=switch))
    with clock.fixed_at(day(40)):
        pay(world, "R1", 60_00, "amina")
        run_worker()
        assert "You are still offline. Pay KES 40.00 more" in last(sms)
        pay_as_told(world, sms)
        run_worker()
        assert connection(world, amina).state == "can_connect"
    assert messages(world) == [("payment_short", "sent"), ("renewed", "sent")]


def test_a_part_payment_before_the_expiry_says_what_is_missing(world, amina, sms, run_worker):
    pay(world, "R1", 60_00, "amina")
    run_worker()
    assert "Thank you. Pay KES 40.00 more for your next period." in last(sms)
    assert messages(world) == [("payment_received", "sent")]


def test_a_short_receipt_that_waited_does_not_ask_for_what_has_since_been_paid(
    world, amina, sms, run_worker
):
    sms.will(503, 202)
    with clock.fixed_at(day(40)):
        pay(world, "R1", 60_00, "amina")
        run_worker()
        assert messages(world) == [("payment_short", "pending")]
        pay(world, "R2", 40_00, "amina")
    run_worker(day(40, 1))
    assert sorted(messages(world)) == [("payment_received", "sent"), ("renewed", "sent")]
    assert [text for text in sms.texts[1:] if "offline" in text or "Pay " in text] == []


def test_a_reminder_that_waited_asks_for_the_sum_of_the_morning(
    world, amina, plan, sms, run_worker
):
    with clock.fixed_at(day(30, 12)):
        run_worker()
        world.deposit(amina, 30_00, method="goodwill")
        edit_plan(world.actor(), plan.id, price=150_00, price_now=True)
    with clock.fixed_at(day(31)):
        run_worker()
        assert "Pay KES 120.00" in last(sms)
        pay_as_told(world, sms)
        assert connection(world, amina).state == "can_connect"


def test_whoever_is_asked_for_an_old_price_is_told_when_it_ends(
    world, amina, plan, sms, run_worker
):
    ok(world.api().patch(f"plans/{plan.id}", price="150"))
    run_worker(day(30))
    assert "Pay KES 100.00" in last(sms)
    assert "The price rises on 3 Apr 2031." in last(sms)


@pytest.mark.parametrize("cause", ["old price ends", "price rises now", "money goes back"])
def test_whoever_was_told_a_sum_is_told_once_when_it_is_no_longer_enough(
    world, amina, plan, sms, run_worker, cause
):
    goodwill = world.deposit(amina, 30_00, method="goodwill")
    with clock.fixed_at(day(30)):
        run_worker()
        if cause == "money goes back":
            ok(world.api().do(f"journal/{goodwill.id}/reversal"))
        else:
            edit_plan(world.actor(), plan.id, price=130_00, price_now=cause == "price rises now")
    for number in (31, 62, 63):
        run_worker(day(number))
    assert messages(world) == [("expired", "sent"), ("sum_changed", "sent")]
    with clock.fixed_at(day(63)):
        assert "Pay KES 100.00" in last(sms)
        pay_as_told(world, sms)
        assert connection(world, amina).state == "can_connect"
    for number in (64, 91):
        run_worker(day(number))
    assert messages(world)[2:] == [("renewed", "sent"), ("expiring", "sent")]


def test_a_sale_with_a_top_up_is_one_text(world, amina, plan, sms, run_worker):
    sale = {"plan_id": plan.id, "pay_with": "wallet", "top_up": "100", "method": "cash"}
    with clock.fixed_at(day(40)):
        ok(world.api().do(f"users/{amina.id}/activation", **sale))
        run_worker()
    assert [text for text in sms.texts if "KES 100.00. Your plan Home now" in text] == sms.texts
    assert messages(world) == [("renewed", "sent")]


@pytest.mark.parametrize("wording", ["", "Got {amount}."])
def test_a_receipt_says_what_else_keeps_them_offline(world, amina, sms, run_worker, wording):
    ok(world.api().call("PUT", "message-texts/payment_received", {"text": wording}))
    world.deposit(amina, 5_00)
    ok(world.api().patch(f"users/{amina.id}", enabled=False))
    run_worker()
    assert "You are still offline. This account is disabled." in sms.texts[-1]
    assert messages(world) == [("payment_received", "sent")]


def test_a_missing_password_is_told_only_where_routers_ask_for_one(world, plan, sms, run_worker):
    person = world.subscriber(phone=PHONE)
    world.activate(person, plan)
    world.activate(person, plan)
    run_worker()
    ok(
        world.api().post(
            "routers", name="town", address="192.0.2.1", kind="mikrotik", disconnect_port=None
        )
    )
    world.activate(person, plan)
    run_worker()
    assert ["no password" in text for text in sms.texts] == [False, True]


@pytest.mark.parametrize("wording", ["", "Hi {name}, pay {to_pay} today."])
def test_nobody_whose_balance_covers_it_is_asked_to_pay(
    world, amina, portal, sms, run_worker, wording
):
    ok(world.api().call("PUT", "message-texts/expired", {"text": wording}))
    world.deposit(amina, 100_00, method="goodwill")
    run_worker(day(30))
    assert last(sms) == (
        "Your plan Home has ended. Your balance covers a renewal. Open the link to renew. "
        f"{connection(world, amina).pay_url}"
    )


def test_nobody_is_sent_to_a_link_that_cannot_renew_their_plan(
    world, amina, plan, portal, sms, run_worker
):
    edit_plan(world.actor(), plan.id, sold_by=["owner"])
    world.deposit(amina, 100_00, method="goodwill")
    run_worker(day(30))
    assert "Your balance covers a renewal. Contact us to renew." in last(sms)


@pytest.mark.parametrize(("role", "is_given"), [("cashier", True), ("auditor", False)])
def test_a_link_is_kept_from_a_role_that_only_reads(
    world, amina, portal, run_worker, role, is_given
):
    world.deposit(amina, 1_00)
    run_worker(day(30))
    reader = getattr(world, role)
    api, operator = world.api(reader), Operator(reader)
    paths = (f"users/{amina.id}/connection", "subscriptions/paid-offline", "messages")
    with clock.fixed_at(day(30)):
        shown = [str(ok(api.get(path))) for path in paths]
    shown.append(operator.open("subscriber", amina.id).text)
    assert [amina.pay_token in text for text in shown] == [is_given] * 4


def test_nobody_is_asked_to_pay_for_a_retired_plan(world, amina, plan, paybill, sms, run_worker):
    ok(world.api().patch(f"plans/{plan.id}", retired=True))
    run_worker(day(30))
    assert last(sms) == "Your plan Home has ended. Contact us to choose a plan."


def test_a_new_customer_is_told_once_what_connects_them(world, plan, sms, run_worker):
    details = {"phone": PHONE, "password": "secret", "renewal_plan_id": plan.id}
    ids = [ok(world.api().post("users", username=name, **details))["id"] for name in ("a", "b")]
    run_worker()
    ok(world.api().do(f"users/{ids[1]}/activation", plan_id=plan.id, pay_with="manager"))
    for hours in (1, 2):
        run_worker(day(0, hours))
    assert messages(world) == [("welcome", "sent")]
    pay_as_told(world, sms)
    assert connection_of(world.actor(), ids[0]).state == "can_connect"


def test_whoever_has_spent_their_data_is_told_once_what_connects_them(
    world, amina, sms, run_worker
):
    spend_data(amina)
    for hours in (0, 1):
        run_worker(day(0, hours))
    assert messages(world) == [("used_up", "sent")]
    pay_as_told(world, sms)
    assert connection(world, amina).state == "can_connect"


def record_outage(world, start, end):
    ok(world.api().do("outages", started_at=start.isoformat(), ended_at=end.isoformat()))
    while extend_for_outages():
        pass


@pytest.mark.parametrize("move", ["outage", "gift", "pause"])
def test_a_period_gets_one_expiring_however_its_end_is_moved(
    world, amina, plan, sms, run_worker, move
):
    with clock.fixed_at(day(28)):
        run_worker()
        if move == "outage":
            record_outage(world, day(27), day(27, 5))
        elif move == "gift":
            ok(world.api().do(f"users/{amina.id}/extension", duration=5, duration_unit="days"))
        else:
            act(world, amina, pause, until=day(33))
    assert connection(world, amina).subscription.expires_at > day(30)
    for number in (28, 30, 33, 34):
        run_worker(day(number))
    assert messages(world).count(("expiring", "sent")) == 1

    with clock.fixed_at(day(34)):
        expires_at = world.activate(amina, plan).expires_at
    run_worker(day((expires_at - NOON).days - 1))
    assert messages(world).count(("expiring", "sent")) == 2


def test_reminders_wait_during_a_pause_whose_start_and_end_are_told(world, amina, sms, run_worker):
    with clock.fixed_at(day(29)):
        act(world, amina, pause, until=day(30))
        run_worker()
        assert last(sms) == "Your plan Home is paused until 2 Apr 2031, 12:00. You lose no days."
    with clock.fixed_at(day(29, 2)):
        act(world, amina, unpause)
        run_worker()
    assert messages(world) == [("paused", "sent"), ("resumed", "sent"), ("expiring", "sent")]


def test_a_loan_is_told_with_what_repays_it_and_gets_no_expiring(world, amina, sms, run_worker):
    with clock.fixed_at(day(35)):
        act(world, amina, lend, days=2)
        run_worker()
        assert "until 9 Apr 2031, 12:00" in last(sms)
    with clock.fixed_at(day(36)):
        run_worker()
        assert messages(world) == [("days_lent", "sent")]
        pay_as_told(world, sms)
    with clock.fixed_at(day(38)):
        assert connection(world, amina).state == "can_connect"
