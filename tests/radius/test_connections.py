"""The one answer on connecting, and the list of those who have paid and are offline."""

import pytest

from activations.models import Subscription
from radius.connections import connections_of
from tenants.models import Tenant
from tests.activations.support import DAY, HOUR, MINUTE, START, Time
from tests.payments.support import pay
from tests.radius.router import LAPTOP, PPPOE, Customer, add_router
from tests.support.api import key, ok
from tests.support.console import Operator, text_of
from tests.support.world import World


@pytest.fixture(autouse=True)
def time(monkeypatch):
    return Time(monkeypatch)


def answer(world, subscriber):
    return ok(world.api().get(f"users/{subscriber.id}/connection"))


def state(customer):
    told = answer(customer.world, customer.subscriber)
    return told["state"], told["reason"]


def listed(world, by=None):
    rows = ok(world.api(by).get("subscriptions/paid-offline"))["results"]
    return {row["username"]: row["reason"] for row in rows}


def test_each_refusal_has_its_reason_and_only_money_that_would_renew_is_asked_for(world, time):
    retired = world.plan(duration=7)
    customers = {
        "disabled": Customer(world),
        "no_password": Customer(world, password=""),
        "expired": Customer(world, retired),
        "data_spent": Customer(world, world.plan(quota_bytes=5)),
        "time_spent": Customer(world, world.plan(online_seconds=5)),
        "paused": Customer(world),
    }
    customers["disabled"].edit(enabled=False)
    ok(world.api().patch(f"plans/{retired.id}", retired=True))
    until = (START + 20 * DAY).isoformat()
    ok(world.api().do(f"users/{customers['paused'].subscriber.id}/pause", until=until))
    Subscription.unscoped.update(used_bytes=5, used_seconds=5)
    time.advance(8 * DAY)

    subscribers = {reason: customer.subscriber for reason, customer in customers.items()}
    for reason, subscriber in {**subscribers, "no_plan": world.subscriber(password="x")}.items():
        told = answer(world, subscriber)
        to_pay = None if reason in ("disabled", "expired", "no_plan") else "100.00"
        assert (told["state"], told["reason"], told["to_pay"]) == ("refused", reason, to_pay)


def test_nothing_is_asked_for_where_a_payment_would_give_up_paid_time(world):
    customer = Customer(world, world.plan(duration=365, quota_bytes=5))
    path = f"users/{customer.subscriber.id}/subscription"
    ok(world.api().patch(path, renewal_plan_id=world.plan().id))
    Subscription.unscoped.update(used_bytes=5)

    assert answer(world, customer.subscriber)["to_pay"] is None


def test_the_latest_attempt_says_what_is_in_the_way_until_they_get_on(world, time):
    customer = Customer(world, world.plan(service="pppoe"))
    assert state(customer) == ("can_connect", None)
    customer.login(password="wrong", **PPPOE)
    assert state(customer) == ("can_connect", "wrong_password")
    page = text_of(Operator(world.cashier).open("subscriber", customer.subscriber.id))
    assert "Their latest login was refused. The password was wrong." in page
    time.advance(MINUTE)
    customer.login()
    assert state(customer) == ("can_connect", "wrong_service")

    time.advance(MINUTE)
    customer.connect(pppoe=True)
    assert state(customer) == ("online", None)
    time.advance(MINUTE)
    customer.login(LAPTOP, **PPPOE)
    assert state(customer) == ("online", "too_many_devices")


def test_a_plan_for_another_router_is_in_the_way_until_it_is_changed(world, time):
    add_router(world)
    elsewhere = add_router(world, "192.0.2.2", name="Hill")
    customer = Customer(world, world.plan(router_ids=[elsewhere.id]))
    customer.login()
    assert state(customer) == ("can_connect", "wrong_router")

    time.advance(MINUTE)
    customer.start_afresh()
    assert state(customer) == ("can_connect", None)


def test_a_silent_router_is_named_and_refuses_nobody(world, time):
    add_router(world)
    customer = Customer(world)
    customer.connect()
    time.advance(HOUR)

    assert state(customer) == ("can_connect", "router_down")
    assert customer.refusal() is None


def test_to_pay_counts_the_balance_and_is_whole_where_a_provider_needs_that(db):
    world = World(currency="KES")
    customer = Customer(world)
    world.deposit(customer.subscriber, 30_50)
    assert answer(world, customer.subscriber)["to_pay"] == "69.50"

    ok(world.api().post("providers", kind="mpesa", method="mpesa", shortcode="600100"))
    assert answer(world, customer.subscriber)["to_pay"] == "70.00"
    quote = f"users/{customer.subscriber.id}/quote?plan_id={customer.plan.id}"
    assert ok(world.api().get(quote))["to_pay"] == "70.00"
    world.deposit(customer.subscriber, 500_00)
    assert answer(world, customer.subscriber)["to_pay"] == "0.00"


def test_a_refused_login_says_what_to_pay_but_only_after_the_right_password(world, time):
    customer = Customer(world)
    world.deposit(customer.subscriber, 40_00)
    time.advance(31 * DAY)
    Tenant.objects.update(portal_enabled=True)
    link = answer(world, customer.subscriber)["pay_url"]

    assert customer.refusal().endswith(f"60.00 at {link}")
    assert customer.refusal(password="wrong") == "The username or the password is wrong."
    Tenant.objects.update(portal_enabled=False)
    assert answer(world, customer.subscriber)["pay_url"] is None
    assert customer.refusal().endswith("60.00.")


def test_many_answers_take_a_few_queries(world, django_assert_max_num_queries):
    add_router(world)
    customers = [Customer(world) for _ in range(6)]
    for customer in customers[:3]:
        customer.connect()

    with django_assert_max_num_queries(5):
        found = connections_of(world.tenant, [customer.subscriber.id for customer in customers])
    assert sorted(c.state for c in found.values()) == ["can_connect"] * 3 + ["online"] * 3


def test_who_has_paid_and_is_offline(world, time):
    names = "short covered leftover running returned in_debt disabled paused unpaid".split()  # noqa: SIM905
    people = {name: world.subscriber(username=name, password="x") for name in names}
    plan, api = world.plan(), world.api()
    world.deposit(people["covered"], 200_00)
    world.deposit(people["leftover"], 130_00)
    bounced = pay(world, key(), 100_00, "in_debt")
    for name, subscriber in people.items():
        way = "wallet" if name in ("covered", "leftover", "in_debt") else "manager"
        ok(api.do(f"users/{subscriber.id}/activation", plan_id=plan.id, pay_with=way))
    ok(api.patch(f"users/{people['covered'].id}/subscription", auto_renew=False))
    ok(api.do(f"payments/{bounced.id}/return"))
    ok(api.do(f"users/{people['paused'].id}/pause", until=(START + 60 * DAY).isoformat()))
    time.advance(31 * DAY)
    ok(api.do(f"users/{people['running'].id}/activation", plan_id=plan.id, pay_with="manager"))
    paid = {name: pay(world, key(), 40_00, name) for name in names if name not in names[1:3]}
    ok(api.do(f"payments/{paid['returned'].id}/return"))
    ok(api.do(f"users/{people['unpaid'].id}/withdraw", amount=40))
    ok(api.patch(f"users/{people['disabled'].id}", enabled=False))
    world.subscriber(5_00, of=world.reseller, username="new", password="x")

    expected = dict.fromkeys(["short", "covered", "in_debt"], "expired") | {"new": "no_plan"}
    assert listed(world) == expected
    assert listed(world, world.reseller) == {"new": "no_plan"}
    cashier = Operator(world.cashier)
    assert "4 subscribers have paid and are offline" in text_of(cashier.open("index"))
    assert "Their plan has expired." in text_of(cashier.open("paid_offline"))
    assert "$40.00 $60.00" in text_of(cashier.open("expiring", days=-7))
